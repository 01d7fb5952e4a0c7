"""The web server. It runs on threads of its own, and reads no chain until somebody looks."""

import asyncio
import logging
import re
import socket
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from http import HTTPStatus
from threading import Thread
from typing import TypeVar

from aiohttp import web
from jinja2 import Environment

from satsuma_explorer.follower import PRUNED
from satsuma_explorer.pages import Missing, Moved, Page, Values, Visit, all_pages
from satsuma_explorer.rendering import STATIC, environment
from satsuma_explorer.site import Site
from satsuma_runtime import BadValue, ChainError, RpcError

T = TypeVar("T")
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

LOCAL_HOSTS = ("localhost", "127.0.0.1", "[::1]")

_SLICE_S = 0.04  # The longest that indexing keeps a page waiting.
_FOLLOW_S = 1
_ATTENTION_S = 30
_MAX_WAITING = 64
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}

log = logging.getLogger(__name__)


class Explorer:
    """One worker thread owns the site, and does all the reading and rendering in turn.

    `hosts` are the names by which it may be called, beside the local ones. Unless it is `eager`, it follows
    the chains only for a while after each visit.
    """

    def __init__(
        self, open_site: Callable[[], Site], hosts: Collection[str] = (), eager: bool = True
    ) -> None:
        self._hosts, self._eager = {*LOCAL_HOSTS, *map(str.lower, hosts)}, eager
        self._worker = ThreadPoolExecutor(1, "explorer")
        self._attended_until, self._waiting = 0.0, 0
        self._site = self._worker.submit(open_site).result()

    def read(self, reading: Callable[[Site], T]) -> T:
        """Use the site from another thread."""
        return self._worker.submit(reading, self._site).result()

    def warm_up(self, budget_s: float) -> None:
        """Index for at most about this long, and compile the templates, so that first visits are quick."""
        self.read(lambda site: site.refresh(budget_s))
        self.read(lambda _: [self._templates.get_template(each.template) for each in all_pages()])

    def close(self) -> None:
        self.read(Site.close)
        self._worker.shutdown()

    @contextmanager
    def serving(self, listener: socket.socket) -> Iterator[None]:
        loop, stop = asyncio.new_event_loop(), asyncio.Event()
        thread = Thread(target=loop.run_until_complete, args=[self._serve(listener, stop)], daemon=True)
        thread.start()
        try:
            yield
        finally:
            loop.call_soon_threadsafe(stop.set)
            thread.join()
            loop.close()

    async def _serve(self, listener: socket.socket, stop: asyncio.Event) -> None:
        app = web.Application(middlewares=[self._guard])
        app.router.add_get("/health", partial(self._in_turn, self._health))
        app.router.add_static("/static", STATIC)
        for page in (*all_pages(), Page("/{path:.*}", "", _nowhere)):
            app.router.add_get(page.route, partial(self._in_turn, partial(self._answer, page)))
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        while not stop.is_set():
            watched = self._eager or time.monotonic() < self._attended_until
            if not watched or await asyncio.wrap_future(self._worker.submit(self._follow)):
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), _FOLLOW_S)
        await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # Any web page can point a name of its own at a loopback port.
        if re.sub(r":\d+$", "", request.headers.get("Host", "").lower()) not in self._hosts:
            refusal = "This Host is not allowed: name it with `satsuma explorer --allow-host`."
            return web.Response(status=HTTPStatus.FORBIDDEN, text=refusal, headers=_HEADERS)
        response = await handler(request)
        response.headers.update(_HEADERS)
        return response

    async def _in_turn(
        self, answer: Callable[[web.Request], web.Response], request: web.Request
    ) -> web.Response:
        if self._waiting >= _MAX_WAITING:
            return web.Response(
                status=HTTPStatus.SERVICE_UNAVAILABLE, text="The explorer is busy: try again."
            )
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._worker.submit(answer, request))
        finally:
            self._waiting -= 1

    # The rest runs on the worker.

    @cached_property
    def _templates(self) -> Environment:
        return environment(self._site, lambda path: path)

    def _follow(self) -> bool:
        """Whether there is nothing more to do for now."""
        try:
            return self._site.refresh(_SLICE_S)
        except ChainError:
            return True  # Each page, and /health, says that the node is down.
        except Exception:
            log.exception("cannot index the next block")
            return True

    def _health(self, request: web.Request) -> web.Response:
        try:
            self._site.refresh(0)
        except ChainError as error:
            return web.json_response(
                {"ok": False, "error": str(error)}, status=HTTPStatus.SERVICE_UNAVAILABLE
            )
        blocks = {name: head.number for name, head in self._site.heads.items()}
        return web.json_response({"ok": True, "blocks": blocks, "unindexed": self._site.unread})

    def _answer(self, page: Page, request: web.Request) -> web.Response:
        site, self._attended_until = self._site, time.monotonic() + _ATTENTION_S
        try:
            site.refresh(_SLICE_S)
            version = "-".join([*(head.hash.hex()[:16] for head in site.heads.values()), str(site.unread)])
            if request.headers.get("X-Shown-Version") == version:
                return web.Response(status=HTTPStatus.NO_CONTENT)
            visit = Visit(site, request.match_info, request.query)
            return self._html(request, page.template, {**visit.parts, **page.read(visit), "version": version})
        except Moved as moved:
            return web.Response(status=HTTPStatus.SEE_OTHER, headers={"Location": str(moved)})
        except (Missing, BadValue) as error:
            return self._problem(request, HTTPStatus.NOT_FOUND, "Not found", error)
        except ChainError as error:
            if isinstance(error, RpcError) and error.code == PRUNED:
                return self._problem(request, HTTPStatus.GONE, "Pruned", error)
            return self._problem(request, HTTPStatus.SERVICE_UNAVAILABLE, "A node is not answering", error)

    def _problem(
        self, request: web.Request, status: HTTPStatus, title: str, error: Exception
    ) -> web.Response:
        return self._html(
            request, "problem.html", {"title": title, "reason": str(error), "version": ""}, status
        )

    def _html(self, request: web.Request, template: str, values: Values, status: int = 200) -> web.Response:
        html = self._templates.get_template(template).render(values, here=request.path)
        return web.Response(
            status=status, body=html.encode(errors="replace"), content_type="text/html", charset="utf-8"
        )


def _nowhere(visit: Visit) -> Values:
    raise Missing("There is no page at this address.")
