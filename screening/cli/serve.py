"""`screening serve`."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

import click

from screening.cli import options


@click.command(short_help="Search and browse a lake in your browser.")
@options.lake
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: any free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def serve(lake: str, port: int, no_browser: bool) -> None:
    """Open a page to search, predict and browse. It needs no internet, and only this machine can reach it."""
    import tempfile
    import webbrowser
    from pathlib import Path

    from screening.api.lake import Lake
    from screening.report.page.server import serving, warm_up

    stopped = False

    def interrupt(*_: object) -> None:
        nonlocal stopped
        stopped = True  # The exception is lost if it meets a finaliser, or a callback of numba's.
        raise KeyboardInterrupt

    for stop in signal.SIGINT, signal.SIGTERM:  # A shell's background job would ignore the first.
        signal.signal(stop, interrupt)
    opened = Lake(lake)
    with serving(opened, port) as address, tempfile.TemporaryDirectory() as private, suppress(KeyboardInterrupt):
        print(address, flush=True)
        print("Open that address, and keep it to yourself. Ctrl-C stops the page.", file=sys.stderr)
        has_screen = sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if has_screen and sys.stdout.isatty() and not no_browser:
            # Through a file, since other users can read the browser's command line.
            way_in = Path(private, "open.html")
            way_in.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">')
            threading.Thread(target=webbrowser.open, args=[way_in.as_uri()], daemon=True).start()
        warm_up(opened)
        while not stopped:
            time.sleep(0.2)
