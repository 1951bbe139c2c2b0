"""torch_images.py FOLDER STEPS SMALL: times image models in f32 on one thread, and exports each.

Case N goes to FOLDER/images-N. The last line of the output is the report.
"""

# mypy: disable-error-code="import-not-found"

import json
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

os.environ |= {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}

import torch  # noqa: E402
import transformers  # noqa: E402
from safetensors.torch import save_file  # noqa: E402

FOLDER, STEPS, IS_SMALL = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "1"
RESNET_18 = {"layer_type": "basic", "depths": [2, 2, 2, 2], "hidden_sizes": [64, 128, 256, 512]}
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "ResNet-18": ("ResNet", RESNET_18),
    "ConvNeXt, four blocks": ("ConvNext", {"depths": [1, 1, 1, 1]}),
    "MobileNet v2": ("MobileNetV2", {"classifier_dropout_prob": 0.0}),
}


def measure(name: str, trains: bool, folder: Path) -> dict[str, Any]:
    kind = getattr(transformers, MODELS[name][0] + "ForImageClassification")
    model = kind(kind.config_class(num_labels=100, **MODELS[name][1])).eval()
    batch, side = (2, 32) if IS_SMALL else (8, 64) if trains else (2, 224)
    images, labels = torch.randn(batch, 3, side, side), torch.randint(100, [batch])
    folder.mkdir()
    exported = torch.export.export(model, (), {"pixel_values": images})
    torch.export.save(exported, folder / "model.pt2")
    save_file({"pixel_values": images, "labels": labels}, folder / "inputs.safetensors")

    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    seconds = []
    for _ in range(STEPS):
        start = time.perf_counter()
        with torch.inference_mode(not trains):
            logits = model(images).logits
        if trains:
            torch.nn.functional.cross_entropy(logits, labels).backward()
            optimizer.step()
            optimizer.zero_grad()
        seconds.append(time.perf_counter() - start)
    title = f"{name}: {'step' if trains else 'forward'}, {batch} × {side}²"
    return {"name": title, "trains": trains, "seconds": statistics.median(seconds[1:])}


if __name__ == "__main__":
    torch.manual_seed(0)
    jobs = [(name, trains) for name in MODELS for trains in (False, True)]
    cases = [measure(*job, FOLDER / f"images-{index}") for index, job in enumerate(jobs)]
    versions = {"torch": torch.__version__, "transformers": transformers.__version__}
    print(json.dumps({"versions": versions, "cases": cases}), flush=True)
