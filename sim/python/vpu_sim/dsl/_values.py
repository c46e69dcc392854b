"""Indices, scalars, vectors and masks. Arithmetic on them adds operations to the kernel's program."""

import functools
import math
import numbers
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from .._errors import BadInput
from ._program import Check, Op, Unit, Work, program

MOST_REGISTERS = 8


@dataclass(frozen=True)
class Type:
    """Call it to convert a value, or to make a scalar of a number."""

    name: str
    dtype: np.dtype[Any]

    def __repr__(self) -> str:
        return self.name

    @property
    def lanes(self) -> int:
        """How many fill a register of the core."""
        return program().cores.vector_bits // 8 // self.dtype.itemsize

    def full(self, value: "Operand", lanes: int | None = None) -> "Value":
        """A vector with this scalar in every lane."""
        count, scalar = checked_lanes(self.lanes if lanes is None else lanes), self(value)
        if scalar.lanes:
            raise BadInput("`full` takes a scalar, not a vector")
        work = Work("compare", registers(self, count))
        return result(lambda one: np.full(count, one), [scalar], self, count, work)

    def __call__(self, value: "Operand") -> "Value":
        if not isinstance(value, Value):
            return Value(program().constant(self._constant(value), is_index=self is INDEX), self)
        if value.type is self:
            return value
        work = Work("compare", max(registers(self, value.lanes), registers(value.type, value.lanes)))
        return result(self._converter(value.type), [value], self, value.lanes, work)

    def holding(self, value: "Operand") -> "Value":
        """A conversion that the author did not write, so it must not wrap or overflow."""
        if isinstance(value, Value) and value.type is INDEX and self in (f16, i8, i16, u8, u16, u32):
            limits = np.finfo(self.dtype) if self is f16 else np.iinfo(self.dtype)
            low, high = int(limits.min), int(limits.max)
            require(lambda n: (n >= low) & (n <= high), lambda n: f"the index {n} does not fit {self}", value)
        return self(value)

    def _constant(self, number: object) -> object:
        if isinstance(number, np.ndarray):
            raise BadInput("a NumPy array cannot be an operand; make it an input, or use its numbers singly")
        if not isinstance(number, numbers.Real):
            raise BadInput(f"a number or a value is needed here, not {type(number).__name__}")
        if self.dtype.kind == "f":
            with np.errstate(over="ignore"):
                rounded = self.dtype.type(number)
            if math.isinf(rounded) and not math.isinf(number):
                raise BadInput(f"{number} does not fit {self}")
            return rounded
        if self is MASK:
            if not isinstance(number, bool):
                raise BadInput(f"a mask is needed here, not {number}")
            return np.bool_(number)
        if not isinstance(number, numbers.Integral):
            raise BadInput(f"{number} does not mix with integers; convert them first, as in dsl.f32(i)")
        limits = np.iinfo(np.int32 if self is INDEX else self.dtype)
        if not limits.min <= int(number) <= limits.max:
            raise BadInput(f"{number} does not fit {self}")
        return int(number) if self is INDEX else self.dtype.type(number)

    def _converter(self, source: "Type") -> Callable[[Any], Any]:
        dtype = self.dtype
        if source.dtype.kind != "f" or dtype.kind == "f":
            return lambda value: np.asarray(value).astype(dtype)[()]
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max

        def saturated(value: Any) -> Any:
            wide = np.nan_to_num(np.asarray(value, np.float64))
            return np.where(wide >= high, dtype.type(high), np.maximum(wide, low).astype(dtype))[()]

        return saturated


f16, f32, i8, i16, i32, i64, u8, u16, u32 = TYPES = [
    Type(f"{dtype.kind}{8 * dtype.itemsize}", dtype)
    for dtype in map(np.dtype, ["f2", "f4", "i1", "i2", "i4", "i8", "u1", "u2", "u4"])
]
INDEX, MASK = Type("index", np.dtype(np.int64)), Type("mask", np.dtype(bool))

FLOATS, INTEGERS = [f16, f32], [*TYPES[2:], INDEX]
NUMBERS, BITS = FLOATS + INTEGERS, [*INTEGERS, MASK]


def registers(type: Type, lanes: int) -> int:
    return max(math.ceil(lanes / type.lanes), 1)


def checked_lanes(lanes: object) -> int:
    most = MOST_REGISTERS * f16.lanes
    if not isinstance(lanes, int) or not 1 <= lanes <= most:
        raise BadInput(f"a vector has 1 to {most} lanes on this core, not {lanes!r}")
    return lanes


def infix(
    name: str, function: Callable[..., Any], types: Sequence[Type], *, divides: bool = False
) -> tuple[Callable[["Value", "Operand"], "Value"], Callable[["Value", "Operand"], "Value"]]:
    """An operator's method, and the reflected one."""

    def method(left: "Operand", right: "Operand") -> "Value":
        return arithmetic(name, function, types, left, right, is_function=divides)

    return method, lambda right, left: method(left, right)


