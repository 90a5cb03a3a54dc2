"""Slack on loopback: the Web API, response URLs, OAuth and the Socket Mode WebSocket.

It enforces the scopes, paging and Block Kit limits that Slack documents, and notes each breach in `faults`.
"""

import base64
import hashlib
import json
import queue
import socket
import struct
import threading
import time
from collections import defaultdict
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


class Refusal(Exception):
    pass


class MockSlack(ThreadingHTTPServer):
    def __init__(self, scopes):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scopes, self.used_scopes, self.team = set(scopes), set(), TEAM
        self.users, self.channels, self.history = {}, {}, defaultdict(list)
        self.tokens, self.codes = {BOT_TOKEN: BOT}, {}
        self.calls, self.posts, self.responses, self.views, self.faults = [], [], [], {}, []
        # What each method's next calls meet: an HTTP status, an error code, "drop", or an Event to wait for.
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
            case "conversations.history" | "conversations.replies":
                return _page("messages", self._messages(method, arguments), arguments)
            case "chat.postMessage" | "chat.postEphemeral":
                if "user" in arguments and arguments["user"] not in channel["members"]:
                    raise Refusal("user_not_in_channel")
                self.check_blocks(arguments.get("blocks") or [])
                self.posts.append({"by": user, "ephemeral": method == "chat.postEphemeral", **arguments})
                return {"ts": f"{time.time():.6f}"}
            case "views.open" | "views.update":
                return {"view": self._view(arguments)}
        self.faults.append(f"unknown method {method}")
        raise Refusal("unknown_method")

    def check_blocks(self, blocks):
        try:
            for block in Block.parse_all(blocks):
                block.to_dict()  # The SDK's own check of lengths and fields.
            for block in blocks:
                ids = [
                    element["action_id"] for element in block.get("elements", ()) if "action_id" in element
                ]
                assert len(ids) == len(set(ids)) and block.get("elements", True)
        except Exception as error:
            self.faults.append(f"bad blocks: {error!r}")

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

    def _messages(self, method, arguments):
        posts = sorted(self.history[arguments["channel"]], key=lambda post: float(post["ts"]))
        if method == "conversations.replies":
            return [post for post in posts if arguments["ts"] in (post["ts"], post.get("thread_ts"))]
        oldest, latest = float(arguments.get("oldest", 0)), float(arguments.get("latest", "inf"))
        return [
            post
            | {"reply_count": sum(other.get("thread_ts") == post["ts"] for other in posts if other != post)}
            for post in reversed(posts)
            if oldest < float(post["ts"]) < latest
            and (post.get("thread_ts", post["ts"]) == post["ts"] or post.get("subtype") == "thread_broadcast")
        ]

    def _view(self, arguments):
        view, held = arguments["view"], self.views.get(arguments.get("view_id"))
        if "view_id" in arguments and held is None:
            raise Refusal("not_found")
        if arguments.get("hash") and arguments["hash"] != held["hash"]:
            raise Refusal("hash_conflict")
        self.check_blocks(view["blocks"])
        try:
            View(**view).to_dict()
        except Exception as error:
            self.faults.append(f"bad view: {error!r}")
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


def _info(channel):
    return {key: value for key, value in channel.items() if key != "members"} | {
        "is_member": BOT in channel["members"]
    }


def _page(key, items, arguments):
    """The second page is always empty, as Slack's may be."""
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
        trouble = slack.troubles[method].pop(0) if slack.troubles[method] else None
        if isinstance(trouble, threading.Event):
            trouble.wait(120)
        elif isinstance(trouble, int):
            return self._reply(
                trouble, {"ok": False, "error": "ratelimited" if trouble == 429 else "fatal_error"}
            )
        try:
            if isinstance(trouble, str) and trouble != "drop":
                raise Refusal(trouble)
            if method == "respond":
                slack.check_blocks(arguments.get("blocks", []))
                slack.responses.append(arguments)
                answer = {"ok": True}
            else:
                token = self.headers.get("Authorization", "").partition(" ")[2]
                answer = {"ok": True} | slack.answer(method, arguments, token)
        except Refusal as refusal:
            answer = {"ok": False, "error": str(refusal)}
        return None if trouble == "drop" else self._reply(200, answer)

    def _reply(self, status, answer):
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("x-oauth-scopes", ",".join(self.server.scopes))
        if status == 429:
            self.send_header("retry-after", "1")
        self.end_headers()
        self.wfile.write(content)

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
