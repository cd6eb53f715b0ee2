"""The process that gpu.py starts: takes a pickled job from its input, and pickles the answer into the named file."""

import ctypes
import os
import pickle
import sys
from pathlib import Path

import numpy as np


def _read(library, loaded, index):
    dims, is_float = (ctypes.c_int * 16)(), ctypes.c_bool()
    shape = dims[: library.describeResult(loaded, index, dims, ctypes.byref(is_float))]
    result = np.empty(shape, np.float32 if is_float else np.int32)
    if result.size:
        ctypes.memmove(result.ctypes.data, library.readResult(loaded, index), result.nbytes)
    return result


def _work(path, settings, model, operand_sets, watches):
    library = ctypes.CDLL(str(path))
    library.openBackend.restype = library.readResult.restype = ctypes.c_void_p
    library.load.restype, library.opsOnCpu.restype = ctypes.c_bool, ctypes.c_char_p
    loaded = ctypes.c_void_p(library.openBackend(*settings))
    if not loaded:
        return None
    assert library.load(loaded, bytes(model), watches), "the Module did not load"
    runs = []
    for operands in operand_sets:
        for array in operands:
            dims = (ctypes.c_int * array.ndim)(*array.shape)
            library.addOperand(loaded, array.tobytes(), ord(array.dtype.kind), array.itemsize, dims, array.ndim)
        runs.append([_read(library, loaded, index) for index in range(library.forward(loaded))])
    return runs, library.opsOnCpu(loaded).decode().splitlines()


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps(_work(*pickle.load(sys.stdin.buffer))))
    # Some drivers crash as they are unloaded.
    os._exit(0)
