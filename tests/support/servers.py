"""A loopback server, and on it a stand-in for an OpenAI-compatible endpoint."""

import base64
import hashlib
import io
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from PIL import Image


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut_after: int | None = None  # Close the connection after this many bytes of the body.


def as_json(value, status=200):
    return Response(status, json.dumps(value).encode(), {"Content-Type": "application/json"})


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128


class Server:
    def __init__(self):
        outer = self
        self.requests, self.bytes_sent, self.connections = [], 0, 0

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def respond(self):
                self.route = unquote(urlsplit(self.path).path)
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                outer.requests.append((self.command, self.route, dict(self.headers)))
                response = outer.respond(self)
                body = memoryview(b"" if self.command == "HEAD" else response.body)[: response.cut_after]
                self.close_connection = response.cut_after is not None
                self.send_response(response.status)
                for name, value in {"Content-Length": len(response.body), **response.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                outer.bytes_sent += len(body)
                self.wfile.write(body)

            def handle(self):
                outer.connections += 1
                with suppress(ConnectionError):
                    super().handle()

            def log_message(self, *_):
                pass

            do_GET = do_HEAD = do_POST = respond

        self._server = _Listener(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def secure(self, context):
        """Serve HTTPS. Call it before the server is entered."""
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")
        return self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def paths(self, pattern="", method="GET"):
        return [path for verb, path, _ in self.requests if verb == method and re.search(pattern, path)]


@dataclass
class Asked:
    parts: list  # Texts, and each image's top-left pixel.
    settings: dict
    images: list = field(default_factory=list)  # Each image's size, and a hash of its pixels.
    system: str = ""
    urls: list = field(default_factory=list, repr=False)  # Each image as it was sent.
    videos: list = field(default_factory=list, repr=False)  # Each video's bytes.

    @property
    def text(self):
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def colours(self):
        return [part for part in self.parts if not isinstance(part, str)]

    def opened(self):
        return list(map(_image, self.urls))


def completion(content, finish_reason="stop", **usage):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": content}}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}
    return as_json(body | ({"usage": {"prompt_tokens": 1, "completion_tokens": 1} | usage} if usage else {}))


class Endpoint(Server):
    """Answers with `reply(asked)`, or with an error where that is None."""

    def __init__(self, reply=lambda asked: "B"):
        super().__init__()
        self.reply, self.asked = reply, []
        self.reports = {}  # What each completion says of the model, such as its system_fingerprint.
        self.checkpoint = None  # The `root` that vLLM lists for the model.

    @property
    def model_args(self):
        return f"model=scripted,base_url={self.url}/v1,api_key=none,max_retries=1"

    def respond(self, request):
        if request.command == "GET":
            listed = [{"id": name, "object": "model", "root": self.checkpoint} for name in ("scripted", "m")]
            return as_json({"object": "list", "data": listed}) if self.checkpoint else Response(404)
        settings = json.loads(request.body)
        turns = {"system": [], "others": []}
        for message in settings.pop("messages"):
            given = message["content"]
            turns["system" if message["role"] == "system" else "others"] += (
                [{"type": "text", "text": given}] if isinstance(given, str) else given
            )
        videos = [part["video_url"]["url"] for part in turns["others"] if part["type"] == "video_url"]
        content = [part for part in turns["others"] if part["type"] != "video_url"]
        parts = [part["text"] if part["type"] == "text" else _image(part["image_url"]["url"]) for part in content]
        images = [fingerprint(part) for part in parts if not isinstance(part, str)]
        asked = Asked([part if isinstance(part, str) else part.getpixel((0, 0)) for part in parts], settings, images)
        asked.system = "".join(part["text"] for part in turns["system"])
        asked.urls = [part["image_url"]["url"] for part in content if part["type"] != "text"]
        asked.videos = [base64.b64decode(url.removeprefix("data:video/mp4;base64,")) for url in videos]
        self.asked.append(asked)
        if (reply := self.reply(asked)) is None:
            return as_json({"error": {"message": f"refused for {request.headers['Authorization'][7:]}"}}, 400)
        response = reply if isinstance(reply, Response) else completion(reply)
        if self.reports and response.status == 200:
            return as_json(json.loads(response.body) | self.reports)
        return response


def fingerprint(image):
    return image.size, hashlib.sha256(image.tobytes()).digest()


def _image(url):
    file = url[7:] if url.startswith("file://") else io.BytesIO(base64.b64decode(url.partition(",")[2]))
    with Image.open(file) as image:
        return image.copy()
