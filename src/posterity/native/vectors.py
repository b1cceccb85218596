"""Whole-vector arithmetic for hand-written native loops, such as the sampler's."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from .builder import FLOAT, INT, POINTER, Cell, Function, Module, Operand, Value
from .machine import host, load


class Space:
    """Vectors of `size` numbers, which is a multiple of the processor's vector width."""

    def __init__(self, size: Value) -> None:
        self.code, self.size, self.width = size.code, size, host().width

    def at(self, address: Value) -> Vector:
        return Vector(self, lambda i: (address + i).load(FLOAT, self.width), address)

    def dots(self, *pairs: tuple[Vector, Vector]) -> list[Value]:
        """Several inner products, in one pass."""
        totals = [Cell(self.code.constant(0, FLOAT, self.width)) for _ in pairs]
        with self.code.loop(self.size, self.width) as loop:
            for total, (a, b) in zip(totals, pairs, strict=True):
                total.value += a.part(loop.counter) * b.part(loop.counter)
        return [total.value.sum() for total in totals]


class Vector:
    """A vector in memory, or a formula of such vectors, which is computed when it is used."""

    def __init__(self, space: Space, part: Callable[[Value], Value], address: Value) -> None:
        self.space, self.part, self.address = space, part, address

    def map(self, function: Callable[..., Value], *others: Vector | Operand) -> Vector:
        def part(i: Value) -> Value:
            rest = (each.part(i) if isinstance(each, Vector) else each for each in others)
            return function(self.part(i), *rest)

        return Vector(self.space, part, self.address)

    def __add__(self, other: Vector | Operand) -> Vector:
        return self.map(Value.__add__, other)

    def __sub__(self, other: Vector | Operand) -> Vector:
        return self.map(Value.__sub__, other)

    def __mul__(self, other: Vector | Operand) -> Vector:
        return self.map(Value.__mul__, other)

    def __truediv__(self, other: Vector | Operand) -> Vector:
        return self.map(Value.__truediv__, other)

    def __matmul__(self, other: Vector) -> Value:
        return self.space.dots((self, other))[0]

    def set(self, formula: Vector) -> None:
        with self.space.code.loop(self.space.size, self.space.width) as loop:
            (self.address + loop.counter).store(formula.part(loop.counter))


class Routine:
    """A native function with named parameters: write it through `code`, then `load` it."""

    def __init__(self, name: str, **parameters: str) -> None:
        self.code = Function(Module(), name, "void", *((kind, 1) for kind in parameters.values()))
        self.args = dict(zip(parameters, self.code.args, strict=True))

    def load(self) -> Callable[..., None]:
        """A function of the same keywords, which takes addresses for pointers."""
        self.code.give()
        library, names = load(str(self.code.module), host()), list(self.args)
        types = (_C_TYPES[arg.kind] for arg in self.code.args)
        function = library.function(self.code.name, None, *types)

        def call(**arguments: Any) -> None:
            assert library  # Holds on to the machine code.
            function(*map(arguments.__getitem__, names))

        return call


_C_TYPES = {FLOAT: ctypes.c_double, INT: ctypes.c_int64, POINTER: ctypes.c_void_p}
