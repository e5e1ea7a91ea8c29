import os
from typing import Any

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "facestudy.settings")
pages: Any = get_wsgi_application()

from channels.auth import AuthMiddlewareStack  # noqa: E402
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from channels.security.websocket import AllowedHostsOriginValidator  # noqa: E402

from facestudy.urls import sockets  # noqa: E402
from studies.buffering import share_threads  # noqa: E402

# The views are synchronous. A small pool keeps its database connections, whereas Django's own
# ASGI handler starts a thread and a connection for each request.
application = ProtocolTypeRouter(
    {
        "http": share_threads(pages),
        "websocket": AllowedHostsOriginValidator(AuthMiddlewareStack(URLRouter(sockets))),
    }
)
