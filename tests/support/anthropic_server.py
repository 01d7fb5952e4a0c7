"""A loopback server that answers as the Anthropic Messages API does, from a script."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "dummy-key-for-tests"
MODELS = ("claude-opus-5-5", "claude-haiku-4-5", "claude-mythos-5-2")
UNSUPPORTED = {"oneOf", "not", "minimum", "maximum", "minLength", "maxLength", "maxItems", "multipleOf"}
MAX_OPTIONAL = 24
MAX_UNIONS = 16


def schema_problems(schema):
    """Why structured output would refuse a schema. A definition counts each time that it is used."""
    problems, counts = [], {"optional": 0, "union": 0}

    def visit(node, inside):
        problems.extend(f"{keyword} is not supported" for keyword in UNSUPPORTED & node.keys())
        if "$ref" in node:
            name = node["$ref"].removeprefix("#/$defs/")
            if name in inside:
                problems.append(f"{name} is recursive")
            else:
                visit(schema["$defs"][name], {*inside, name})
        if node.get("type") == "object":
            fields = node.get("properties", {})
            if not fields or node.get("additionalProperties") is not False:
                problems.append(f"{node.get('title')} has no fixed keys")
            counts["optional"] += len(fields.keys() - node.get("required", ()))
            counts["union"] += sum("anyOf" in field for field in fields.values())
        parts = [*node.get("properties", {}).values(), *node.get("anyOf", ()), *node.get("allOf", ())]
        for part in parts + ([node["items"]] if "items" in node else []):
            visit(part, inside)

    visit(schema, set())
    if counts["optional"] > MAX_OPTIONAL or counts["union"] > MAX_UNIONS:
        problems.append(f"too many fields: {counts}")
    return problems


def error_body(kind, message):
    return {"type": "error", "error": {"type": kind, "message": message}}


def message_events(text, stop_reason="end_turn", stop_details=None):
    """A reply that thinks first."""
    usage = {
        "input_tokens": 1_000,
        "output_tokens": 1,
        "cache_creation_input_tokens": 200,
        "cache_read_input_tokens": 4_000,
    }
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": MODELS[0], "content": []}
    thinking = {"type": "thinking", "thinking": "", "signature": ""}
    pieces = [{"type": "text_delta", "text": text[start : start + 7]} for start in range(0, len(text), 7)]
    ending = {"stop_reason": stop_reason, "stop_sequence": None, "stop_details": stop_details}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": thinking},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "{Hm"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "ping"},
        {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 1, "delta": piece} for piece in pieces),
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 300}},
        {"type": "message_stop"},
    ]


def streams(events):
    return lambda handler: handler.stream(events)


def answers(text, stop_reason="end_turn", stop_details=None):
    return streams(message_events(text, stop_reason, stop_details))


def fails(status, kind, message="no", **headers):
    return lambda handler: handler.send_json(status, error_body(kind, message), headers)


def falls_silent(handler):
    handler.stream(message_events("{}")[:4])
    handler.server.silent.set()
    handler.server.closing.wait(30)


class AnthropicServer(ThreadingHTTPServer):
    """Each request for a message takes the next entry of `script`, and is kept in `requests`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests = deque(), []
        self.count_tokens = lambda handler: handler.send_json(200, {"input_tokens": 9})
        self.silent, self.closing = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.headers["authorization"] != f"Bearer {KEY}":
            respond = fails(401, "authentication_error", "invalid x-api-key")
        elif request["model"] not in MODELS:
            respond = fails(404, "not_found_error", f"model: {request['model']}")
        elif self.path.startswith("/v1/messages/count_tokens"):
            respond = self.server.count_tokens
        elif problems := schema_problems(request["output_config"]["format"]["schema"]):
            respond = fails(400, "invalid_request_error", problems[0])
        else:
            self.server.requests.append(request)
            respond = self.server.script.popleft()
        respond(self)

    def send_json(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"content_type": "application/json", **(headers or {})}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def stream(self, events):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
