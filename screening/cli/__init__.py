"""The `screening` command: a thin layer over `screening.api`. Each command imports what it uses when it runs."""

import gc
import logging
import os
import sys

from screening.errors import ScreeningError


def main() -> None:
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
    from screening.cli.app import app

    messages = logging.StreamHandler()
    logging.getLogger("screening").addHandler(messages)
    logging.getLogger("screening").setLevel(logging.INFO)
    try:
        app(prog_name="screening")
    except ScreeningError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os._exit(1)
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{where}. Put that right and run the same command again.")
    finally:
        gc.freeze()  # Or Python would spend its last moments looking for garbage.
