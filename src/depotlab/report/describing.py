"""How a result finds the description of its figures."""

from collections.abc import Iterator
from functools import cache, singledispatch
from importlib import import_module
from importlib.util import find_spec

from depotlab.core.result import Result
from depotlab.report.description import Figure


@singledispatch
def describe(result: Result) -> Iterator[Figure]:
    """Register a generator for each result type: `@describe.register`. It yields the main figure first."""
    yield from ()


def figures_of(result: Result) -> Iterator[Figure]:
    """A result's figures, described as they are asked for. None, for a result that is only tables."""
    for kind in type(result).mro():
        _import_figures(kind.__module__)
    return describe(result)


@cache
def _import_figures(module: str) -> None:
    """The figures of a package P are in `report.figures.P`, or in `P.figures` if P lies above this package."""
    root, *packages = module.split(".")
    if root != "depotlab":
        return
    for home in [f"depotlab.{packages[0]}.figures", *(f"depotlab.report.figures.{name}" for name in packages[:-1])]:
        if find_spec(home):
            import_module(home)
