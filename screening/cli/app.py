"""The commands, in the order in which help lists them."""

import click

import screening
from screening.cli import coverage, evaluate, export, lake, predict, run, search, serve, train


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


app = _InOrder(
    commands=[
        run.run,
        predict.predict,
        search.search,
        coverage.coverage,
        export.export,
        lake.info,
        lake.verify,
        serve.serve,
        train.train,
        evaluate.evaluate,
    ],
    help=screening.__doc__,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
click.version_option(screening.__version__, message="%(version)s")(app)
