"""The HTTP API."""

from sayback.apps.server.access import AdminRoute, AskingRoute, UploadRoute
from sayback.apps.server.app import create_app
from sayback.apps.server.options import ServerOptions
from sayback.apps.server.serving import serve

__all__ = ["AdminRoute", "AskingRoute", "ServerOptions", "UploadRoute", "create_app", "serve"]
