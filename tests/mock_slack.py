"""Slack on loopback: the Web API, response URLs, OAuth and the Socket Mode WebSocket.

It enforces Slack's scopes, paging, rate limits, forms of arguments, Block Kit limits, and the uses of a
trigger and of a response URL. A request that no correct app would make is refused, and noted in `faults`.
"""

import base64
import hashlib
import json
import math
import queue
import re
import socket
import struct
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl

from slack_sdk.models.blocks import Block
from slack_sdk.models.views import View

TEAM, BOT = "T0000HOME", "U00000BOT"
BOT_TOKEN, APP_TOKEN = "xoxb-made-up-bot", "xapp-made-up-app"
CLIENT_ID, CLIENT_SECRET, SIGNING_SECRET = "1234.5678", "made-up-client-secret", "made-up-signing-secret"
PAGE = 3

# "{}" is `channels` or `groups`, by the channel's kind.
METHOD_SCOPES = {
    "users.list": "users:read",
    "users.info": "users:read",
    "users.conversations": "{}:read",
    "conversations.list": "{}:read",
    "conversations.info": "{}:read",
    "conversations.members": "{}:read",
    "conversations.history": "{}:history",
    "conversations.replies": "{}:history",
    "chat.postMessage": "chat:write",
    "chat.postEphemeral": "chat:write",
}
# Requests a minute, by the method's tier.
RATE_LIMITS = {
    **dict.fromkeys(["users.list", "conversations.list"], 20),
    **dict.fromkeys(
        ["users.conversations", "conversations.info", "conversations.history", "conversations.replies"], 50
    ),
    **dict.fromkeys(
        ["users.info", "conversations.members", "views.open", "views.update", "chat.postEphemeral"], 100
    ),
}


class Refusal(Exception):
    pass


class Mistake(Refusal):
    """The app itself is at fault."""


