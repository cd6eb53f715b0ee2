"""Prints the tokens a second that MNN's engine decodes on one thread, as JSON on stderr: decoding.py FOLDER...

The folders take turns, token by token, and each one's median counts.
"""

import json
import statistics
import sys
import time

from MNN import llm

PROMPT = list(range(100, 132))
STEPS = 200


def main(folders: list[str]) -> None:
    engines = {folder: llm.create(f"{folder}/config.json") for folder in folders}
    for engine in engines.values():
        engine.set_config(json.dumps({"thread_num": 1}))
        engine.load()
        engine.generate_init()
        engine.forward(PROMPT)
    times: dict[str, list[float]] = {folder: [] for folder in folders}
    for token in range(STEPS):
        for folder, engine in engines.items():
            start = time.process_time()
            engine.forward([token])
            times[folder].append(time.process_time() - start)
    print(json.dumps({folder: 1 / statistics.median(taken) for folder, taken in times.items()}), file=sys.stderr)


main(sys.argv[1:])