def comparison(function: Callable[..., Any]) -> Callable[["Value", Any], Any]:
    def method(left: "Value", right: "Operand") -> "Value":
        operands, type, lanes = alike("a comparison", [*NUMBERS, MASK], left, right)
        if type is INDEX:
            return result(lambda a, b: 1 * function(a, b), operands, INDEX, 0, Work("compare"))
        return result(function, operands, MASK, lanes, Work("compare", registers(type, lanes)))

    return method


class Value:
    """A vector, or a scalar if `lanes` is 0. An index is a scalar that needs no tensor's values."""

    __array_ufunc__ = None  # so that NumPy's scalars leave arithmetic to this class

    def __init__(self, op: Op, type: Type, lanes: int = 0) -> None:
        self.op, self.type, self.lanes = op, type, lanes

    def __repr__(self) -> str:
        return f"{self.type}x{self.lanes}" if self.lanes else self.type.name

    __add__, __radd__ = infix("+", operator.add, NUMBERS)
    __sub__, __rsub__ = infix("-", operator.sub, NUMBERS)
    __mul__, __rmul__ = infix("*", operator.mul, NUMBERS)
    __truediv__, __rtruediv__ = infix("/", operator.truediv, FLOATS, divides=True)
    __floordiv__, __rfloordiv__ = infix("//", operator.floordiv, INTEGERS, divides=True)
    __mod__, __rmod__ = infix("%", operator.mod, INTEGERS, divides=True)
    __lshift__, __rlshift__ = infix("<<", operator.lshift, INTEGERS)
    __rshift__, __rrshift__ = infix(">>", operator.rshift, INTEGERS)
    __and__, __rand__ = infix("&", operator.and_, BITS)
    __or__, __ror__ = infix("|", operator.or_, BITS)
    __xor__, __rxor__ = infix("^", operator.xor, BITS)
    __lt__, __le__ = comparison(operator.lt), comparison(operator.le)
    __gt__, __ge__ = comparison(operator.gt), comparison(operator.ge)
    __eq__, __ne__ = comparison(operator.eq), comparison(operator.ne)

    def __neg__(self) -> "Value":
        return arithmetic("-", operator.neg, NUMBERS, self)

    def __abs__(self) -> "Value":
        return arithmetic("abs", abs, NUMBERS, self)

    def __invert__(self) -> "Value":
        return arithmetic("~", operator.invert, [*TYPES[2:], MASK], self)

    def __bool__(self) -> bool:
        if self.type is INDEX:
            raise BadInput("only an `if` statement can test an index; join conditions with & and |")
        raise BadInput(f"a kernel cannot branch on data ({self}); choose with dsl.where")

    def _refuse_python(self, *_: object, **__: object) -> NoReturn:
        if self.type is INDEX:
            raise BadInput("Python cannot read an index; loop over the items, or over tuple(range(n))")
        raise BadInput(f"Python and NumPy cannot read a kernel's value ({self}); use the functions of dsl")

    __float__ = __index__ = __iter__ = __array__ = __array_function__ = _refuse_python


class FullMask(Value):
    """Known to hold in every lane."""


Operand = Value | float
Index = Value | int


def result(
    function: Callable[..., Any], operands: Sequence[Value], type: Type, lanes: int, work: Work | None
) -> Value:
    op = Op(function, tuple(each.op for each in operands), work, is_index=type is INDEX)
    return Value(program().emit(op), type, lanes)


def as_index(index: object) -> Value:
    if isinstance(index, Value) and index.type is INDEX:
        return index
    if isinstance(index, Value):
        raise BadInput(f"this must follow from shapes and loop indices, and not from data ({index})")
    if not isinstance(index, numbers.Integral):
        raise BadInput(f"an integer is needed here, not {type(index).__name__}")
    return INDEX(int(index))


def addressing(function: Callable[..., Any], *indices: Index) -> Index:
    """Arithmetic that costs nothing, since loads, stores and loops step their own addresses."""
    if any(isinstance(index, Value) for index in indices):
        return result(function, [as_index(index) for index in indices], INDEX, 0, None)
    return int(function(*(as_index(index).op.function() for index in indices)))


def require(holds: Callable[..., Any], complaint: Callable[..., str], *indices: Index) -> None:
    """Even of constants it is checked later, since the kernel may never get here."""
    operands = tuple(as_index(index).op for index in indices)
    program().emit(Check(holds, operands, complaint=complaint))


def common_lanes(values: Sequence[Value]) -> int:
    widths = sorted({value.lanes for value in values} - {0})
    if len(widths) > 1:
        raise BadInput(f"vectors of {widths[0]} and {widths[1]} lanes do not mix; give them the same `lanes`")
    return widths[0] if widths else 0


