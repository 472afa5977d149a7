"""Exact arithmetic on the values of claims."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex

_OPERATORS: Mapping[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_OPERAND = lazy_regex(r"(?P<id>[A-Z]+-?[0-9]+[a-z]?|[A-Za-z_]\w*)|[0-9]+\.?[0-9]*|\.[0-9]+")
_DEFAULT_DIGITS = 10
_MOST_BITS = limits.MAX_CALC_DIGITS * 10 // 3
_USAGE = "use numbers, ids of claims, brackets and + - * / // % **"


def calculate(expression: str, digits: int | None, value_of: Callable[[str], Decimal]) -> str:
    if len(expression) > limits.MAX_CALC_CHARACTERS:
        raise CheckError(
            f"the expression is longer than the limit of {limits.MAX_CALC_CHARACTERS} characters", "split it"
        )
    if digits is not None and not 0 <= digits <= limits.MAX_CALC_DIGITS:
        raise CheckError(f"--digits must be from 0 to {limits.MAX_CALC_DIGITS}", "give the number of decimal places")
    operands: dict[str, re.Match[str]] = {}

    def name(operand: re.Match[str]) -> str:
        operands[f"v{len(operands)}"] = operand
        return f" v{len(operands) - 1} "

    def evaluate(node: ast.expr) -> Fraction:
        if isinstance(node, ast.Name) and node.id in operands:
            operand = operands[node.id]
            return Fraction(value_of(operand[0]) if operand["id"] else operand[0])
        if isinstance(node, ast.UnaryOp) and type(node.op) in _OPERATORS:
            return Fraction(_OPERATORS[type(node.op)](evaluate(node.operand)))
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return _apply(node.op, evaluate(node.left), evaluate(node.right))
        raise SyntaxError

    try:
        return _rounded(evaluate(ast.parse(_OPERAND.sub(name, expression).strip(), mode="eval").body), digits)
    except ZeroDivisionError:
        raise CheckError(f"`{expression}` divides by zero", "check the claims that it uses") from None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise CheckError(f"`{expression}` is no arithmetic that calc knows", _USAGE) from None


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _apply(sign: ast.operator, left: Fraction, right: Fraction) -> Fraction:
    too_large = CheckError(
        f"a number in it is longer than the limit of {limits.MAX_CALC_DIGITS} digits", "use smaller ones"
    )
    if isinstance(sign, ast.Pow):
        if right.denominator != 1:
            raise CheckError("calc takes only whole powers, because it is exact", "use a shell command for a root")
        if (_bits(left) - 1) * abs(right) > _MOST_BITS:
            raise too_large
    result = Fraction(_OPERATORS[type(sign)](left, right))
    if _bits(result) > _MOST_BITS:
        raise too_large
    return result


def _rounded(value: Fraction, digits: int | None) -> str:
    """Rounded half up, which is away from zero. Without `digits`, trailing zeros are left off."""
    places = _DEFAULT_DIGITS if digits is None else digits
    scaled = math.floor(abs(value) * 10**places + Fraction(1, 2))
    whole, part = divmod(scaled, 10**places)
    decimals = f"{part:0{places}}" if places else ""
    decimals = decimals.rstrip("0") if digits is None else decimals
    return ("-" if value < 0 and scaled else "") + str(whole) + (f".{decimals}" if decimals else "")
