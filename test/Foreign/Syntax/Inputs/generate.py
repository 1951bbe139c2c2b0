"""Prints the files in this folder with JAX, which has the real dialects. Edit only custom.mlir."""

from pathlib import Path

import jax
import numpy as np
from jax.extend.mlir import ir
from jax.interpreters import mlir

here = Path(__file__).parent
jax.config.update("jax_traceback_in_locations_limit", 0)

with mlir.make_ir_context():
    module = ir.Module.parse((here / "custom.mlir").read_text())
    (here / "custom.mlir").write_text(module.operation.get_asm())
    (here / "generic.mlir").write_text(module.operation.get_asm(print_generic_op_form=True))

x = np.zeros(2, "f4")
doubled = jax.jit(lambda x: x + x)
exported = jax.export.export(doubled)(x)
(here / "portable.mlirbc").write_bytes(exported.mlir_module_serialized)
(here / "export.bin").write_bytes(exported.serialize())

masked = (
    jax.jit(lambda x: jax.numpy.where(np.arange(101) % 50 == 0, x, 0)).lower(x[0]).compiler_ir()
)
(here / "mask.mlir").write_text(masked.operation.get_asm(enable_debug_info=True))
(here / "mask-generic.mlir").write_text(masked.operation.get_asm(print_generic_op_form=True))
