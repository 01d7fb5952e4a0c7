"""`satsuma explorer`, and a visitor without a browser."""

import html
import http.client
import json
import re
import signal
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

from tests.support.runs import read_until, started

TIMEOUT_S = 300


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: str

    @property
    def text(self):
        """What a reader sees of the page's main part."""
        return words(self.body.partition("<main")[2])

    @property
    def links(self):
        return [html.unescape(each) for each in re.findall(r'<a[^>]* href="([/?][^"]*)"', self.body)]


class Visitor:
    def __init__(self, url):
        self.url = url

    def get(self, path, **headers):
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=TIMEOUT_S)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())

    def read(self, path):
        reply = self.get(path)
        assert reply.status == 200, f"{path}: {reply.status} {reply.text}"
        return reply.text

    def wait_for_index(self, timeout_s):
        deadline = time.monotonic() + timeout_s
        while json.loads(self.get("/health").body)["unindexed"]:
            assert time.monotonic() < deadline, "the index did not catch up"
            time.sleep(0.1)

    def crawl(self, each_kind):
        """Follow links from the overview, to this many pages of each kind. Yields (kind, path, reply)."""
        found = {"/": ["/"]}
        queue = [("/", "/")]
        for kind, path in queue:
            reply = self.get(path)
            yield kind, path, reply
            for link in (urljoin(path, each) for each in reply.links):
                its_kind = re.sub(
                    r"0x\w+|5\w{47}|\d+|(?<=label=)[\w.]+|(?<=state/)[\w/]+|(?<=products/)[\w-]+", "*", link
                )
                if link not in (alike := found.setdefault(its_kind, [])) and len(alike) < each_kind:
                    alike.append(link)
                    queue.append((its_kind, link))


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


@contextmanager
def explored(satsuma, tangerine, *options, timeout_s=TIMEOUT_S):
    with started(
        "explorer", "--satsuma", satsuma, "--tangerine", tangerine, "--port", 0, *options
    ) as process:
        visitor = Visitor(read_until(process, "http://").split()[-1])
        visitor.wait_for_index(timeout_s)
        yield visitor
        process.send_signal(signal.SIGINT)
        assert (process.wait(TIMEOUT_S), process.stdout.read()) == (0, "")
