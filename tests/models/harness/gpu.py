"""Runs a .mnn file on the OpenCL and Vulkan backends of the build in MNN_ROOT. The wheel has neither."""

import functools
import os
import pickle
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from .mnn_build import build_flags
from .runtime_process import ELEMENT_TYPES

_FOLDER = tempfile.TemporaryDirectory()


@dataclass(frozen=True)
class Gpu:
    name: str
    backend: str  # As --backend names it.
    forward_type: int
    mode: int
    in_halves: bool = False


# MNN's MNNForwardType and MNNGpuMode.
_OPENCL, _VULKAN = 3, 7
_UNTUNED, _BUFFERS, _IMAGES = 1, 1 << 6, 1 << 7
GPUS = [
    Gpu("opencl-buffers", "opencl", _OPENCL, _UNTUNED | _BUFFERS),
    Gpu("opencl-images", "opencl", _OPENCL, _UNTUNED | _IMAGES),
    Gpu("vulkan", "vulkan", _VULKAN, _UNTUNED),
]
VULKAN_IN_HALVES = Gpu("vulkan-fp16", "vulkan", _VULKAN, _UNTUNED, in_halves=True)


@functools.cache
def _library():
    path = Path(_FOLDER.name, "gpu_module.so")
    source = Path(__file__).with_name("gpu_module.cpp")
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, "-std=c++17", "-shared", "-fPIC", source, *build_flags(), "-o", path], check=True)
    return path


def _run(gpu, converted, feed_sets, watches):
    operand_sets = [
        [feeds[name].astype(ELEMENT_TYPES[declared.dtype][0]) for name, declared in converted.inputs.items()]
        for feeds in feed_sets
    ]
    # In a process of its own, which holds no other copy of MNN, and whose crash fails only this test.
    job = pickle.dumps((_library(), (gpu.forward_type, gpu.mode, gpu.in_halves), converted.path, operand_sets, watches))
    answer = Path("answer.pickle")
    done = subprocess.run([sys.executable, Path(__file__).with_name("gpu_process.py"), answer], input=job, timeout=600)
    assert done.returncode == 0, f"the runtime ended with status {done.returncode}"
    return pickle.loads(answer.read_bytes()) or pytest.skip(f"the MNN in MNN_ROOT finds no {gpu.name} device")


def run_on_gpu(gpu, converted, feed_sets):
    """As `run_module`, for outputs of 32 bits and inputs that are not packed."""
    runs, _ = _run(gpu, converted, feed_sets, watches=False)
    return [dict(zip(converted.net.outputName, results, strict=True)) for results in runs]


def ops_left_to_cpu(gpu, converted, feeds):
    """The types of the file's ops of which the CPU ran all or a part."""
    _, names = _run(gpu, converted, [feeds], watches=True)
    types = {op.name: op.type for op in converted.ops}
    # What the Module adds around a loop has no name.
    return {types[op] for name in names if (op := name.split("_raster_")[0])}
