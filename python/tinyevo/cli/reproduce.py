"""`tinyevo reproduce`: repeat a paper's experiments."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tinyevo.cli.study import Folder, Jobs, Scheduler, conclude


def reproduce(
    paper: Annotated[str, typer.Argument(metavar="garro2012|lopez2010", help="The paper.")],
    output: Folder,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder that holds your copy of pima.csv.")
    ] = None,
    sensitivity: Annotated[
        bool, typer.Option("--sensitivity", help="For garro2012, add the grid of Table II.")
    ] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Repeat a paper's experiments, and set each published figure beside ours."""
    if paper not in ("garro2012", "lopez2010"):
        raise ValueError(f"the paper must be garro2012 or lopez2010, not {paper!r}")
    if sensitivity and paper != "garro2012":
        raise ValueError(f"--sensitivity belongs to garro2012; {paper} has no such study")

    from tinyevo.studies.papers import garro2012, lopez2010
    from tinyevo.studies.papers.data import load_sets

    how: dict[str, Any] = {"n_jobs": jobs, "scheduler": scheduler, "verbose": True}
    if paper == "garro2012":
        summary = garro2012.reproduce(load_sets(garro2012.SETS, data), output, sensitivity, **how)
    else:
        summary = lopez2010.reproduce(load_sets(lopez2010.SETS, data), output, **how)
    conclude(summary, output)
