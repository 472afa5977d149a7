"""The `calc` query, which does exact arithmetic on the values of claims."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.util.numerals import format_rounded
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
# An id, any other name, or a number: `DRV-01`, `total`, `2.5`, `.5` or `1e-3`.
_OPERAND = lazy_regex(
    r"(?P<id>[A-Z]+-?[0-9]+[a-z]?|[A-Za-z_]\w*)|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3}(?![0-9]))?"
)
_DEFAULT_DIGITS = 10
_MAX_BITS = limits.MAX_CALC_DIGITS * 10 // 3  # A decimal digit takes about 10/3 bits.
_SYNTAX_HINT = "use numbers, ids of claims, brackets and + - * / // % **"


def calculate(expression: str, digits: int | None, get_claim_value: Callable[[str], Decimal]) -> str:
    """Evaluate an expression of numbers and claim ids, and return the result rounded to `digits` decimal places."""
    if len(expression) > limits.MAX_CALC_CHARACTERS:
        message = f"the expression is longer than the limit of {limits.MAX_CALC_CHARACTERS} characters"
        raise CheckError(message, "split it")
    if digits is not None and not 0 <= digits <= limits.MAX_CALC_DIGITS:
        raise CheckError(f"--digits must be from 0 to {limits.MAX_CALC_DIGITS}", "give the number of decimal places")
    operands: dict[str, re.Match[str]] = {}

    def replace_with_variable(operand: re.Match[str]) -> str:
        """Hide an operand from Python's parser, which would read `DRV-01` as a subtraction and `0.1` as a float."""
        variable = f"v{len(operands)}"
        operands[variable] = operand
        return f" {variable} "

    def evaluate(node: ast.expr) -> Fraction:
        if isinstance(node, ast.Name) and node.id in operands:
            operand = operands[node.id]
            return Fraction(get_claim_value(operand[0]) if operand["id"] else operand[0])
        if isinstance(node, ast.UnaryOp) and type(node.op) in _OPERATORS:
            return Fraction(_OPERATORS[type(node.op)](evaluate(node.operand)))
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return _apply_operator(node.op, evaluate(node.left), evaluate(node.right))
        raise SyntaxError

    try:
        python_source = _OPERAND.sub(replace_with_variable, expression).strip()
        result = evaluate(ast.parse(python_source, mode="eval").body)
        return _format_result(result, digits)
    except ZeroDivisionError:
        raise CheckError(f"`{expression}` divides by zero", "check the claims that it uses") from None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise CheckError(f"`{expression}` is no arithmetic that calc knows", _SYNTAX_HINT) from None


def _count_bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _apply_operator(operation: ast.operator, left: Fraction, right: Fraction) -> Fraction:
    """Return the result of a binary operation. A power that would be too large is rejected before it is computed."""
    message = f"a number in it is longer than the limit of {limits.MAX_CALC_DIGITS} digits"
    too_large_error = CheckError(message, "use smaller ones")
    if isinstance(operation, ast.Pow):
        if right.denominator != 1:
            raise CheckError("calc takes only whole powers, because it is exact", "use a shell command for a root")
        if (_count_bits(left) - 1) * abs(right) > _MAX_BITS:
            raise too_large_error
    result = Fraction(_OPERATORS[type(operation)](left, right))
    if _count_bits(result) > _MAX_BITS:
        raise too_large_error
    return result


def _format_result(value: Fraction, digits: int | None) -> str:
    """Format a value as a decimal. Without `digits`, trailing zeros are left off, and only 0 is given as 0."""
    if digits is not None:
        return format_rounded(value, digits)
    places = _DEFAULT_DIGITS
    if 0 < abs(value) * 10**places < Fraction(1, 2):
        places -= (Decimal(value.numerator) / value.denominator).adjusted() + 1
    return format_rounded(value, places).rstrip("0").removesuffix(".")
