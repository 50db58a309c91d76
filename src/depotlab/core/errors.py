"""Errors that are meant for users: each message names the cause and, where there is one, the fix."""

import sys
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class DepotlabError(Exception):
    """The root of all errors that depotlab raises on purpose."""


class InputError(DepotlabError, ValueError):
    """A table, file or argument cannot be used as given."""


class ModelFileError(InputError):
    """A model file is damaged, of another kind, or from a newer depotlab."""


class ReadingWarning(UserWarning):
    """Part of a table was left out, such as a cell that says n.d."""


class MissingExtraError(DepotlabError, ImportError):
    """A feature needs a library that is not installed."""


def require_extra(module: str, extra: str) -> None:
    """Call before importing an optional library. Under run.py it is installed; elsewhere its absence says how to."""
    from depotlab.core import extras

    reason = "is not installed"
    if extras.is_managed():
        if find_spec(module) is None:
            print(f"Installing depotlab[{extra}], which is needed for the first time.", file=sys.stderr)
        try:
            # Even a module that is there may be half written by another worker, or lack the rest of its extra.
            extras.install(extra)
        except extras.InstallError as error:
            reason = f"could not be installed ({error})"
    if find_spec(module) is None:
        raise MissingExtraError(
            f"This needs {module}, of depotlab[{extra}], which {reason}. Run: {extras.install_command(extra)}"
        )


def unknown_choice(what: str, value: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not on a list, with the nearest spelling."""
    known = list(choices)
    close = get_close_matches(str(value), known, n=1)
    hint = f' Did you mean "{close[0]}"?' if close else ""
    more = " ..." if len(known) > 40 else ""
    return InputError(f'{what} is "{value}", expected one of: {", ".join(known[:40])}{more}.{hint}')