def alike(name: str, types: Sequence[Type], *operands: Operand) -> tuple[list[Value], Type, int]:
    """Numbers and indices take the type of the other operands, which must have only one."""
    can_be_indices = INDEX in types and all(isinstance(each, numbers.Integral) for each in operands)
    if not can_be_indices and all(isinstance(each, numbers.Real) for each in operands):
        raise BadInput(f"{name} has only plain numbers, so give one a type, as in dsl.f32({operands[0]})")
    typed = [each for each in operands if isinstance(each, Value) and each.type is not INDEX]
    type = typed[0].type if typed else INDEX
    for other in typed:
        if other.type is not type:
            raise BadInput(f"{name} cannot mix {type} and {other.type}; convert one, as in dsl.f32(v)")
    if type not in types:
        wide = f32 if f32 in types else i32
        raise BadInput(f"{name} does not work on the type {type}; convert it, as in dsl.{wide}(v)")
    return [type.holding(each) for each in operands], type, common_lanes(typed)


def arithmetic(
    name: str,
    function: Callable[..., Any],
    types: Sequence[Type],
    *given: Operand,
    is_function: bool = False,
    compares: bool = False,
) -> Value:
    operands, type, lanes = alike(name, types, *given)
    if type is INDEX and function in (operator.lshift, operator.rshift):
        require(lambda n: (n >= 0) & (n < 32), lambda n: f"an index cannot shift by {n} bits", operands[1])
    unit: Unit = "vector" if lanes else "scalar" if type in FLOATS else "integer"
    work = Work("compare" if compares or type is MASK else unit, registers(type, lanes))
    # Indices are mostly divided by constants, which takes a shift or a product.
    if is_function and type is not INDEX:
        work = work._replace(form="function" if type is f16 else "routine")
    return result(function, operands, type, lanes, work)


def elementary(function: np.ufunc) -> Callable[[Operand], Value]:
    def rounded_once(value: Any) -> Any:
        return function(value, dtype=np.float64).astype(value.dtype)

    return lambda value: arithmetic(function.__name__, rounded_once, FLOATS, value, is_function=True)


exp, exp2, log, log2, sqrt, tanh = map(elementary, [np.exp, np.exp2, np.log, np.log2, np.sqrt, np.tanh])


def floor(value: Operand) -> Value:
    return arithmetic("floor", np.floor, FLOATS, value)


def minimum(first: Operand, *others: Operand) -> Value:
    """Lane by lane. Python's own `min` does the same in a kernel."""
    return extreme(np.minimum, first, others)


def maximum(first: Operand, *others: Operand) -> Value:
    """Lane by lane. Python's own `max` does the same in a kernel."""
    return extreme(np.maximum, first, others)


def extreme(function: np.ufunc, first: Operand, others: Sequence[Operand]) -> Value:
    if not others:
        raise BadInput("this needs two operands; dsl.max_of and dsl.min_of go across a vector's lanes")
    pair = functools.partial(arithmetic, function.__name__, function, NUMBERS, compares=True)
    # Values first, since they give numbers their type.
    first, *others = sorted([first, *others], key=lambda each: not isinstance(each, Value))
    return functools.reduce(pair, others[1:], pair(first, others[0]))


def where(mask: Value | bool, chosen: Operand, otherwise: Operand) -> Value:
    """`chosen` in the lanes where the mask holds, and `otherwise` in the rest."""
    operands, type, _ = alike("where", [*NUMBERS, MASK], chosen, otherwise)
    if not isinstance(mask, Value):
        mask = MASK(mask)
    if mask.type not in (MASK, INDEX):
        raise BadInput(f"where needs a mask, such as v > 0, and not {mask}")
    if type is INDEX and mask.type is MASK:
        raise BadInput("where needs a type for what it gives, as in dsl.where(mask, dsl.i32(1), 0)")
    lanes = common_lanes([mask, *operands])
    if isinstance(mask, FullMask) and operands[0].lanes:
        return operands[0]
    work = Work("compare", registers(type, lanes))
    return result(lambda *each: np.where(*each)[()], [mask, *operands], type, lanes, work)


def reduction(name: str, function: Callable[[Any], Any], unit: Unit, vector: Value) -> Value:
    if not isinstance(vector, Value) or not vector.lanes or vector.type is MASK:
        raise BadInput(f"{name} takes a vector of numbers, not {vector!r}")
    work = Work(unit, registers(vector.type, vector.lanes), "reduction", (vector.lanes - 1).bit_length())
    return result(function, [vector], vector.type, 0, work)


def sum_of(vector: Value) -> Value:
    """Of the lanes. Floats are rounded once."""

    def total(lanes: Any) -> Any:
        return np.add.reduce(lanes, dtype=np.float64 if lanes.dtype.kind == "f" else None).astype(lanes.dtype)

    return reduction("sum_of", total, "scalar", vector)


def max_of(vector: Value) -> Value:
    return reduction("max_of", np.maximum.reduce, "compare", vector)


def min_of(vector: Value) -> Value:
    return reduction("min_of", np.minimum.reduce, "compare", vector)
