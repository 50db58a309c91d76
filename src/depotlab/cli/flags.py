"""Groups of flags that several commands share. A command gets a group's values as one parameter."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer

Command = Callable[..., None]
Flags = Mapping[str, tuple[Any, str]]
"""Each flag's type and help, by its name in the library. Help that starts with "!" marks a required one."""
Given = dict[str, Any]


def flag_group(
    parameter: str, panel: str, flags: Flags, build: Callable[[Given], Any] = dict
) -> Callable[[Command], Command]:
    """A decorator that puts `flags` in place of the command's `parameter`, which is built from those given."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            values = {name: arguments.pop(name) for name in flags}
            given = {name: value for name, value in values.items() if value is not None}
            command(**arguments, **{parameter: build(given)})

        signature = inspect.signature(command, eval_str=True)
        parameters = [item for name, item in signature.parameters.items() if name != parameter]
        parameters += [_as_parameter(name, kind, text, panel) for name, (kind, text) in flags.items()]
        run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {item.name: item.annotation for item in parameters}
        return run

    return decorate


def _as_parameter(name: str, kind: Any, text: str, panel: str) -> inspect.Parameter:
    option = typer.Option(help=text.lstrip("!"), rich_help_panel=panel)
    default = inspect.Parameter.empty if text.startswith("!") else None
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
