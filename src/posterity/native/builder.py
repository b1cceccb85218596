"""A small builder of LLVM IR, so that native loops read like Python.

It writes text directly, which is several times quicker than building `llvmlite.ir` objects.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

FLOAT, INT, BOOL, POINTER, INDEX = "double", "i64", "i1", "ptr", "i32"


class Value:
    """A scalar (width 1) or a vector in a function. Numbers and scalars widen as needed."""

    __slots__ = ("code", "kind", "name", "width")

    def __init__(self, code: Function, name: str, kind: str, width: int = 1) -> None:
        self.code, self.name, self.kind, self.width = code, name, kind, width

    @property
    def type(self) -> str:
        return vector_type(self.kind, self.width)

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def like(self, other: Operand) -> Value:
        """`other`, as wide as this value; a number takes this value's kind too."""
        if isinstance(other, Value):
            return other.widened(self.width)
        return self.code.constant(other, self.kind, self.width)

    def widened(self, width: int) -> Value:
        if self.width >= width:
            return self
        wide = vector_type(self.kind, width)
        first = self.code.emit(f"insertelement {wide} poison, {self}, i64 0", self.kind, width)
        spread = f"shufflevector {first}, {wide} poison, <{width} x i32> zeroinitializer"
        return self.code.emit(spread, self.kind, width)

    def _binary(self, on_floats: str, on_ints: str, other: Operand, kind: str = "") -> Value:
        b = self.like(other)
        a = b.like(self)
        op = on_floats if a.kind == FLOAT else on_ints
        return self.code.emit(f"{op} {a}, {b.name}", kind or a.kind, a.width)

    def __add__(self, other: Operand) -> Value:
        if self.kind == POINTER:
            return self.offset(other)
        return self._binary("fadd contract", "add", other)

    def __sub__(self, other: Operand) -> Value:
        return self._binary("fsub contract", "sub", other)

    def __mul__(self, other: Operand) -> Value:
        return self._binary("fmul contract", "mul", other)

    def __truediv__(self, other: Operand) -> Value:
        return self._binary("fdiv", "udiv", other)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: float) -> Value:
        return self.like(other) - self

    def __rtruediv__(self, other: float) -> Value:
        return self.like(other) / self

    def __neg__(self) -> Value:
        return self.code.emit(f"fneg {self}", FLOAT, self.width) if self.kind == FLOAT else 0 - self

    def __and__(self, other: Operand) -> Value:
        return self._binary("", "and", other)

    def __or__(self, other: Operand) -> Value:
        return self._binary("", "or", other)

    def __xor__(self, other: Operand) -> Value:
        return self._binary("", "xor", other)

    def __invert__(self) -> Value:
        return self ^ -1

    def __lshift__(self, other: Operand) -> Value:
        return self._binary("", "shl", other)

    def __rshift__(self, other: Operand) -> Value:
        """Shifts zeros in."""
        return self._binary("", "lshr", other)

    # Comparisons with NaN are false.
    def __lt__(self, other: Operand) -> Value:
        return self._binary("fcmp olt", "icmp slt", other, BOOL)

    def __le__(self, other: Operand) -> Value:
        return self._binary("fcmp ole", "icmp sle", other, BOOL)

    def __gt__(self, other: Operand) -> Value:
        return self._binary("fcmp ogt", "icmp sgt", other, BOOL)

    def __ge__(self, other: Operand) -> Value:
        return self._binary("fcmp oge", "icmp sge", other, BOOL)

    def equals(self, other: Operand) -> Value:
        return self._binary("fcmp oeq", "icmp eq", other, BOOL)

    def choose(self, then: Operand, otherwise: Operand) -> Value:
        """`then` where this condition holds. Two plain numbers make floats."""
        sides = [side for side in (then, otherwise) if isinstance(side, Value)]
        width = max(each.width for each in [self, *sides])
        model = Value(self.code, "", sides[0].kind if sides else FLOAT, width)
        text = f"select {self}, {model.like(then)}, {model.like(otherwise)}"
        return self.code.emit(text, model.kind, width)

    def convert(self, instruction: str, kind: str) -> Value:
        """A cast: `bitcast`, `sitofp`, `fptosi`, `zext`, `trunc` and so on."""
        target = vector_type(kind, self.width)
        return self.code.emit(f"{instruction} {self} to {target}", kind, self.width)

    def intrinsic(self, name: str, *others: Operand) -> Value:
        """One of LLVM's elementwise functions: `fabs`, `sqrt`, `floor`, `fmuladd`, `smin`..."""
        args = [self, *map(self.like, others)]
        return self.code.call(f"llvm.{name}.{self._suffix()}", args, self.kind, self.width)

    def _suffix(self) -> str:
        scalar = "f64" if self.kind == FLOAT else self.kind
        return scalar if self.width == 1 else f"v{self.width}{scalar}"

    def lane(self, index: int) -> Value:
        if self.width == 1:
            return self
        return self.code.emit(f"extractelement {self}, i64 {index}", self.kind)

    def halves(self) -> tuple[Value, Value]:
        half = self.width // 2
        if half == 1:
            return self.lane(0), self.lane(1)
        masks = (", ".join(f"i32 {i + start}" for i in range(half)) for start in (0, half))
        shuffle = f"shufflevector {self}, {self.type} poison, <{half} x i32>"
        low, high = (self.code.emit(f"{shuffle} <{mask}>", self.kind, half) for mask in masks)
        return low, high

    def pieces(self, width: int) -> list[Value]:
        if self.width <= width:
            return [self]
        return [piece for half in self.halves() for piece in half.pieces(width)]

    def folded(self, combine: Callable[[Value, Value], Value], width: int = 1) -> Value:
        """Combine lanes, in a fixed order, until `width` are left."""
        return self if self.width <= width else combine(*self.halves()).folded(combine, width)

    def sum(self) -> Value:
        return self.folded(Value.__add__)

    # For pointers.
    def offset(self, index: Operand, kind: str = FLOAT) -> Value:
        at = index if isinstance(index, Value) else self.code.constant(index, INT)
        return self.code.emit(f"getelementptr {kind}, {self}, {at}", POINTER)

    def load(self, kind: str = FLOAT, width: int = 1) -> Value:
        return self.code.emit(f"load {vector_type(kind, width)}, {self}, align 4", kind, width)

    def store(self, value: Value, mask: Value | None = None) -> None:
        if mask is None:
            self.code.line(f"store {value}, {self}, align 4")
        else:
            args = [value, self, self.code.constant(4, INDEX), mask]
            self.code.call(f"llvm.masked.store.{value._suffix()}.p0", args, "void")


