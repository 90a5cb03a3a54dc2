"""The public face: everything that can be done with one home."""

from sayback.library.face.asking import Asking
from sayback.library.face.erasing import Erasing
from sayback.library.face.evaluating import Evaluating
from sayback.library.face.following import Following
from sayback.library.face.importing import Importing
from sayback.library.face.operating import Operating
from sayback.library.face.reviewing import Reviewing
from sayback.library.face.routing import Channelling
from sayback.library.face.storing import Storing


class Sayback(Asking, Channelling, Erasing, Evaluating, Following, Importing, Operating, Reviewing, Storing):
    """Opens `home`, else the one that SAYBACK_HOME names, else the user's data folder.

    Safe to share between threads, and several processes may open one home. People and channels are
    given by id: `find_user` and `find_channel` look ids up by name.
    """
