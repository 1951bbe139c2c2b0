"""evaluation.py LLAMA: the held-out loss is that of the whole file, however batches cut it."""

import json
import math
import subprocess
import sys
from pathlib import Path

import tensors

REGRESSION = """
!rows = tensor<Bxf32>
func.func @main(%given: tensor<1xf32> {kerf.input = "gain"}, %x: !rows {kerf.input = "x"},
                %mask: !rows {kerf.input = "mask"}, %w: tensor<f32> {kerf.param = "w"})
    -> (tensor<f32>, tensor<f32> {kerf.output = "mean"}, tensor<f32> {kerf.output = "largest"}) {
  %each = kerf.broadcast %w dims [] : (tensor<f32>) -> !rows
  %y = kerf.elementwise mul %x, %each : !rows
  %square = kerf.elementwise mul %y, %y : !rows
  %counted = kerf.elementwise mul %square, %mask : !rows
  %sum = kerf.reduce sum %counted dims [0] : (!rows) -> tensor<f32>
  %count = kerf.reduce sum %mask dims [0] : (!rows) -> tensor<f32>
  %one = kerf.splat 1.0 : tensor<f32>
  %guarded = kerf.elementwise max %count, %one : tensor<f32>
  %gain = kerf.reshape %given : (tensor<1xf32>) -> tensor<f32>
  %scaled = kerf.elementwise mul %sum, %gain : tensor<f32>
  %loss = kerf.elementwise div %scaled, %guarded : tensor<f32>
  %total = kerf.reduce sum %y dims [0] : (!rows) -> tensor<f32>
  %size = kerf.splat B.0 : tensor<f32>
  %mean = kerf.elementwise div %total, %size : tensor<f32>
  %largest = kerf.reduce max %y dims [0] : (!rows) -> tensor<f32>
  return %loss, %mean, %largest : tensor<f32>, tensor<f32>, tensor<f32>
}
"""


def train(model, options):
    command = ["kerf", "train", model, "--report", "report", "--metrics", "metrics", "--overwrite"]
    subprocess.run([*command, "--quiet", *options.split()], check=True)
    lines = [json.loads(line) for line in Path("metrics").read_text().splitlines()]
    return json.loads(Path("report").read_text()), lines


def check_own_loss():
    x, mask = [1.0, 2.0, 3.0, -4.0, 5.0, 6.0, 7.0], [1.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0]
    tensors.save(Path("start"), {"w": 2.0})
    loss = sum((2 * a) ** 2 * b for a, b in zip(x, mask, strict=True)) / sum(mask)
    for batch, mesh in ((1, ""), (2, ""), (4, "--mesh dp=3"), (4, "--microbatches 2"), (7, "")):
        Path("model.mlir").write_text(REGRESSION.replace("B", str(batch)))
        tensors.save(Path("batch"), {"x": [1.0] * batch, "mask": [1.0] * batch, "gain": [1.0]})
        gain = [1.0] * (7 if batch == 1 else 1)
        tensors.save(Path("held"), {"x": x, "mask": mask, "gain": gain})
        options = f"--data batch --eval-data held --weights start --steps 1 --lr 0 {mesh}"
        report, [line] = train("model.mlir", options)
        assert math.isclose(report["eval_losses"][0], loss, rel_tol=1e-5), (batch, report)
        assert math.isclose(line["eval_outputs"]["mean"], 2 * sum(x) / 7, rel_tol=1e-5), line
        # A maximum is no mean, so it is averaged over the whole batches.
        peaks = [2 * max(x[at : at + batch]) for at in range(0, 8 - batch, batch)]
        assert math.isclose(line["eval_outputs"]["largest"], sum(peaks) / len(peaks)), line


def check_decoder(llama):
    ids = [[(3 * row + 5 * at * at + row * at) % 17 for at in range(6)] for row in range(11)]
    labels = [[-100] * (row % 6) + ids[row][row % 6 :] for row in range(11)]
    tensors.save(Path("rows"), {"input_ids": ids[:8], "labels": labels[:8]})
    tensors.save(Path("held"), {"input_ids": ids, "labels": labels})
    steps = "--data rows --batch-size 4 --steps 4 --lr 0.01"
    plain, _ = train(llama, f"{steps} --save run")
    whole, _ = train(llama, "--data held --weights run --steps 1")
    for mesh in sys.argv[2:]:
        report, lines = train(llama, f"{steps} --eval-data held --eval-every 2 {mesh}")
        assert math.dist(report["losses"], plain["losses"]) < 1e-4, mesh
        assert [line.get("eval_loss") for line in lines][1::2] == report["eval_losses"]
        assert math.isclose(report["eval_losses"][1], whole["losses"][0], rel_tol=1e-4), mesh


if len(sys.argv) == 2:
    check_own_loss()
else:
    check_decoder(sys.argv[1])
