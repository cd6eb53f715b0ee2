#include "mnn/code/templates.hpp"

namespace tomnn::code {

const Phrase kMain{
    R"text(# How each of INPUTS is made up: its shape, and its values or their kind and range.
SAMPLES = [
$samples]


def make_up(index):
    shape, kind, numbers = SAMPLES[index]
    if kind == "values":
        return np.reshape(numbers, shape)
    if kind == "mask":
        return np.broadcast_to(np.arange(shape[-1]) < shape[-1] - shape[-1] // 4, shape)
    random, (low, high) = np.random.default_rng(index), numbers
    return random.uniform(low, high, shape) if kind == "reals" else random.integers(low, high + 1, shape)


def read_arrays(path):
    """Each with its name, and with whether it may go to an input of another name."""
    loaded = np.load(path)
    if isinstance(loaded, np.ndarray):
        return [(Path(path).stem if path.endswith(".npy") else Path(path).name, loaded, True)]
    if not loaded.files:
        raise ValueError(f"{path} holds no array")
    numbered = [f"arr_{index}" for index in range(len(loaded.files))]
    names = numbered if set(numbered) == set(loaded.files) else loaded.files
    return [(name, loaded[name], len(names) == 1 or name.startswith("arr_")) for name in names]


def read_inputs(paths):
    """One array for each of INPUTS, or None where the files have none."""
    names = [name for name, *_ in INPUTS]
    inputs = [None] * len(names)
    arrays = [entry for path in paths for entry in read_arrays(path)]
    for name, array, goes_by_order in sorted(arrays, key=lambda entry: entry[0] not in names):
        free = [index for index, taken in enumerate(inputs) if taken is None]
        places = [names.index(name)] if name in names else free[:1] if goes_by_order else []
        if places and places[0] in free:
            inputs[places[0]] = array
        elif name in names or goes_by_order or free:  # An archive may hold the answers too.
            raise ValueError(f"there is no input left for {name!r}; the model's inputs are {names}")
    return inputs


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", metavar="INPUT.npy | INPUTS.npz")
    parser.add_argument("--save", metavar="PREFIX")
$readOption    call = parser.parse_args()
    inputs = read_inputs(call.files)
$prepareGiven    inputs = [make_up(index) if array is None else array for index, array in enumerate(inputs)]
    for index, (name, array) in enumerate(zip(OUTPUTS, Model().run(inputs$prepared))):
        print(ascii(name), array.dtype, list(array.shape), array.ravel()[:8])
        if call.save:
            np.save(f"{call.save}{index}.npy", array)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as problem:
        raise SystemExit(f"error: {problem}") from None
)text",
    R"text(size_t countOf(const std::vector<int>& shape) {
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

// How each of kInputs is made up.
struct Sample {
  std::vector<int> shape;
  std::string kind;
  std::vector<double> numbers;  // The values, or their range.
};
const std::vector<Sample> kSamples = {
$samples};

Array makeUp(size_t index) {
  const Sample& sample = kSamples[index];
  Array array{kInputs[index].type, sample.shape, {}};
  for (size_t i = 0; i < countOf(array.shape); ++i) {
    const size_t row = array.shape.empty() ? 1 : array.shape.back();
    const double share = std::rand() / (RAND_MAX + 1.0), low = sample.numbers.front(), high = sample.numbers.back();
    const double value = sample.kind == "values" ? sample.numbers[i]
                         : sample.kind == "mask" ? i % row < row - row / 4
                         : sample.kind == "reals" ? low + share * (high - low)
                                                  : low + std::floor(share * (high - low + 1));
    const float real = float(value);
    const int whole = int(value);
    const bool isReal = array.type.code == halide_type_float;
    array.bytes.append(isReal ? (const char*)&real : (const char*)&whole, array.type.bytes());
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
$declareOption  for (int i = 1; i < count; ++i) {
    if (arguments[i] == std::string("--save") && i + 1 < count) prefix = arguments[++i];
$readOption    else if (inputs.size() < kInputs.size()) inputs.push_back(readNpy(arguments[i], kInputs[inputs.size()]));
    else fail("the model has " + std::to_string(kInputs.size()) + " inputs");
  }
$prepareGiven  while (inputs.size() < kInputs.size()) inputs.push_back(makeUp(inputs.size()));
  const std::vector<Array> outputs = Model().run(inputs$prepared);
  for (size_t i = 0; i < outputs.size(); ++i) {
    print(kOutputs[i], outputs[i]);
    if (!prefix.empty()) writeNpy(prefix + std::to_string(i) + ".npy", outputs[i]);
  }
}
)text"};

}  // namespace tomnn::code
