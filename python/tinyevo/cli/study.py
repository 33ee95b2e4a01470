"""`tinyevo study`: compare methods over many runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from tinyevo.cli.terminal import say, warn

if TYPE_CHECKING:
    from tinyevo.studies import Summary

RUNS_FAILED = 1

Folder: TypeAlias = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="DIR", help="The results' folder. A rerun resumes it."),
]
Jobs: TypeAlias = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", min=1, help="Runs at a time. Default: one a core."),
]
Scheduler: TypeAlias = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]


def study(
    file: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study to run.")],
    output: Folder,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run every method of a study on every data set, and compare them."""
    from tinyevo.studies import read_study, run_study, summarize

    plan = read_study(file)
    for name, dataset in plan.data.items():
        for line in dataset.lines:
            warn(f"{name}: {line}")
    results = run_study(plan, output, n_jobs=jobs, scheduler=scheduler, verbose=True)
    conclude(summarize(results, plan.metric), output)


def conclude(summary: "Summary", folder: Path) -> None:
    """Print and save a summary. The exit status tells whether every run succeeded."""
    say(summary)
    summary.save(folder)
    say(f"\nResults, tables and figures are in {str(folder)!r}.")
    if summary.n_failed:
        raise typer.Exit(RUNS_FAILED)
