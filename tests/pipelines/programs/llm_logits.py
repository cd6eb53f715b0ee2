"""Runs an exported model on MNN's own language engine: FOLDER ANSWERS. The prompt's last tokens go in one by one."""

import json
import sys
from pathlib import Path

import numpy as np
from MNN import llm

STEPS = 3

folder, answers = sys.argv[1:]
tokens = np.load(answers)["tokens"].tolist()
settings = json.loads(Path(folder, "config.json").read_text()) | {"precision": "high", "memory": "normal"}
Path(folder, "exact.json").write_text(json.dumps(settings | {"thread_num": 1}))
engine = llm.create(f"{folder}/exact.json")
engine.load()
engine.generate_init()
calls = [tokens[:-STEPS], *([token] for token in tokens[-STEPS:])]
np.save(f"{folder}/logits.npy", [np.array(engine.forward(call).read()).ravel() for call in calls])
