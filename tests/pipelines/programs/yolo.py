"""Ultralytics' side of its MNN export, without the call of MNNConvert.

export NAME: writes NAME.onnx with random weights, and beside it the text for --bizCode and PyTorch's answers.
predict FILE...: loads each .mnn file as Ultralytics does, and writes what it read and computed beside it.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from ultralytics import YOLO
from ultralytics.engine.exporter import Exporter
from ultralytics.nn.autobackend import AutoBackend

SIZE = 160


def pictures(count):
    coarse = torch.rand(count, 3, SIZE // 8, SIZE // 8, generator=torch.Generator().manual_seed(count))
    return torch.nn.functional.interpolate(coarse, SIZE, mode="bilinear")


def export(name):
    torch.manual_seed(0)
    network = YOLO(f"{name}.yaml").model
    network.names = {i: f'class "{i}" \\ é 猫' for i in network.names}
    # With their first statistics the layers fade, and the answers would not depend on the picture.
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            torch.nn.init.constant_(layer.weight, 0.3)
            torch.nn.init.normal_(layer.bias, 0.5, 0.2)
    with torch.no_grad():
        network.train()(pictures(8))
        expected, other = (network.eval()(batch)[0].numpy() for batch in (pictures(1), 1 - pictures(1)))
    exporter = Exporter(overrides={"format": "onnx", "imgsz": SIZE, "batch": 1, "device": "cpu", "model": name})
    exporter(model=network)
    Path("label.json").write_text(json.dumps(exporter.metadata))
    np.savez("answers.npz", expected=expected, other=other)


def predict(*files):
    for file in files:
        backend = AutoBackend(file, device=torch.device("cpu"))
        np.savez(f"{file}.npz", actual=backend(pictures(1)).numpy(), first_name=backend.names[0])


{"export": export, "predict": predict}[sys.argv[1]](*sys.argv[2:])
