"""Formulas as data: parsed from text, evaluated by a table of operations, and written for people and for Excel."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats

# As many characters as Excel takes.
MAX_LENGTH = 8_192
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_OPERATIONS: dict[str, Callable[..., Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "log": np.log,
    "sqrt": np.sqrt,
    "exp": np.exp,
}
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_LATEX = {
    "/": r"\frac{{{}}}{{{}}}",
    "^": r"\left({}\right)^{{{}}}",
    "log": r"\ln\left({}\right)",
    "sqrt": r"\sqrt{{{}}}",
    "exp": r"\exp\left({}\right)",
}


@dataclass(frozen=True)
class Formula:
    """An operation on `parts`; or a "constant" of `value`; or the "input" whose position is `value`."""

    operation: str
    parts: tuple["Formula", ...] = ()
    value: float = 0

    @classmethod
    def parse(cls, text: str) -> "Formula":
        """From text in X1, X2 and so on. Anything but the known operations is a ValueError, and nothing is run."""
        try:
            return _from_syntax(ast.parse(text[:MAX_LENGTH].replace("^", "**"), mode="eval").body)
        except SyntaxError as error:
            raise ValueError(f"not a formula: {error.msg}") from None

    def walk(self) -> Iterator["Formula"]:
        """Itself and everything inside it."""
        yield self
        for item in self.parts:
            yield from item.walk()

    def found(self, operation: str) -> list[float]:
        """The values of its constants, or the positions of its inputs, from left to right."""
        return [item.value for item in self.walk() if item.operation == operation]

    def with_constants(self, values: Iterator[float]) -> "Formula":
        """The same formula with the next of `values` for each constant."""
        value = float(next(values)) if self.operation == "constant" else self.value
        return Formula(self.operation, tuple(item.with_constants(values) for item in self.parts), value)

    def __call__(self, inputs: Floats) -> Floats:
        """For (row, input); NaN or infinite where it is not defined."""
        if not self.parts:
            return inputs[:, int(self.value)] if self.operation == "input" else np.full(len(inputs), self.value)
        with np.errstate(all="ignore"):
            return _OPERATIONS[self.operation](*(item(inputs) for item in self.parts))

    def has_pole(self, inputs: Floats) -> bool:
        """Whether it is undefined at one of the rows, or a divisor is zero somewhere between them."""
        divisors = [item.parts[1](inputs) for item in self.walk() if item.operation == "/"]
        return not np.isfinite(self(inputs)).all() or any(values.min() <= 0 <= values.max() for values in divisors)

    def text(self, names: Sequence[str], style: str = "text") -> str:
        """As "text", "latex" or "excel", with `names` for the inputs."""
        if self.operation == "input":
            name = names[int(self.value)]
            return (
                rf"\mathrm{{{re.sub(r'[^A-Za-z0-9]+', ' ', name).strip().replace(' ', '~')}}}"
                if style == "latex"
                else name
            )
        if self.operation == "constant":
            digits = np.format_float_positional(self.value, trim="-")
            # Excel binds a leading minus more tightly than a power, and everyone else less.
            return f"({digits})" if self.value < 0 else digits
        inner = [item.text(names, style) for item in self.parts]
        if style == "latex" and self.operation in _LATEX:
            return _LATEX[self.operation].format(*inner)
        if len(inner) == 1:
            return f"{self.operation.replace('log', 'ln').upper() if style == 'excel' else self.operation}({inner[0]})"
        own = _BINDING[self.operation]
        left, right = (_BINDING.get(item.operation, 9) for item in self.parts)
        wrapped = [left < own or left == own == _BINDING["^"], right <= own]
        sign = r" \cdot " if style == "latex" and self.operation == "*" else f" {self.operation} "
        return sign.join(f"({text})" if wrap else text for text, wrap in zip(inner, wrapped, strict=True))


def _from_syntax(node: ast.expr) -> Formula:
    match node:
        case ast.Constant(value=int() | float() as value):
            return Formula("constant", value=float(value))
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as value)):
            return Formula("constant", value=-float(value))
        case ast.Name(id=name) if re.fullmatch(r"X[1-9]\d*", name):
            return Formula("input", value=int(name[1:]) - 1)
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
            return Formula(_OPERATORS[type(operator)], (_from_syntax(left), _from_syntax(right)))
        case ast.Call(func=ast.Name(id="log" | "sqrt" | "exp" as name), args=[argument], keywords=[]):
            return Formula(name, (_from_syntax(argument),))
    raise ValueError(f"{type(node).__name__} has no place in a formula")
