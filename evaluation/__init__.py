"""Numbers in, tables out: recall, image quality, statistics, tables and figures."""

from typing import Any

Row = dict[str, Any]  # labels, `estimate`, `low`, `high` (None where undefined), and counts
Tables = dict[str, list[Row]]

ORIGINAL = "original"  # the condition of unprotected photos
