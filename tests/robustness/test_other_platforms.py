"""Our IR compiles for the platforms that the tests are not run on."""

import llvmlite.binding as llvm
import pytest
from pictured import POOLED, sites

import posterity as po
from posterity.engines.nuts import transition
from posterity.engines.nuts.density import Density
from posterity.joint import bind
from posterity.native import machine, vectors

ELF, MACH_O = b"\x7fELF", b"\xcf\xfa\xed\xfe"


@pytest.fixture(scope="module")
def sources():
    """A model's kernel, and the sampler."""
    model = po.Model(POOLED)
    density = Density(bind(model.statements, model.data_for(sites(list("abc")))))
    found = [density.program.kernel.source.ir]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vectors, "load", lambda ir, on: found.append(ir) or machine.load(ir, on))
        transition.transitions.__wrapped__()
    return found


@pytest.mark.parametrize(
    ("triple", "cpu", "magic"),
    [
        ("aarch64-unknown-linux-gnu", "neoverse-n1", ELF),
        ("arm64-apple-darwin23", "apple-m1", MACH_O),
        ("x86_64-pc-windows-msvc-elf", "haswell", ELF),  # On Windows, llvmlite adds the `-elf`.
    ],
)
def test_the_kernel_and_the_sampler_compile(sources, triple, cpu, magic, monkeypatch):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    monkeypatch.setattr(llvm, "get_process_triple", lambda: triple)
    objects = [machine._compile(ir, machine.Target(cpu, "", 2)) for ir in sources]
    assert [each[:4] for each in objects] == [magic, magic]
