"""Runs the runtime for `runtime.py`, in a fork for each job. It imports little, so that forking is quick."""

import contextlib
import functools
import os
import signal
import sys
import traceback
from multiprocessing.connection import Connection

import MNN
import numpy as np
from MNN import expr, nn

TIME_LIMIT_SECONDS = 120
ELEMENT_TYPES = {
    "DT_FLOAT": (np.float32, expr.float),
    "DT_INT32": (np.int32, expr.int),
    "DT_INT8": (np.int8, expr.int8),
    "DT_UINT8": (np.uint8, expr.uint8),
}


def _plain_variable(declared, values):
    numpy_type, mnn_type = ELEMENT_TYPES[declared.dtype]
    if values.dtype == np.int64:
        values = values.clip(np.iinfo(np.int32).min, np.iinfo(np.int32).max)
    layout = expr.NHWC if declared.dformat == "NHWC" else expr.NCHW
    return expr.const(values.astype(numpy_type).tobytes(), list(values.shape), layout, mnn_type)


def _array(variable):
    if variable.size:
        return np.array(variable.read()).reshape(variable.shape)
    return np.zeros(variable.shape, next(pair[0] for pair in ELEMENT_TYPES.values() if pair[1] == variable.dtype))


def module_outputs(
    path,
    inputs,
    outputs,
    feed_sets,
    may_be_packed=False,
    rearrange=False,
    low_precision=False,
    low_memory=False,
    refills=False,
):
    """With `refills`, each run writes its feeds into the variables of the first, as most apps do."""
    module = nn.load_module_from_file(
        path,
        [],
        [],
        rearrange=rearrange,
        precision_mode=expr.PrecisionMode.Low if low_precision else expr.PrecisionMode.Normal,
        memory_mode=expr.MemoryMode.Low if low_memory else expr.MemoryMode.Normal,
    )
    kept = {}

    def forward(feeds):
        variables = []
        for name, declared in inputs.items():
            variable = _plain_variable(declared, feeds[name])
            if refills:
                new = variable
                variable = kept.setdefault(name, expr.placeholder(new.shape, new.data_format, new.dtype))
                variable.write(np.array(new.read()))
            variables.append(expr.convert(variable, expr.NC4HW4) if declared.dformat == "NC4HW4" else variable)
        results = module.forward(variables)
        assert len(results) == len(outputs), f"the Module gave {len(results)} outputs for {outputs}"
        for name, result in zip(outputs, results, strict=True):
            is_packed = result.data_format == expr.NC4HW4
            assert may_be_packed or not is_packed, f"the output {name} is left packed"
            yield name, _array(expr.convert(result, expr.NCHW) if is_packed else result)

    return [dict(forward(feeds)) for feeds in feed_sets]


def _read_tensor(tensor, element_type):
    is_channels_last = tensor.getDimensionType() == MNN.Tensor_DimensionType_Tensorflow
    numpy_type, mnn_type = next(pair for pair in ELEMENT_TYPES.values() if pair[0] == element_type)
    shape = list(tensor.getShape())
    if 0 in shape:
        return np.zeros(shape, numpy_type)
    host = MNN.Tensor(
        tensor, MNN.Tensor_DimensionType_Tensorflow if is_channels_last else MNN.Tensor_DimensionType_Caffe
    )
    assert tensor.copyToHostTensor(host), "the Session has no data for an output"
    return _array(expr.const(host.getHost(), shape, expr.NCHW, mnn_type))


def _element_type(tensor):
    kinds = [
        (MNN.Halide_Type_Float, np.float32),
        (MNN.Halide_Type_Int, np.int32),
        (MNN.Halide_Type_Uint8, np.uint8),
    ]
    # The bindings have no name for int8.
    return next((numpy_type for kind, numpy_type in kinds if tensor.getDataType() is kind), np.int8)


def session_outputs(path, inputs, outputs, feed_sets, low_precision=False):
    def forward(interpreter, session, feeds):
        tensors = interpreter.getSessionInputAll(session)
        assert sorted(tensors) == sorted(inputs), f"the Session lists the inputs {list(tensors)}"
        for name, tensor in tensors.items():
            interpreter.resizeTensor(tensor, feeds[name].shape)
        interpreter.resizeSession(session)
        for name, tensor in tensors.items():
            if feeds[name].size:
                variable = _plain_variable(inputs[name], feeds[name])
                assert tensor.copyFrom(MNN.Tensor(variable)), f"the Session did not take the input {name}"
        status = interpreter.runSession(session)
        assert status == 0, f"the Session failed with error {status}"
        results = interpreter.getSessionOutputAll(session)
        assert sorted(results) == sorted(outputs), f"the Session lists the outputs {list(results)}"
        return {name: _read_tensor(results[name], _element_type(results[name])) for name in outputs}

    interpreter = MNN.Interpreter(path)
    session = interpreter.createSession({"numThread": 1, "precision": "low" if low_precision else "normal"})
    return [forward(interpreter, session, feeds) for feeds in feed_sets]


def load(path, with_session):
    nn.load_module_from_file(path, [], [])
    if with_session:
        MNN.Interpreter(path).createSession({"numThread": 1})


def answer(channel, work):
    """Sends the result and the error, of which one is None."""
    try:
        channel.send((work(), None))
    except Exception:
        channel.send((None, traceback.format_exc()))


def _serve(channel):
    while True:
        folder, name, arguments, settings = channel.recv()
        if (child := os.fork()) == 0:
            signal.alarm(TIME_LIMIT_SECONDS)
            os.chdir(folder)
            answer(channel, functools.partial(globals()[name], *arguments, **settings))
            os._exit(0)
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            died = "the runtime hangs" if status == -signal.SIGALRM else f"the runtime died with status {status}"
            channel.send((None, died))


if __name__ == "__main__":
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        _serve(Connection(int(sys.argv[1])))
