"""Looking after a home that is in service."""

from sayback.library.face.opened import OpenHome


class Operating(OpenHome):
    pass
