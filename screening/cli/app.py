"""The commands, in the order in which help lists them."""

from typing import Annotated

import typer

import screening
from screening.cli import evaluate, export, lake, predict, run, train

# Plain help, since importing rich would double its time.
app = typer.Typer(
    help=screening.__doc__,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(screening.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


app.command()(run.run)
app.command()(predict.predict)
app.command()(export.export)
app.command()(lake.info)
app.command()(lake.verify)
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app, name="evaluate")
