"""From IR to machine code in this process, through llvmlite and the code cache."""

import ctypes
from functools import cache, lru_cache
from threading import Lock
from typing import Any, NamedTuple

import llvmlite
import llvmlite.binding as llvm

from . import cache as code_cache


class Target(NamedTuple):
    """A processor, and the number of float64 values in one of its vectors."""

    cpu: str
    features: str
    width: int


GENERIC = Target("generic", "", 2)


@cache
def host() -> Target:
    features = llvm.get_host_cpu_features()
    width = 8 if features.get("avx512f") else 4 if features.get("avx") else 2
    return Target(llvm.get_host_cpu_name(), features.flatten(), width)


class Library:
    """Loaded machine code, which is freed with this object."""

    def __init__(self, code: bytes, target: Target) -> None:
        empty = llvm.parse_assembly("")
        self._engine = llvm.create_mcjit_compiler(empty, _machine(target))
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    def address(self, name: str) -> int:
        with _lock:
            return int(self._engine.get_function_address(name))

    def function(self, name: str, result: Any, *params: Any) -> Any:
        """A callable with these ctypes, which releases the GIL. Keep the library alive for it."""
        return ctypes.CFUNCTYPE(result, *params)(self.address(name))


_lock = Lock()


@lru_cache(maxsize=64)
def load(ir: str, target: Target) -> Library:
    """Compile the IR, unless it has been compiled before."""
    key = repr((ir, target, _PASSES, llvmlite.__version__, llvm.get_process_triple()))
    with _lock:
        code = code_cache.read(key)
        if code is None:
            code = _compile(ir, target)
            code_cache.write(key, code)
        return Library(code, target)


def _machine(target: Target) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple = llvm.Target.from_triple(llvm.get_process_triple())
    return triple.create_target_machine(target.cpu, target.features, opt=2, jit=True)


# Our loops are already fused and vectorised, so the standard pipelines only add compile time.
_PASSES = ("sroa", "instruction_combine", "simplify_cfg", "loop_rotate")


class _PassManager(llvm.ModulePassManager):  # type: ignore[misc]
    """llvmlite's own inherits an empty `_dispose` first, and so leaks 8 kB for each model."""

    def _dispose(self) -> None:
        llvm.newpassmanagers.NewPassManager._dispose(self)


def _compile(ir: str, target: Target) -> bytes:
    machine = _machine(target)
    # A context of its own frees the module's constants and types with it.
    with llvm.create_context() as context, llvm.parse_assembly(ir, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        passes = _PassManager()
        for name in _PASSES:
            getattr(passes, f"add_{name}_pass")()
        passes.run(module, llvm.create_pass_builder(machine, llvm.PipelineTuningOptions()))
        return bytes(machine.emit_object(module))