class MockSlack(ThreadingHTTPServer):
    def __init__(self, scopes):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scopes, self.used_scopes, self.team = set(scopes), set(), TEAM
        self.users, self.channels, self.history = {}, {}, defaultdict(list)
        self.tokens, self.codes = {BOT_TOKEN: BOT}, {}
        self.calls, self.posts, self.responses, self.views, self.faults = [], [], [], {}, []
        self.triggers, self.hook_uses, self.rate_limited = set(), Counter(), []
        # A test that hurries the app's clock hurries this one too.
        self.minute = 60
        # As on a free plan, messages before this time are hidden.
        self.hidden_before = 0
        # What each method's next calls meet: an HTTP status, an error code, an Event to wait for,
        # "drop" for no answer, or "cut" for half of one.
        self.troubles = defaultdict(list)
        self.sockets, self.acks = [], defaultdict(queue.Queue)
        self._numbers = count(1)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def new_id(self, prefix):
        return f"{prefix}{next(self._numbers):09}"

    def called(self, method):
        return [arguments for name, arguments, _ in self.calls if name == method]

    def new_trigger(self):
        self.triggers.add(trigger := self.new_id("trigger"))
        return trigger

    def retry_after(self, method):
        """The seconds to wait, if the latest call is past the method's rate limit."""
        start = time.monotonic() - self.minute
        recent = [at for name, _, at in self.calls if name == method and at > start]
        refused = sum(name == method and at > start for name, at in self.rate_limited)
        if len(recent) - refused <= RATE_LIMITS.get(method, math.inf):
            return None
        self.rate_limited.append((method, recent[-1]))
        return math.ceil(recent[0] - start)

    def respond(self, hook, message):
        self.hook_uses[hook] += 1
        if self.hook_uses[hook] > 5:
            raise Mistake("used_url")
        check_message(message)
        self.responses.append(message)

    def deliver(self, kind, payload, **more):
        """Send an envelope over Socket Mode until it is acknowledged, as a connection may be lost."""
        id_ = self.new_id("envelope")
        acks = self.acks[id_]
        for _ in range(3):
            with suppress(queue.Empty):
                with suppress(OSError, ValueError):
                    self.sockets[-1].send({"type": kind, "envelope_id": id_, "payload": payload, **more})
                return acks.get(timeout=10)
        raise AssertionError("never acknowledged")

    def answer(self, method, arguments, token):
        if method == "oauth.v2.access":
            return self._grant(arguments, token)
        if method == "apps.connections.open" and token == APP_TOKEN:
            return {"url": f"ws://127.0.0.1:{self.server_port}/socket?ticket=1"}
        if token not in self.tokens:
            raise Refusal("invalid_auth")
        user, channel = self.tokens[token], self.channels.get(arguments.get("channel"))
        if user == BOT:
            self._authorise(method, arguments, channel)
        if int(arguments.get("limit", 1)) not in range(
            1, 1_001 if method == "conversations.members" else 1_000
        ):
            raise Mistake("invalid_limit")
        match method:
            case "auth.test":
                return {"team_id": self.team, "team": "Example", "user_id": user, "bot_id": "B00000BOT"}
            case "auth.revoke":
                del self.tokens[token]
                return {}
            case "users.list":
                return _page("members", [u for u in self.users.values() if u["team_id"] == TEAM], arguments)
            case "users.info":
                if arguments["user"] not in self.users:
                    raise Refusal("user_not_found")
                return {"user": self.users[arguments["user"]]}
            case "conversations.list":
                return _page(
                    "channels", [_info(c) for c in self.channels.values() if not c["is_private"]], arguments
                )
            case "users.conversations":
                kinds = {False, "private_channel" in arguments["types"]}
                joined = [
                    c for c in self.channels.values() if BOT in c["members"] and c["is_private"] in kinds
                ]
                return _page("channels", [_info(c) for c in joined], arguments)
            case "conversations.info":
                return {"channel": _info(channel)}
            case "conversations.members":
                return _page("members", channel["members"], arguments)
            case "conversations.history":
                return self._history(arguments)
            case "conversations.replies":
                return self._replies(arguments)
            case "chat.postMessage" | "chat.postEphemeral":
                if "user" in arguments and arguments["user"] not in channel["members"]:
                    raise Refusal("user_not_in_channel")
                if channel["is_archived"]:
                    raise Refusal("is_archived")
                check_message(arguments)
                self.posts.append({"by": user, "ephemeral": method == "chat.postEphemeral", **arguments})
                return {"ts": f"{time.time():.6f}"}
            case "views.open" | "views.update":
                return {"view": self._view(arguments)}
        raise Mistake("unknown_method")

    def _authorise(self, method, arguments, channel):
        is_private = channel["is_private"] if channel else "private_channel" in arguments.get("types", "")
        if "channel" in arguments and (channel is None or (is_private and BOT not in channel["members"])):
            raise Refusal("channel_not_found")
        if scope := METHOD_SCOPES.get(method, "").format("groups" if is_private else "channels"):
            if scope not in self.scopes:
                raise Refusal("missing_scope")
            self.used_scopes.add(scope)
            if scope.endswith((":history", ":write")) and BOT not in channel["members"]:
                raise Refusal("not_in_channel")

    def _history(self, arguments):
        oldest, latest = _time(arguments, "oldest", 0), _time(arguments, "latest", "inf")
        posts = [
            post
            for post in reversed(self._posts(arguments["channel"]))
            if oldest < float(post["ts"]) < latest
            and (post.get("thread_ts", post["ts"]) == post["ts"] or post.get("subtype") == "thread_broadcast")
        ]
        shown = [post for post in posts if float(post.get("latest_reply", post["ts"])) >= self.hidden_before]
        page = _page("messages", shown, arguments)
        is_last = not page["response_metadata"]["next_cursor"]
        return page | ({"is_limited": True} if is_last and shown != posts else {})

    def _replies(self, arguments):
        asked = arguments["ts"]
        posts = [p for p in self._posts(arguments["channel"]) if asked in (p["ts"], p.get("thread_ts"))]
        posts = [post for post in posts if float(post.get("latest_reply", post["ts"])) >= self.hidden_before]
        if not posts or posts[0]["ts"] != asked:
            raise Refusal("thread_not_found")
        page = _page("messages", posts[1:], arguments)
        return page | {"messages": [posts[0], *page["messages"]]}

    def _posts(self, channel):
        """Oldest first, with what Slack adds to the root of a thread."""
        posts, replies = sorted(self.history[channel], key=lambda post: float(post["ts"])), defaultdict(list)
        for post in posts:
            if post.get("thread_ts", post["ts"]) != post["ts"]:
                replies[post["thread_ts"]].append(post["ts"])
        return [
            post | {"thread_ts": post["ts"], "reply_count": len(its), "latest_reply": its[-1]}
            if (its := replies[post["ts"]])
            else post
            for post in posts
        ]

    def _view(self, arguments):
        view, held = arguments["view"], self.views.get(arguments.get("view_id"))
        if "view_id" in arguments and held is None:
            raise Refusal("not_found")
        if "view_id" not in arguments:
            if arguments["trigger_id"] not in self.triggers:
                raise Mistake("exchanged_trigger_id")
            self.triggers.remove(arguments["trigger_id"])
        if arguments.get("hash") and arguments["hash"] != held["hash"]:
            raise Refusal("hash_conflict")
        check_blocks(view["blocks"], most=100)
        try:
            View(**view).to_dict()
        except Exception as error:
            raise Mistake("invalid_arguments") from error
        id_ = arguments.get("view_id") or self.new_id("V")
        self.views[id_] = view | {"id": id_, "hash": self.new_id("hash"), "state": {"values": {}}}
        return self.views[id_]

    def _grant(self, arguments, credentials):
        if base64.b64decode(credentials).decode() != f"{CLIENT_ID}:{CLIENT_SECRET}":
            raise Refusal("bad_client_secret")
        if (user := self.codes.pop(arguments["code"], None)) is None:
            raise Refusal("invalid_code")
        token = self.new_id("xoxp-made-up-")
        self.tokens[token] = user
        return {
            "team": {"id": TEAM},
            "authed_user": {"id": user, "access_token": token, "scope": "chat:write"},
        }


