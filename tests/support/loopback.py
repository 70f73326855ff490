"""Loopback servers that speak Slack's, Anthropic's and OpenAI's documented protocols to the real SDKs."""

import json
import re
import threading
import time
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

SENTENCE = r"\w[^.!?]*\."


class Received(NamedTuple):
    path: str
    headers: dict
    body: dict


class Reply(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


class Loopback:
    """Answers with the replies queued in `script`, and then with `respond`."""

    def __init__(self):
        self.requests = []
        self.script = deque()
        loopback = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                raw = self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Received(self.path, headers, json.loads(raw or "{}"))
                loopback.requests.append(request)
                reply = loopback.script.popleft() if loopback.script else loopback.respond
                status, body, extra = reply(request) if callable(reply) else reply
                is_text = isinstance(body, str)
                payload = (body if is_text else json.dumps(body)).encode()
                with suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in (
                        ("content-type", "text/html" if is_text else "application/json"),
                        *extra,
                    ):
                        self.send_header(name, value)
                    self.send_header("content-length", str(len(payload)))
                    self.end_headers()
                    self.wfile.write(payload)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

            def handle_error(self, *_):
                pass  # clients are killed on purpose

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def respond(self, request):
        return Reply(200, {})

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Slack(Loopback):
    #: Seconds between posting a message and saying so.
    latency = 0

    def __init__(self):
        super().__init__()
        self.messages = []
        self.webhook_url = f"{self.url}/services/T0/B0/secret-path"

    def respond(self, request):
        blocks = request.body["blocks"]
        limits = {"header": 150, "section": 3000}
        if len(blocks) > 50 or any(
            not 0 < len(block["text"]["text"]) <= limits[block["type"]] for block in blocks
        ):
            return Reply(400, "invalid_blocks")
        self.messages.append(request.body)
        message_id = f"1700000000.{len(self.messages):06}"
        time.sleep(self.latency)
        if request.path.endswith("/chat.postMessage"):
            return Reply(200, {"ok": True, "channel": "C1", "ts": message_id})
        return Reply(200, "ok")

    def pages(self):
        """The messages that notify the channel, which a mention in a thread does not."""
        return [each for each in self.messages if "<!channel>" in each["text"] and not each.get("thread_ts")]

    def texts(self):
        return ["\n".join(block["text"]["text"] for block in message["blocks"]) for message in self.messages]


class Llm(Loopback):
    """No model: a sentence is supported when a passage holds it word for word. It shows nothing about accuracy."""

    latency = 0

    def respond(self, request):
        time.sleep(self.latency)
        data = data_of(request)
        return self.reply(self.grading(data) if "key_facts" in data else self.findings(data))(request)

    def grading(self, data):
        passages = data["passages"]
        facts = [
            {
                "fact": fact,
                "in_answer": "stated" if fact in data["answer"] else "missing",
                "in_passages": fact in str(passages),
            }
            for fact in re.findall(SENTENCE, data["reference"] or "")
        ]
        return {
            "refused": not re.search(SENTENCE, data["answer"]),
            "relevance": "full",
            "reference_facts": facts,
            "key_facts_stated": [fact in data["answer"] for fact in data["key_facts"]],
            "citations_hold": [False for _ in data["citations"]],
            "useful_passages": [1],
        }

    def findings(self, data):
        sentences = data.get("claims") or re.findall(SENTENCE, data["answer"])
        claims = [
            {"text": text, "quotes": [text], "verdict": "supported"}
            if any(text in passage for passage in data["passages"])
            else {"text": text, "quotes": [], "verdict": "not_found"}
            for text in sentences
        ]
        return {"claims": claims, "risk": 0.9 if any(not claim["quotes"] for claim in claims) else 0.1}

    @staticmethod
    def reply(content, stop="done"):
        """A reply in whichever protocol the request speaks. Each costs 1,000 tokens in and 100 out."""
        text = content if isinstance(content, str) else json.dumps(content)

        def respond(request):
            if request.path.endswith("/messages"):
                reason = {"done": "end_turn", "cut_off": "max_tokens", "refused": "refusal"}.get(stop, stop)
                blocks = [
                    {"type": "thinking", "thinking": "", "signature": "s"},
                    {"type": "text", "text": text},
                ]
                message = {"type": "message", "role": "assistant", "content": blocks, "stop_reason": reason}
                usage = {"input_tokens": 1000, "output_tokens": 100}
            else:
                reason = {"done": "stop", "cut_off": "length", "refused": "content_filter"}.get(stop, stop)
                choice = {
                    "index": 0,
                    "finish_reason": reason,
                    "message": {"role": "assistant", "content": text},
                }
                message = {"object": "chat.completion", "created": 0, "choices": [choice]}
                usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
            return Reply(200, {"id": "reply-1", "model": request.body["model"], "usage": usage, **message})

        return respond

    @staticmethod
    def error(status, message="Try again later", **headers):
        body = {"type": "error", "error": {"type": "api_error", "message": message}}
        return Reply(status, body, tuple((name.replace("_", "-"), value) for name, value in headers.items()))

    def environment(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "loopback-key",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "loopback-key",
        }


def data_of(request):
    return json.loads(request.body["messages"][-1]["content"])
