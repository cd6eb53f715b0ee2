#include "export/code/templates.hpp"

namespace tomnn::code {

const Phrase kProgram{
    R"text("""$summary

    python $program [INPUT.npy ...] [--save PREFIX]

Takes the inputs in the order of INPUTS, and makes up those that are left out.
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
$model$conversions

def sample(dtype, shape):
    shape = [size if size >= 0 else 32 if axis else 1 for axis, size in enumerate(shape)]
    return np.random.default_rng(0).random(shape) if dtype is np.float32 else np.ones(shape)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", metavar="INPUT.npy")
    parser.add_argument("--save", metavar="PREFIX")
    call = parser.parse_args()
    if len(call.files) > len(INPUTS):
        parser.error(f"the model has {len(INPUTS)} inputs")
    inputs = [np.load(file) for file in call.files]
    inputs += [sample(dtype, shape) for _, dtype, shape, _ in INPUTS[len(inputs) :]]
    for index, (name, array) in enumerate(zip(OUTPUTS, Model().run(inputs))):
        print(ascii(name), array.dtype, list(array.shape), array.ravel()[:8])
        if call.save:
            np.save(f"{call.save}{index}.npy", array)


if __name__ == "__main__":
    main()
)text",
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
$conversions$model
#ifndef MODEL_WITHOUT_MAIN
size_t countOf(const std::vector<int>& shape) {
  size_t count = 1;
  for (int size : shape) count *= size;
  return count;
}

std::string npyType(halide_type_t type) {
  return type.code == halide_type_float ? "<f4" : type.bits == 32 ? "<i4" : type.code == halide_type_int ? "|i1" : "|u1";
}

Array readNpy(const std::string& path, const Port& port) {
  std::ifstream file(path, std::ios::binary);
  char start[10];  // The signature, the version and the header's length.
  std::string header;
  file.read(start, sizeof start);
  std::getline(file, header);
  const size_t shapeAt = header.find("'shape': (");
  if (shapeAt == header.npos || header.find(npyType(port.type)) == header.npos || header.find("True") != header.npos)
    fail(path + " is not a row-major .npy file of the type " + npyType(port.type));
  Array array{port.type, {}, std::string(std::istreambuf_iterator<char>(file), {})};
  for (char* at = &header[shapeAt + 10]; *at >= '0' && *at <= '9';) {
    array.shape.push_back(int(std::strtol(at, &at, 10)));
    while (*at == ',' || *at == ' ') ++at;
  }
  if (array.bytes.size() != countOf(array.shape) * port.type.bytes()) fail(path + " is not as long as its shape says");
  if (!port.shape.empty() && array.shape.size() != port.shape.size()) fail(path + " has not the rank of " + port.name);
  return array;
}

Array sample(const Port& port) {
  Array array{port.type, {}, {}};
  for (int size : port.shape) array.shape.push_back(size >= 0 ? size : array.shape.empty() ? 1 : 32);
  for (size_t left = countOf(array.shape); left > 0; --left) {
    const float real = std::rand() / float(RAND_MAX);
    const int one = 1;
    array.bytes.append(port.type.code == halide_type_float ? (const char*)&real : (const char*)&one, port.type.bytes());
  }
  return array;
}

std::string shapeText(const Array& array) {
  std::string text;
  for (int size : array.shape) text += std::to_string(size) + ",";
  return "(" + text + ")";
}

void writeNpy(const std::string& path, const Array& array) {
  std::string header =
      "{'descr': '" + npyType(array.type) + "', 'fortran_order': False, 'shape': " + shapeText(array) + "}";
  header.resize(245, ' ');
  std::ofstream file(path, std::ios::binary);
  file << std::string("\x93NUMPY\1\0\366\0", 10) << header << "\n" << array.bytes;
  if (!file.flush()) fail("cannot write " + path);
}

void print(const std::string& name, const Array& array) {
  const std::string type = npyType(array.type);
  std::cout << name << " " << type << " " << shapeText(array);
  for (size_t i = 0; i < countOf(array.shape) && i < 8; ++i) {
    const void* at = &array.bytes[i * array.type.bytes()];
    if (type == "<f4") std::cout << " " << *(const float*)at;
    else std::cout << " " << (type == "<i4" ? *(const int*)at : type == "|i1" ? *(const int8_t*)at : *(const uint8_t*)at);
  }
  std::cout << "\n";
}

int main(int count, char** arguments) {
  std::vector<Array> inputs;
  std::string prefix;
  for (int i = 1; i < count; ++i) {
    if (arguments[i] == std::string("--save") && i + 1 < count) prefix = arguments[++i];
    else if (inputs.size() < kInputs.size()) inputs.push_back(readNpy(arguments[i], kInputs[inputs.size()]));
    else fail("the model has " + std::to_string(kInputs.size()) + " inputs");
  }
  while (inputs.size() < kInputs.size()) inputs.push_back(sample(kInputs[inputs.size()]));
  const std::vector<Array> outputs = Model().run(inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    print(kOutputs[i], outputs[i]);
    if (!prefix.empty()) writeNpy(prefix + std::to_string(i) + ".npy", outputs[i]);
  }
}
#endif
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
