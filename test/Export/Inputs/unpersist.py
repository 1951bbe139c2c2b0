"""unpersist.py MODEL BUFFER OUTPUT: copies a .pt2 as if that buffer had persistent=False."""

import json
import sys
import zipfile

WEIGHTS, CONSTANTS = "model/data/weights/", "model/data/constants/"

model, name, output = sys.argv[1:]
with zipfile.ZipFile(model) as archive:
    files = {path: archive.read(path) for path in archive.namelist()}
weights = json.loads(files[WEIGHTS + "model_weights_config.json"])
entry = weights["config"].pop(name)
files[CONSTANTS + "tensor_0"] = files.pop(WEIGHTS + entry["path_name"])
constants = {"config": {name: entry | {"path_name": "tensor_0"}}}
files[WEIGHTS + "model_weights_config.json"] = json.dumps(weights)
files[CONSTANTS + "model_constants_config.json"] = json.dumps(constants)
with zipfile.ZipFile(output, "w") as archive:
    for path, contents in files.items():
        archive.writestr(path, contents)