def check_message(message):
    if not (message.get("text") or message.get("blocks")):
        raise Mistake("no_text")
    if len(message.get("text", "")) > 40_000:
        raise Mistake("msg_too_long")
    check_blocks(message.get("blocks") or [], most=50)


def check_blocks(blocks, *, most):
    try:
        assert len(blocks) <= most
        for block in Block.parse_all(blocks):
            block.to_dict()  # The SDK's own check of lengths and fields.
        for block in blocks:
            ids = [element["action_id"] for element in block.get("elements", ()) if "action_id" in element]
            assert len(ids) == len(set(ids)) and block.get("elements", True)
    except Exception as error:
        raise Mistake("invalid_blocks") from error


def _time(arguments, name, default):
    """Slack takes a plain 0 but not 0.000000, and misreads more than six decimals."""
    if name in arguments and not re.fullmatch(r"0|[1-9]\d*(\.\d{1,6})?", arguments[name]):
        raise Mistake(f"invalid_ts_{name}")
    return float(arguments.get(name, default))


def _info(channel):
    return {key: value for key, value in channel.items() if key != "members"} | {
        "is_member": BOT in channel["members"]
    }


def _page(key, items, arguments):
    """The second page is always empty, as Slack's may be."""
    if not re.fullmatch(r"\d*", arguments.get("cursor", "")):
        raise Mistake("invalid_cursor")
    number = int(arguments.get("cursor") or 0)
    start = max(number - 1, 0) * PAGE
    following = str(number + 1) if number == 1 or start + PAGE < len(items) else ""
    return {
        key: [] if number == 1 else items[start : start + PAGE],
        "response_metadata": {"next_cursor": following},
    }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        slack, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        is_json = "json" in self.headers.get("Content-Type", "")
        arguments = json.loads(body or "{}") if is_json else dict(parse_qsl(body))
        method = self.path.removeprefix("/api/") if self.path.startswith("/api/") else "respond"
        slack.calls.append((method, arguments, time.monotonic()))
        if seconds := slack.retry_after(method):
            return self._reply(429, {"ok": False, "error": "ratelimited"}, retry_after=seconds)
        trouble = slack.troubles[method].pop(0) if slack.troubles[method] else None
        if isinstance(trouble, threading.Event):
            trouble.wait(120)
        elif isinstance(trouble, int):
            # A gateway's failure is not even JSON.
            return self._reply(trouble, {"ok": False, "error": "ratelimited"} if trouble == 429 else None)
        try:
            if isinstance(trouble, str) and trouble not in ("drop", "cut"):
                raise Refusal(trouble)
            if method == "respond":
                slack.respond(self.path, arguments)
                answer = {"ok": True}
            else:
                token = self.headers.get("Authorization", "").partition(" ")[2]
                answer = {"ok": True} | slack.answer(method, arguments, token)
        except Refusal as refusal:
            if isinstance(refusal, Mistake):
                slack.faults.append(f"{method}: {refusal} {refusal.__cause__ or ''}")
            answer = {"ok": False, "error": str(refusal)}
        return None if trouble == "drop" else self._reply(200, answer, is_cut=trouble == "cut")

    def _reply(self, status, answer, *, retry_after=1, is_cut=False):
        content = json.dumps(answer).encode() if answer else b"<html>Server Error</html>"
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8" if answer else "text/html")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("x-oauth-scopes", ",".join(self.server.scopes))
        if status == 429:
            self.send_header("retry-after", str(retry_after))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if is_cut else content)

    def do_GET(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        self._sending = threading.Lock()
        with self._sending:
            self.server.sockets.append(self)
            self.send_response(101)
            self.send_header(
                "Sec-WebSocket-Accept", base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
            )
            self.end_headers()
        with suppress(OSError, struct.error):
            self.send({"type": "hello"})
            while True:
                opcode, content = self._read_frame()
                if opcode == 9:
                    self._send_frame(10, content)
                elif opcode == 1:
                    ack = json.loads(content)
                    self.server.acks[ack["envelope_id"]].put(ack)

    def send(self, message):
        self._send_frame(1, json.dumps(message).encode())

    def wake(self):
        """The SDK cannot close a connection while it waits to read, so a test's end sends it pings."""
        with suppress(OSError, ValueError):
            self._send_frame(9, b"wake")

    def drop(self):
        self.connection.shutdown(socket.SHUT_RDWR)

    def _send_frame(self, opcode, content):
        size = len(content)
        length = (
            bytes([size])
            if size < 126
            else struct.pack("!BH", 126, size)
            if size < 2**16
            else struct.pack("!BQ", 127, size)
        )
        with self._sending:
            self.wfile.write(bytes([0x80 | opcode]) + length + content)

    def _read_frame(self):
        first, second = struct.unpack("BB", self.rfile.read(2))
        size = second & 127
        if size >= 126:
            size = int.from_bytes(self.rfile.read(2 if size == 126 else 8))
        mask = self.rfile.read(4)
        return first & 15, bytes(byte ^ mask[at % 4] for at, byte in enumerate(self.rfile.read(size)))