Operand = Value | float


def vector_type(kind: str, width: int) -> str:
    return kind if width == 1 else f"<{width} x {kind}>"


class Cell:
    """A local variable. LLVM keeps it in a register."""

    def __init__(self, initial: Value) -> None:
        self._model = initial
        self.address = initial.code.allocate(initial.type)
        self.value = initial

    @property
    def value(self) -> Value:
        return self.address.load(self._model.kind, self._model.width)

    @value.setter
    def value(self, new: Operand) -> None:
        self.address.store(self._model.like(new))


class Loop(NamedTuple):
    """A loop's counter, and the label that follows it."""

    counter: Value
    exit: str

    def leave(self, *, when: Value) -> None:
        when.code.branch(when, self.exit)


class Function:
    """One function being written."""

    def __init__(self, module: Module, name: str, result: str, *params: tuple[str, int]) -> None:
        self.module, self.name, self.result = module, name, result
        self.args = [Value(self, f"%a{i}", *param) for i, param in enumerate(params)]
        self.linkage = ""
        self._numbers = count()
        self._entry: list[str] = []
        self._lines: list[str] = []
        module.functions[name] = self

    def __str__(self) -> str:
        head = f"{self.linkage} {self.result} @{self.name}({', '.join(map(str, self.args))})"
        body = "\n".join(self._entry + self._lines)
        return f'define {head} nounwind "min-legal-vector-width"="512" {{\n{body}\n}}'

    def line(self, text: str) -> None:
        self._lines.append(text)

    def emit(self, text: str, kind: str, width: int = 1) -> Value:
        name = f"%v{next(self._numbers)}"
        self._lines.append(f"{name} = {text}")
        return Value(self, name, kind, width)

    @contextmanager
    def at_entry(self) -> Iterator[None]:
        """Write at the function's start, where a value is computed once and seen everywhere."""
        lines, self._lines = self._lines, self._entry
        yield
        self._lines = lines

    def allocate(self, type_: str) -> Value:
        with self.at_entry():
            return self.emit(f"alloca {type_}", POINTER)

    def constant(self, number: float, kind: str = FLOAT, width: int = 1) -> Value:
        text = f"0x{struct.pack('>d', number).hex()}" if kind == FLOAT else str(int(number))
        return Value(self, text if width == 1 else f"splat ({kind} {text})", kind, width)

    def lanes(self, width: int) -> Value:
        """The integers 0, 1, 2, ... across a vector."""
        numbers = ", ".join(f"i64 {i}" for i in range(width))
        return Value(self, f"<{numbers}>" if width > 1 else "0", INT, width)

    def vector(self, scalars: list[Value]) -> Value:
        if len(scalars) == 1:
            return scalars[0]
        built = Value(self, "poison", scalars[0].kind, len(scalars))
        for i, scalar in enumerate(scalars):
            built = self.emit(f"insertelement {built}, {scalar}, i64 {i}", built.kind, built.width)
        return built

    def call(self, target: str | Value, args: list[Value], kind: str, width: int = 1) -> Value:
        """Call a function by name or through a pointer."""
        result = vector_type(kind, width)
        if isinstance(target, str) and target not in self.module.functions:
            types = ", ".join(arg.type for arg in args)
            self.module.declarations[target] = f"declare {result} @{target}({types})"
        callee = f"@{target}" if isinstance(target, str) else target.name
        text = f"call {result} {callee}({', '.join(map(str, args))})"
        if kind != "void":
            return self.emit(text, kind, width)
        self.line(text)
        return Value(self, "", kind)

    def give(self, value: Value | None = None) -> None:
        """Return from the function; this must be its last line."""
        self.line(f"ret {value or 'void'}")

    def _label(self) -> str:
        return f"b{next(self._numbers)}"

    def _enter(self, label: str, jump: str = "") -> None:
        self.line(f"br label %{jump or label}\n{label}:")

    def branch(self, condition: Value, label: str) -> None:
        """Jump to the label if the condition holds; else go on."""
        following = self._label()
        self.line(f"br {condition}, label %{label}, label %{following}\n{following}:")

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        after = self._label()
        self.branch(~condition, after)
        yield
        self._enter(after)

    @contextmanager
    def loop(self, stop: Operand, step: int = 1) -> Iterator[Loop]:
        """Count from 0 up to, but not including, `stop`."""
        counter, top, after = Cell(self.constant(0, INT)), self._label(), self._label()
        self._enter(top)
        current = counter.value
        self.branch(current >= stop, after)
        yield Loop(current, after)
        counter.value = current + step
        self._enter(after, jump=top)


class Module:
    """Functions that are compiled together. `str` gives their IR."""

    def __init__(self) -> None:
        self.functions: dict[str, Function] = {}
        self.declarations: dict[str, str] = {}

    def __str__(self) -> str:
        return "\n".join([*self.declarations.values(), *map(str, self.functions.values())])
