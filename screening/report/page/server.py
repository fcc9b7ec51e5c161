"""The server. It listens on loopback and answers only under a secret path.

Loopback keeps other machines out. The secret keeps out this machine's other users, and other sites in the browser.
It is in the path, not in a cookie, since a browser sends a cookie to every port of the host.
"""

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import flask
import waitress
from werkzeug.exceptions import HTTPException

from screening.api.inventory import inventory_of
from screening.api.lake import Lake
from screening.api.search import hit_tables
from screening.errors import ScreeningError
from screening.report.html import plot_svg
from screening.report.page import browsing, searching
from screening.report.page.answers import Site, messages, page

HOST = "127.0.0.1"
LARGEST_REQUEST = 32 << 20
_WARMED_ROWS = 10_000_000
_HEADERS = {
    # Inline styles are those of the SVG images.
    "Content-Security-Policy": "default-src 'none'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "script-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def make_app(lake: Lake, secret: str) -> flask.Flask:
    app = flask.Flask(__name__, static_url_path=f"/{secret}/static")
    app.config.update(
        TRUSTED_HOSTS=[HOST, "localhost"],  # Another name that resolves here is DNS rebinding.
        MAX_CONTENT_LENGTH=LARGEST_REQUEST,
        MAX_FORM_MEMORY_SIZE=LARGEST_REQUEST,
    )
    app.extensions["screening"] = Site(lake)
    for routes in searching.routes, browsing.routes:
        app.register_blueprint(routes, url_prefix=f"/{secret}")

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(ScreeningError)
    def explain(error: ScreeningError) -> Any:
        return page(flask.g.get("template", "page.html"), error=str(error)), 400

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Any:
        """Without the links of a page, which hold the secret."""
        remedies = {
            404: "Open the whole address that `screening serve` printed.",
            413: f"The page takes up to {LARGEST_REQUEST >> 20} MB: use `screening search` for more.",
            500: "The terminal that runs `screening serve` shows the cause.",
        }
        text = f"{error.name}. {remedies.get(error.code or 0, '')}\n"
        return flask.Response(text, error.code, mimetype="text/plain")

    logging.getLogger("screening").addHandler(messages)
    return app


@contextmanager
def serving(lake: Lake, port: int = 0) -> Iterator[str]:
    """Serve from other threads while the block lasts. It is given the page's address."""
    secret = secrets.token_urlsafe(16)
    app = make_app(lake, secret)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A page's images always queue.
    try:
        server: Any = waitress.create_server(app, host=HOST, port=port, max_request_body_size=2 * LARGEST_REQUEST)
    except OSError as error:
        raise ScreeningError(
            f"Cannot listen on port {port} ({error.strerror}): give another --port, or none."
        ) from None
    threading.Thread(target=server.run, daemon=True).start()
    try:
        yield f"http://{HOST}:{server.effective_port}/{secret}/"
    finally:
        server.task_dispatcher.shutdown(timeout=1)
        server.trigger.pull_trigger(server.close)  # in the server's own thread


def warm_up(lake: Lake) -> None:
    """Load the search's machine code, Matplotlib and the lake's formulas while the user is still typing."""
    with suppress(ScreeningError):  # A request will meet it too, and show it.
        if "ei" in lake.catalog.stages:
            next(hit_tables(lake, dict.fromkeys(range(12, 100), 1)))
        plot_svg(lambda axes: axes.plot([0, 1]))
        if lake.catalog.length <= _WARMED_ROWS:
            inventory_of(lake.library)
