"""The entry point of the `radscribe` command."""

import importlib
import importlib.util
import logging
import sys

import typer

from radscribe.errors import RadscribeError

app = typer.Typer(
    help="Train, compare and apply models that caption radiology images. A research tool, not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for _name in ("init", "download", "convert", "annotate", "caption", "score", "export"):
    if importlib.util.find_spec(f"radscribe.cli.{_name}"):
        app.command(_name)(getattr(importlib.import_module(f"radscribe.cli.{_name}"), _name))


@app.callback()
def _commands() -> None:
    pass


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("radscribe").setLevel(logging.INFO)
    try:
        app()
    except (RadscribeError, OSError) as error:
        sys.exit(f"Error: {error}")
