"""Writes torchvision's MobileNetV2 with random weights, fitted to the pictures in a .npy file: PICTURES TARGET."""

import sys

import numpy as np
import torch
import torchvision

pictures = torch.from_numpy(np.load(sys.argv[1]))
torch.manual_seed(0)
network = torchvision.models.mobilenet_v2(num_classes=100)
# The filters smooth, the mixing of channels loses no direction, and most units stay active.
for layer in network.modules():
    if isinstance(layer, torch.nn.Conv2d):
        if layer.kernel_size == (1, 1):
            torch.nn.init.orthogonal_(layer.weight)
        elif layer.groups > 1:
            torch.nn.init.uniform_(layer.weight, 0, 1)
    if isinstance(layer, torch.nn.BatchNorm2d):
        layer.momentum = 1.0
        torch.nn.init.normal_(layer.bias, 1.5, 0.2)
with torch.no_grad():
    network.train()(pictures)
torch.onnx.export(network.eval(), pictures[:1], sys.argv[2], input_names=["x"], output_names=["y"], dynamo=False)
