"""Writes ONNX graphs node by node, with onnxruntime's answers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.reference
import onnxruntime
from onnx import helper, numpy_helper
from safetensors.numpy import save_file


class Graph:
    """`g.Add(x, 1.0)` adds a node and returns its output's name.

    An operand is a name, None for one that is left out, or a value that becomes an initializer.
    """

    def __init__(self, opset: int = 21, prefix: str = "v", by_reference: bool = False) -> None:
        """`by_reference` takes the answers from ONNX's own evaluator, which covers more."""
        self.opset, self.prefix, self.by_reference = opset, prefix, by_reference
        self.random = np.random.default_rng(opset)
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []
        self.functions: list[onnx.FunctionProto] = []
        self.inputs: dict[str, np.ndarray] = {}
        self.outputs: list[str] = []

    def normal(self, *shape: int) -> np.ndarray:
        return self.random.normal(size=shape).astype(np.float32)

    def input(self, name: str, value: np.ndarray) -> str:
        self.inputs[name] = value
        return name

    def operand(self, value: Any) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray):
            array = array.astype(np.float32)
        name = f"{self.prefix}c{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(array, name))
        return name

    def __getattr__(self, op: str) -> Any:
        def add(*operands: Any, outputs: int = 1, **attributes: Any) -> Any:
            names = [f"{op}_{self.prefix}{len(self.nodes)}_{i}" for i in range(outputs)]
            inputs = [self.operand(value) for value in operands]
            self.nodes.append(helper.make_node(op, inputs, names, **attributes))
            return names[0] if outputs == 1 else names

        return add

    def check(self, *names: str) -> None:
        """Makes outputs of these."""
        self.outputs += names

    def proto(self, inputs: Sequence[onnx.ValueInfoProto] = ()) -> onnx.GraphProto:
        outputs = [onnx.ValueInfoProto(name=name) for name in self.outputs]
        return helper.make_graph(self.nodes, self.prefix, inputs, outputs, self.initializers)

    def write(self, out: Path) -> None:
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in self.inputs.items()
        ]
        model = helper.make_model(
            self.proto(inputs),
            opset_imports=[helper.make_opsetid("", self.opset), helper.make_opsetid("local", 1)],
            functions=self.functions,
            ir_version=10,
        )
        if self.by_reference:
            session = onnx.reference.ReferenceEvaluator(model)
        else:
            options = onnxruntime.SessionOptions()
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        answers = [np.array(x, order="C") for x in session.run(self.outputs, self.inputs)]
        out.mkdir(parents=True, exist_ok=True)
        onnx.save(model, out / "model.onnx")
        save_file(self.inputs, out / "inputs.safetensors")
        save_file(dict(zip(self.outputs, answers, strict=True)), out / "expected.safetensors")
