"""The tile's multiply-add, cross-compiled for ARM. The "portable" build runs the same code on this CPU."""

import llvmlite.binding as llvm
import pytest
from llvmlite import ir

from resample_fast.kernels.search import tile


@pytest.mark.parametrize("cpu", ["apple-m1", "neoverse-v1"])
def test_the_products_become_neons_multiply_accumulate(cpu, monkeypatch):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        machine = llvm.Target.from_triple("aarch64-linux-gnu").create_target_machine(cpu, opt=3)
    except RuntimeError:
        pytest.skip("this LLVM has no ARM target")
    monkeypatch.setattr(tile, "AVX512", False)
    monkeypatch.setattr(tile, "AVX2", False)
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(tile._WORDS, [tile._WORDS] * 3), "step")
    builder, (total, query, point) = ir.IRBuilder(function.append_basic_block()), function.args
    builder.ret(builder.add(total, tile._pair_products(builder, query, point)))
    assembly = machine.emit_assembly(llvm.parse_assembly(str(module)))
    assert "smlal" in assembly
    assert "sshll" not in assembly  # which would widen before multiplying
