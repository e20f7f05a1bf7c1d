"""`radscribe plan`."""

from typing import Annotated

import typer

from radscribe.core import timing


def plan(
    env: Annotated[str | None, typer.Option("--env", "-e", help="As for `kedro run`.")] = None,
    params: Annotated[str, typer.Option(help="As for `kedro run`.", show_default=False)] = "",
    largest_gb: Annotated[
        float, typer.Option(min=0, help="A model with more gigabytes of weights is not fetched or timed.")
    ] = 1.5,
) -> None:
    """Say what `kedro run` would train and reuse, and its time and disk, from a short trial."""
    started = timing.clock()
    from radscribe.cli.kedro_run import context_of_run
    from radscribe.pipelines.planning.plan import make_plan

    with context_of_run(env, params) as context:
        typer.echo(make_plan(context, largest_gb * 1e9, started).as_text())
