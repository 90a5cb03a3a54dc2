"""The running app: its connection, its threads and its upkeep."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Self

import uvicorn
from filelock import FileLock, Timeout
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk.errors import SlackApiError

from sayback import Progress, Sayback, SaybackError
from sayback.apps.listening import listen
from sayback.apps.slack.api import DEAD_TOKEN, MUTE, Api, code_of, explained, logged, logger
from sayback.apps.slack.backfill import Historian
from sayback.apps.slack.commands import Commands
from sayback.apps.slack.compose import Composer
from sayback.apps.slack.config import Config
from sayback.apps.slack.directory import Directory
from sayback.apps.slack.erasing import Eraser
from sayback.apps.slack.history import ChannelHistory
from sayback.apps.slack.learning import Learner
from sayback.apps.slack.listeners import create_bolt
from sayback.apps.slack.modals import Modals
from sayback.apps.slack.nudges import Nudger
from sayback.apps.slack.oauth import Connector
from sayback.apps.slack.places import Places
from sayback.apps.slack.rechecking import Rechecker
from sayback.apps.slack.redrawing import Redrawer
from sayback.apps.slack.replies import Replies
from sayback.apps.slack.retraining import Retrainer
from sayback.apps.slack.state import State
from sayback.apps.slack.web import create_site
from sayback.progress import SILENT

_SYNC_SECONDS = 3_600
# What was acknowledged just before a crash may not have been stored, and the two clocks may differ.
_OVERLAP_SECONDS = 300
_WORKERS = 16
_PING_SECONDS = 10


class Service:
    """Connected from `with` to its end."""

    def __init__(self, sayback: Sayback, config: Config, *, progress: Progress = SILENT) -> None:
        self._sayback, self._config, self._progress = sayback, config, progress
        self._api = api = Api(config.access)
        self._state = state = State(sayback.create().home, team=api.team)
        self._directory = directory = Directory(sayback, api, state)
        self._eraser = Eraser(sayback, api, state, directory)
        self._nudger = Nudger(sayback, api, state, directory, minutes=config.nudge_minutes)
        self._learner = Learner(sayback, state, directory, self._nudger, self._eraser)
        self._historian = Historian(sayback, ChannelHistory(api), state, directory)
        self._rechecker = Rechecker(sayback, ChannelHistory(api), state, directory)
        self._retrainer = Retrainer(sayback, state, hours=config.retrain_hours)
        self._connector = Connector(api, state, config.oauth) if config.oauth else None
        # One thread, so that events are applied in the order in which they came.
        self.events = ThreadPoolExecutor(1, "slack-events")
        self.requests = ThreadPoolExecutor(_WORKERS, "slack-requests")
        self.typing = ThreadPoolExecutor(_WORKERS, "slack-typing")
        self._socket: SocketModeHandler | None = None
        self._session: str | None = None
        self._synced_at = 0.0
        self._stopping = threading.Event()
        self._failure: SaybackError | None = None
        self._running = ExitStack()
        self.port: int | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._lock_home(stack)
            stack.enter_context(self._sayback.admin.keeping_up())
            self._sayback.admin.warm_up()
            # Nothing is answered until it is known who can read what.
            with explained("SLACK_BOT_TOKEN"):
                self._sync(self._progress)
            stack.enter_context(self.typing)
            stack.enter_context(self.requests)
            stack.enter_context(self.events)
            bolt = self._create_bolt()
            if self._config.signing_secret or self._connector:
                self._listen(stack, bolt)
            if self._config.app_token:
                self._connect(stack, bolt)
            self._note_absence()
            self._every_check(stack, "check on Slack", self._check_slack)
            self._every_check(stack, "read what was missed", self._catch_up)
            self._every_check(stack, "look for changes that were missed", self._recheck)
            self._every_check(stack, "follow erasures", self._eraser.follow_store)
            self._every_check(stack, "start training", self._retrainer.tick)
            stack.callback(self._stopping.set)
            self._running = stack.pop_all()
        logger.info(
            "Connected to %s. Channels followed: %d.", self._api.team_name, len(self._state.followed())
        )
        return self

    def __exit__(self, *_: object) -> None:
        """Stop listening, then finish what has been acknowledged."""
        self._running.close()

    def wait(self) -> None:
        """Until `stop`, or until Slack ends the bot's access."""
        while not self._stopping.wait(1):  # On Windows, a wait without end cannot be interrupted.
            pass
        if self._failure:
            raise self._failure

    def stop(self) -> None:
        self._stopping.set()

    def _create_bolt(self) -> App:
        parts = sayback, api, state, _ = self._sayback, self._api, self._state, self._directory
        nudger, places = self._nudger, Places(*parts)
        modals = Modals(api, self._stopping)
        redrawer = Redrawer(modals, self.typing, pause=self._config.pause_seconds)
        composer = Composer(sayback, api, state, places, redrawer)
        return create_bolt(
            api,
            self._config.signing_secret,
            events=self.events,
            requests=self.requests,
            learner=self._learner,
            nudger=nudger,
            slash=Commands(
                *parts, nudger=nudger, composer=composer, eraser=self._eraser, connector=self._connector
            ),
            replier=Replies(*parts, places=places, composer=composer, modals=modals),
            composer=composer,
        )

    def _lock_home(self, stack: ExitStack) -> None:
        """Slack would share the events out between two, and each would miss changes of membership."""
        try:
            stack.enter_context(FileLock(self._sayback.home / "slack.lock", blocking=False, mode=0o600))
        except Timeout:
            raise SaybackError(
                f"The Slack app is already running on {self._sayback.home}. Stop it first."
            ) from None

    def _listen(self, stack: ExitStack, bolt: App) -> None:
        host = self._config.host
        listener = stack.enter_context(listen(host, self._config.port))
        self.port = listener.getsockname()[1]
        site = create_site(bolt if self._config.signing_secret else None, self._connector)
        # An access log would hold OAuth codes.
        server = uvicorn.Server(
            uvicorn.Config(
                site, access_log=False, log_config=None, lifespan="off", timeout_graceful_shutdown=5
            )
        )
        thread = threading.Thread(target=server.run, args=([listener],), name="slack-http")
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        logger.info("Listening on %s:%d.", host, self.port)

    def _connect(self, stack: ExitStack, bolt: App) -> None:
        self._socket = SocketModeHandler(
            bolt,
            self._config.app_token,
            logger=MUTE,
            ping_interval=min(_PING_SECONDS, self._config.check_seconds),
            # The SDK recurses once for each read, so a long message needs large reads.
            receive_buffer_size=2**16,
        )
        client = self._socket.client
        stack.callback(client.close)
        with explained("SLACK_APP_TOKEN"):
            client.connect()
        if not client.is_connected():
            raise SaybackError(
                "Slack's WebSocket could not be opened. Allow it in the firewall, or use --http."
            )
        self._session = client.session_id()

    def _every_check(self, stack: ExitStack, doing: str, work: Callable[[], None]) -> None:
        def loop() -> None:
            while not self._stopping.is_set():
                with logged(doing):
                    work()
                self._stopping.wait(self._config.check_seconds)

        # It may be waiting out a long Retry-After, and whatever it leaves undone is taken up next time.
        thread = threading.Thread(target=loop, name=f"slack: {doing}", daemon=True)
        thread.start()
        stack.callback(thread.join, 5)

    def _check_slack(self) -> None:
        client = self._socket.client if self._socket else None
        try:
            self._directory.check()
        except SlackApiError as error:
            if code_of(error) not in DEAD_TOKEN:
                raise
            self._failure = SaybackError(
                f"Slack has ended the bot's access ({code_of(error)}). Install the app again and set "
                "SLACK_BOT_TOKEN or, if it was removed for good, delete this home."
            )
            self.stop()
            return
        if client and not client.is_connected():
            logger.warning("The connection to Slack is down, and is being tried again.")
            return
        session = client.session_id() if client else None
        was_away = session != self._session or time.time() > self._state.fact("heard_at") + _OVERLAP_SECONDS
        if was_away:
            self._note_absence()
        if was_away or time.monotonic() > self._synced_at + _SYNC_SECONDS:
            self._sync()
        self._session = session
        self._state.note("heard_at", time.time())

    def _note_absence(self) -> None:
        if heard_at := self._state.fact("heard_at"):
            channels, since = sorted(self._state.followed()), heard_at - _OVERLAP_SECONDS
            self._state.add_gaps(channels, oldest=since, missed=True)
            self._state.add_rechecks(channels, since=since)
        self._state.note("heard_at", time.time())

    def _sync(self, progress: Progress = SILENT) -> None:
        self._directory.sync(progress)
        self._state.prune()
        self._synced_at = time.monotonic()

    def _recheck(self) -> None:
        self._rechecker.run(self._stopping.is_set)

    def _catch_up(self) -> None:
        self.events.submit(logged("take in an event")(self._learner.retry))
        for gap in self._state.gaps():
            if gap.missed and not self._stopping.is_set():
                self._historian.fill(gap)
