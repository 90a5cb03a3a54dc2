"""The HTTP API."""

from sayback.apps.server.app import create_app, serve

__all__ = ["create_app", "serve"]
