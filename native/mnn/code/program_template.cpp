#include "mnn/code/templates.hpp"

namespace tomnn::code {

const Phrase kProgram{
    R"text("""$summary

    python $program [INPUT.npy | INPUTS.npz ...] [--save PREFIX]

An array goes to the input that has its name in the .npz, or the stem of its .npy. Others go in the order of INPUTS.
Inputs that are left out are made up.
Prints the outputs. With --save, also writes them to PREFIX0.npy, PREFIX1.npy and so on.
"""

import argparse
from pathlib import Path

import MNN
import MNN.expr as F
import numpy as np

HERE = Path(__file__).parent
# Name, type, shape (-1 is open) and layout.
INPUTS = [
$inputs]
OUTPUTS = [$outputs]
TYPES = {np.float32: F.float, np.int32: F.int, np.int8: F.int8, np.uint8: F.uint8}


def require_file(path, size=None):
    """MNN would go on without the file, or with a part of it, and compute garbage."""
    found = Path(path).stat().st_size
    if size is not None and found != size:
        raise OSError(f"{path} has {found} bytes, and should have {size}")
$preprocessing$model$conversions

$main)text",
    R"text(// $summary
//
//   c++ -std=c++11 $program -I MNN/include -L MNN/build -L MNN/build/express -lMNN_Express -lMNN -o run
//   ./run [INPUT.npy ...] [--save PREFIX]
//
// Run it in the model's folder. It takes the inputs in the order of kInputs, and makes up those that are left out.
// It prints the outputs. With --save, it also writes them to PREFIX0.npy, PREFIX1.npy and so on.
// Define MODEL_WITHOUT_MAIN to use the class Model in a program of your own.
#include <MNN/Interpreter.hpp>
#include <MNN/expr/ExecutorScope.hpp>
#include <MNN/expr/ExprCreator.hpp>
#include <MNN/expr/Module.hpp>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <tuple>

using namespace MNN;
using namespace MNN::Express;

struct Array {
  halide_type_t type;
  std::vector<int> shape;
  std::string bytes;  // Row-major.
};

struct Port {
  std::string name;
  halide_type_t type;
  std::vector<int> shape;  // -1 is open.
  Dimensionformat layout;
};

const std::vector<Port> kInputs = {
$inputs};
const std::vector<std::string> kOutputs = {$outputs};

[[noreturn]] inline void fail(const std::string& problem) {
  std::cerr << "error: " << problem << "\n";
  std::exit(1);
}

// MNN would go on without the file, or with a part of it, and compute garbage.
inline void requireFile(const std::string& path, long long size = -1) {
  const long long found = std::ifstream(path, std::ios::binary | std::ios::ate).tellg();
  if (found < 0) fail("cannot read " + path);
  if (size >= 0 && found != size)
    fail(path + " has " + std::to_string(found) + " bytes, and should have " + std::to_string(size));
}
$conversions$preprocessing$model
#ifndef MODEL_WITHOUT_MAIN
$main#endif
)text"};

const Phrase kConversions{
    R"text(

def to_variables(arrays):
    if len(arrays) != len(INPUTS):
        raise ValueError(f"the model has {len(INPUTS)} inputs")
    variables = []
    for array, (name, dtype, shape, layout) in zip(arrays, INPUTS):
        array = np.asarray(array, dtype)
        if shape and array.ndim != len(shape):
            raise ValueError(f"the input {name!r} has the shape {shape}, not {list(array.shape)}")
        plain = F.const(array.tobytes(), list(array.shape), F.NHWC if layout == F.NHWC else F.NCHW, TYPES[dtype])
        variables.append(F.convert(plain, layout))
    return variables


def to_arrays(variables):
    if len(variables) != len(OUTPUTS) or not all(variable.valid for variable in variables):
        raise RuntimeError("MNN could not run the model on these inputs")
    arrays = []
    for variable in variables:
        plain = F.convert(variable, F.NCHW) if variable.data_format == F.NC4HW4 else variable
        dtype = next(dtype for dtype in TYPES if TYPES[dtype] == plain.dtype)
        arrays.append(np.array(plain.read() if plain.size else [], dtype).reshape(plain.shape))
    return arrays
)text",
    R"text(
inline VARPS toVariables(const std::vector<Array>& arrays) {
  VARPS variables;
  for (const Port& port : kInputs) {
    const Array& array = arrays.at(variables.size());
    VARP plain = _Const(array.bytes.data(), array.shape, port.layout == NHWC ? NHWC : NCHW, array.type);
    variables.push_back(_Convert(plain, port.layout));
  }
  return variables;
}

inline std::vector<Array> toArrays(const VARPS& variables) {
  std::vector<Array> arrays;
  for (VARP variable : variables) {
    if (!variable.get() || !variable->getInfo()) break;
    if (variable->getInfo()->order == NC4HW4) variable = _Convert(variable, NCHW);
    const Variable::Info info = *variable->getInfo();
    const char* bytes = info.size > 0 ? variable->readMap<char>() : "";
    if (bytes) arrays.push_back({info.type, info.dim, std::string(bytes, info.size * info.type.bytes())});
  }
  if (arrays.size() != kOutputs.size()) fail("MNN could not run the model on these inputs");
  return arrays;
}
)text"};

}  // namespace tomnn::code
