#include <array>

#include "mnn/code/templates.hpp"

namespace tomnn::code {

const Phrase kPreprocessing{
    R"text(

# What the source's data layers do. The index in INPUTS, the side of the central crop (0 for none), the file of a mean
# image with its shape, the mean of each channel, and the scale.
PREPROCESSING = [
$steps]


def preprocess(arrays):
    """(centre - mean) * scale, of images [N, C, H, W]."""
    arrays = list(arrays)
    for index, crop, mean_file, mean_shape, mean, scale in PREPROCESSING:
        if index >= len(arrays) or arrays[index] is None:
            continue
        name, images = INPUTS[index][0], np.asarray(arrays[index], np.float32)
        if images.ndim != 4 or min(images.shape[2:]) < crop or len(mean) not in (0, 1, images.shape[1]):
            raise ValueError(f"the input {name!r} cannot be preprocessed at the shape {list(images.shape)}")
        if crop:
            top, left = ((size - crop) // 2 for size in images.shape[2:])
            images = images[:, :, top : top + crop, left : left + crop]
        if mean_file and not mean_shape:
            raise OSError(f"{mean_file!r} could not be used at conversion, so {name!r} must come preprocessed")
        if mean_file:
            if list(images.shape[1:]) != mean_shape:
                raise ValueError(f"the input {name!r} has not the shape of its mean image, {mean_shape}")
            require_file(HERE / mean_file, 4 * int(np.prod(mean_shape)))
            images = images - np.fromfile(HERE / mean_file, "<f4").reshape(mean_shape)
        arrays[index] = (images - np.float32(mean or [0]).reshape(-1, 1, 1)) * np.float32(scale)
    return arrays
)text",
    R"text(
// What the source's data layers do.
struct Preprocessing {
  size_t input;          // In kInputs.
  int crop;              // The side of the square in the centre; 0 for the whole image.
  std::string meanFile;  // An image of floats.
  std::vector<int> meanShape;
  std::vector<float> mean;  // For each channel, or one for all.
  float scale;
};
const std::vector<Preprocessing> kPreprocessing = {
$steps};

// (centre - mean) * scale, of images [N, C, H, W].
inline std::vector<Array> preprocess(std::vector<Array> inputs) {
  for (const Preprocessing& steps : kPreprocessing) {
    if (steps.input >= inputs.size()) continue;
    const std::string& name = kInputs[steps.input].name;
    const std::vector<int> given = inputs[steps.input].shape;
    if (given.size() != 4 || given[2] < steps.crop || given[3] < steps.crop ||
        (steps.mean.size() > 1 && int(steps.mean.size()) != given[1]))
      fail("the input " + name + " cannot be preprocessed at this shape");
    const int channels = given[1];
    const int height = steps.crop ? steps.crop : given[2], width = steps.crop ? steps.crop : given[3];
    std::vector<float> meanImage(size_t(channels) * height * width);
    if (!steps.meanFile.empty()) {
      if (steps.meanShape.empty())
        fail(steps.meanFile + " could not be used at conversion, so " + name + " must come preprocessed");
      if (steps.meanShape != std::vector<int>{channels, height, width})
        fail("the input " + name + " has not the shape of its mean image");
      requireFile(steps.meanFile, 4 * meanImage.size());
      std::ifstream(steps.meanFile, std::ios::binary).read((char*)meanImage.data(), 4 * meanImage.size());
    }
    const float* pixels = (const float*)inputs[steps.input].bytes.data();
    Array result{halide_type_of<float>(), {given[0], channels, height, width}, {}};
    for (size_t row = 0; row < size_t(given[0]) * channels * height; ++row) {
      const size_t plane = row / height, y = row % height + (given[2] - height) / 2;
      const float* from = pixels + (plane * given[2] + y) * given[3] + (given[3] - width) / 2;
      const float mean = steps.mean.empty() ? 0 : steps.mean[plane % steps.mean.size()];
      for (int x = 0; x < width; ++x) {
        const float value = (from[x] - meanImage[(row * width + x) % meanImage.size()] - mean) * steps.scale;
        result.bytes.append((const char*)&value, sizeof value);
      }
    }
    inputs[steps.input] = result;
  }
  return inputs;
}
)text"};

std::span<const Insertion> usesOfPreprocessing() {
  static constexpr auto kUses = std::to_array<Insertion>({
      // In Model.
      {"flag", {", preprocessed=False", ", bool preprocessed = false"}},
      {"prepare",
       {"        arrays = arrays if preprocessed else preprocess(arrays)\n",
        "    if (!preprocessed) return run(preprocess(inputs), true);\n"}},
      // In main, where made-up inputs are already what the network takes.
      {"declareOption", {"", "  bool preprocessed = false;\n"}},
      {"readOption",
       {"    parser.add_argument(\"--preprocessed\", action=\"store_true\", help=\"feed the files as they are\")\n",
        "    else if (arguments[i] == std::string(\"--preprocessed\")) preprocessed = true;\n"}},
      {"prepareGiven",
       {"    inputs = inputs if call.preprocessed else preprocess(inputs)\n",
        "  if (!preprocessed) inputs = preprocess(inputs);\n"}},
      {"prepared", {", preprocessed=True", ", true"}},
  });
  return kUses;
}

}  // namespace tomnn::code
