"""GitHub on loopback. Every request and answer is checked against GitHub's published OpenAPI description."""

import json
import re
import subprocess
import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from jsonschema import Draft7Validator

from tests.support.javascript import run_script

TOKEN, ORGANISATION, PAGE = "dummy-token", "acme", 3


@cache
def description():
    return json.loads(Path(run_script("github/where.cjs", None)).read_text(), object_hook=_with_nulls)


def _with_nulls(node):
    """OpenAPI 3.0's `nullable`, as JSON Schema says it."""
    return (
        {"anyOf": [{"type": "null"}, {**node, "nullable": False}]} if node.get("nullable") is True else node
    )


def resolved(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = description()["components"][kind][name]
    return node


def validate(value, holder):
    schema = resolved(holder)["content"]["application/json"]["schema"]
    Draft7Validator({"allOf": [schema], "components": description()["components"]}).validate(value)


def least(schema):
    """The smallest value that fits a schema."""
    schema = resolved(schema)
    if branches := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return least(branches[0])
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        return {name: least(schema["properties"][name]) for name in schema.get("required", ())}
    return {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": [], "null": None}[
        schema["type"]
    ]


class Hub:
    """`faults` holds, by operation, what goes wrong the next times: "limit", or "lost" after it has acted."""

    def __init__(self, folder):
        self.folder, self.repositories, self.faults, self.complaints, self.calls = folder, {}, {}, [], []

    def git(self, repository, *arguments):
        return subprocess.check_output(["git", "-C", self.folder / repository, *arguments], text=True).strip()

    def items(self, repository):
        """Issues and pull requests. One whose head has reached its base is merged."""
        for item in self.repositories[repository]["items"]:
            if (
                item["state"] == "open"
                and item["ref"]
                and not self.git(repository, "rev-list", f"main..{item['ref']}")
            ):
                item.update(state="closed", merged=True)
        return self.repositories[repository]["items"]

    def act(self, operation, given):
        name = given.get("repo")
        if operation == "orgs/get":
            return (200, {"login": ORGANISATION}) if given["org"] == ORGANISATION else (404, {})
        if operation == "repos/create-in-org":
            name = given["name"]
            subprocess.run(["git", "init", "--quiet", "--bare", self.folder / name], check=True)
            self.repositories[name] = {
                "private": given["private"],
                "clone_url": str(self.folder / name),
                "items": [],
            }
        if name not in self.repositories:
            return 404, {}
        items = self.items(name)
        wanted = [each for each in items if given.get("state", "open") in ("all", each["state"])]
        match operation:
            case "repos/get" | "repos/create-in-org":
                shown = {key: self.repositories[name][key] for key in ("private", "clone_url")}
                return 200 if operation == "repos/get" else 201, shown
            case "repos/list-branches":
                return 200, [
                    {"name": each} for each in self.git(name, "branch", "--format=%(refname:short)").split()
                ]
            case "issues/list-for-repo":
                return 200, wanted[::-1]
            case "pulls/list":
                heads = [each for each in wanted if each["ref"]]
                return 200, [
                    each for each in heads if given.get("head") in (None, f"{ORGANISATION}:{each['ref']}")
                ]
            case "pulls/create" if not self.git(name, "rev-list", f"{given['base']}..{given['head']}"):
                return 422, {"message": "No commits between the two"}
            case "issues/create" | "pulls/create":
                number, text = len(items) + 1, {key: given[key] for key in ("title", "body")}
                link = f"https://github.invalid/{name}/{number}"
                items.append(
                    {"number": number, "html_url": link, "state": "open", "ref": given.get("head"), **text}
                )
                return 201, items[-1]
        item = items[int(given.get("issue_number") or given["pull_number"]) - 1]
        item["state"] = given.get("state", item["state"])
        return 200, item


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            self.answer(self.server.hub)
        except Exception as error:
            self.server.hub.complaints.append(error)
            self.reply(400, {})

    do_POST = do_PATCH = do_GET

    def answer(self, hub):
        url = urlsplit(self.path)
        query, (operation, places) = dict(parse_qsl(url.query)), self.route(url.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        assert query.keys() <= {resolved(each)["name"] for each in operation["parameters"]}
        if body:
            validate(body, operation["requestBody"])
        if TOKEN not in self.headers["Authorization"]:
            return self.reply(401, {"message": "Bad credentials"})
        hub.calls.append(name := operation["operationId"])
        fault = hub.faults[name].pop(0) if hub.faults.get(name) else None
        if fault == "limit":
            spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 600)}
            return self.reply(403, {"message": "API rate limit exceeded"}, spent)
        status, value = hub.act(name, {**places, **query, **body})
        if fault == "lost":
            return self.reply(502, {})
        return self.reply(status, *self.shaped(value, operation["responses"][str(status)], url, query))

    def shaped(self, value, response, url, query):
        schema = resolved(resolved(response)["content"]["application/json"]["schema"])
        page, headers = int(query.get("page", 1)), {}
        if isinstance(value, list):
            if len(value) > page * PAGE:
                following = (
                    f"http://{self.headers['Host']}{url.path}?{urlencode({**query, 'page': page + 1})}"
                )
                headers["Link"] = f'<{following}>; rel="next"'
            value = [filled(schema["items"], each) for each in value[(page - 1) * PAGE : page * PAGE]]
        else:
            value = filled(schema, value)
        validate(value, response)
        return value, headers

    def route(self, path):
        for template, methods in description()["paths"].items():
            found = re.fullmatch(
                re.sub(r"\{(\w+)\}|\{[^}]*\}", lambda m: f"(?P<{m[1]}>[^/]+)" if m[1] else "-", template),
                path,
            )
            if found and self.command.lower() in methods:
                return methods[self.command.lower()], found.groupdict()
        raise AssertionError(f"GitHub has no {self.command} {path}")

    def reply(self, status, value, headers=None):
        content = json.dumps(value).encode()
        self.send_response(status)
        for name, text in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **(headers or {}),
        }.items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def filled(schema, known):
    value, properties = least(schema), resolved(schema).get("properties", {})
    if "head" in value:
        value["head"]["ref"] = known["ref"]
    return value | {name: each for name, each in known.items() if name in properties}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    description()  # The first time, this installs it.
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.hub = Hub(tmp_path / "hub")
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.hub
        server.shutdown()
    assert server.hub.complaints == []
