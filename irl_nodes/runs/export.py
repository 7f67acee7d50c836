"""A run's policy as ONNX, for programs that are not in Python."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from irl_nodes.runs.folder import Run
from irl_sim.observation import Observer
from irl_sim.state import STEP
from irl_sim.task import AXES

OPSET, IR_VERSION = 13, 7  # old enough for any ONNX Runtime in use


def write_onnx(run: Run, path: Path) -> None:
    """`observation` (N, inputs) to `action` (N, outputs), as `Policy.act`. Scaling is inside."""
    policy, layout = run.policy, run.policy.layout
    nodes: list[onnx.NodeProto] = []
    constants: list[TensorProto] = []

    def apply(operation: str, *inputs: str | np.ndarray, **attributes: int) -> str:
        names = []
        for value in inputs:
            if isinstance(value, np.ndarray):
                constants.append(
                    numpy_helper.from_array(value.astype(np.float32), f"c{len(constants)}")
                )
            names.append(value if isinstance(value, str) else constants[-1].name)
        nodes.append(helper.make_node(operation, names, [f"v{len(nodes)}"], **attributes))  # type: ignore[arg-type]
        return nodes[-1].output[0]

    values = "observation"
    for weight, bias in zip(policy.weights[:-1], policy.biases[:-1], strict=True):
        values = apply("Relu", apply("Gemm", values, weight, bias))

    def head(columns: slice) -> str:
        return apply("Gemm", values, policy.weights[-1][:, columns], policy.biases[-1][columns])

    scaled = apply(
        "Mul", apply("Tanh", head(slice(layout.continuous))), (layout.high - layout.low) / 2
    )
    parts = [apply("Add", scaled, (layout.high + layout.low) / 2)]
    if len(layout.choices):
        index = apply("ArgMax", head(slice(2 * layout.continuous, None)), axis=1, keepdims=1)
        parts.append(apply("Gather", layout.choices, index))
    nodes.append(helper.make_node("Concat", parts, ["action"], axis=1))
    ends = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N", size])
        for name, size in zip(("observation", "action"), policy.sizes, strict=True)
    ]
    model = helper.make_model(
        helper.make_graph(nodes, run.task.name, ends[:1], ends[1:], constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="irl_nodes",
    )
    observer, tool = Observer(run.task, run.robot), run.robot.tool
    axes = [axis for axis, free in zip(AXES, run.task.tool.free, strict=True) if free]
    described = {
        "observation": observer.labels,
        "columns": {key: [part.start, part.stop] for key, part in observer.columns.items()},
        "action": axes + ["gripper"] * bool(len(layout.choices)),
        "speed": tool.speed,
        "turn_speed": tool.turn_speed,
        "period": STEP,
    }
    helper.set_model_props(model, {key: json.dumps(value) for key, value in described.items()})
    onnx.checker.check_model(model)
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)
