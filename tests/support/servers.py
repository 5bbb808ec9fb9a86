"""A scripted HTTP server on loopback. It stands in for a model, a collector or a webhook."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


class Scripted:
    """`script` is given each request, and returns a body, (status, body) or (status, body, headers)."""

    def __init__(self, script, port=0):
        self.requests, self.script = [], script
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = SimpleNamespace(
                    path=self.path,
                    headers=self.headers,
                    body=self.rfile.read(int(self.headers.get("Content-Length", 0))),
                )
                answer = server.script(request)
                request.status, body, *headers = answer if isinstance(answer, tuple) else (200, answer)
                server.requests.append(request)
                data = (
                    body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()
                )
                with suppress(OSError):
                    self.send_response(request.status)
                    self.send_header(
                        "Content-Type", "text/event-stream" if isinstance(body, str) else "application/json"
                    )
                    self.send_header("Content-Length", str(len(data)))
                    for name, value in dict(*headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def anthropic_message(*blocks, stop_reason=None):
    """A block is text, or (tool name, input)."""
    content = [
        {"type": "text", "text": each}
        if isinstance(each, str)
        else {"type": "tool_use", "id": f"toolu_{_next_id()}", "name": each[0], "input": each[1]}
        for each in blocks
    ]
    stop_reason = stop_reason or ("tool_use" if any(each["type"] == "tool_use" for each in content) else "end_turn")
    usage = {"input_tokens": 100, "output_tokens": 20}
    return {
        "id": f"msg_{_next_id()}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": content,
        "stop_reason": stop_reason,
        "usage": usage,
    }


def as_stream(message):
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(message["content"]):
        is_text = block["type"] == "text"
        delta = (
            {"type": "text_delta", "text": block["text"]}
            if is_text
            else {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        )
        events += [
            {
                "type": "content_block_start",
                "index": index,
                "content_block": block | ({"text": ""} if is_text else {"input": {}}),
            },
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [
        {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)


_next_id = iter(range(1, 2**31)).__next__
