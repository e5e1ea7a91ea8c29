import json
from typing import Any

from django.db import models


class DocumentField(models.JSONField):
    """JSON as text. PostgreSQL's own type sorts keys, whose order is that of our tables."""

    def db_type(self, connection: Any) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return json.dumps(value)
