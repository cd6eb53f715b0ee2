#include "eval/inputs/picture_sample.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "eval/inputs/image_input.hpp"
#include "eval/inputs/numpy_files.hpp"
#include "ops/constants/recipes.hpp"
#include "support/text.hpp"
#include "vfs/picture.hpp"

namespace tomnn::check {
namespace {

constexpr uint64_t kLargestPictureFile = uint64_t{256} << 20;

// Of [outer, size, inner], along the middle axis, with a triangle as wide as the step, so that shrinking leaves no
// pixel out. It rounds to bytes, as the image libraries do that models are trained with.
std::vector<uint8_t> stretched(std::vector<uint8_t> pixels, int64_t size, int64_t inner, int64_t target) {
  if (size == target) return pixels;
  const int64_t outer = std::ssize(pixels) / (size * inner);
  const double step = static_cast<double>(size) / static_cast<double>(target);
  const double reach = std::max(step, 1.0);
  Tensor bounded(Element::U8, {outer, target, inner});
  const std::span<uint8_t> result = bounded.elements<uint8_t>();
  std::vector<double> sums(static_cast<size_t>(inner));
  for (int64_t line = 0; line < outer * target; ++line) {
    const double centre = (static_cast<double>(line % target) + 0.5) * step;
    double total = 0;
    std::ranges::fill(sums, 0);
    const int64_t end = std::min(size, static_cast<int64_t>(centre + reach) + 1);
    for (auto at = static_cast<int64_t>(std::max(centre - reach, 0.0)); at < end; ++at) {
      const double weight = std::max(1 - std::abs(static_cast<double>(at) + 0.5 - centre) / reach, 0.0);
      const uint8_t* from = &pixels[(line / target * size + at) * inner];
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += weight * from[i];
      total += weight;
    }
    for (size_t i = 0; i < sums.size(); ++i)
      result[line * inner + i] = static_cast<uint8_t>(std::round(sums[i] / total));
  }
  return {result.begin(), result.end()};
}

Picture pictureIn(FileSystem& files, const std::string& path) {
  const std::shared_ptr<const File> file = files.open(path);
  if (file == nullptr) fail(Code::FileNotFound, cat("'", path, "' does not exist"));
  if (file->size() > kLargestPictureFile) fail(Code::LimitExceeded, cat("the picture '", path, "' has over 256 MiB"));
  const std::string bytes = file->text(0, file->size());
  Picture picture = decodePicture(std::as_bytes(std::span(bytes)));
  if (picture.pixels.empty()) {
    fail(Code::DamagedFile,
         cat("the picture '", path, "' cannot be read: ", picture.problem.empty() ? "it is empty" : picture.problem));
  }
  return picture;
}

}  // namespace

bool isPictureName(std::string_view path) {
  std::string ending(path.substr(std::min(path.rfind('.'), path.size())));
  for (char& letter : ending) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return isAmong(ending, {".png", ".jpg", ".jpeg"});
}

Constants readPictureSample(FileSystem& files, const std::string& path, const Graph& graph, const Options& options) {
  const ImageInput image(graph, options, cat("the picture '", path, "'"));
  const Type& type = graph.main().arguments()[image.index]->type;
  Picture picture = pictureIn(files, path);
  const auto sizeOr = [&](int64_t axis, int64_t own) {
    const Dim& size = type.dim(axis + (image.isChannelsLast ? 0 : 1));
    return size.isStatic() && size.value() > 0 ? size.value() : own;
  };
  const int64_t height = sizeOr(1, picture.height);
  const int64_t width = sizeOr(2, picture.width);
  const std::vector<uint8_t> pixels =
      stretched(stretched(std::move(picture.pixels), picture.width, 3, width), picture.height, 3 * width, height);
  auto numbers = std::make_shared<Tensor>(Element::F32, Ints{1, height, width, image.channels});
  float* out = numbers->elements<float>().data();
  for (size_t at = 0; at < pixels.size(); at += 3) {
    const int grey = (299 * pixels[at] + 587 * pixels[at + 1] + 114 * pixels[at + 2] + 500) / 1000;
    for (int64_t channel = 0; channel < image.channels; ++channel) {
      // A baked input orders the channels itself.
      const int64_t source = options.imageInput ? channel : image.sources[channel];
      const auto value = static_cast<float>(image.channels == 1 ? grey : pixels[at + source]);
      *out++ = isFloat(type.element) ? value * image.scales[channel] + image.shifts[channel] : value;
    }
  }
  ConstantPtr tensor = image.isChannelsLast ? numbers : recipe::transposed(numbers, {0, 3, 1, 2});
  Ints dims = tensor->dims();
  if (type.dim(0).isStatic()) dims[0] = type.dim(0).value();
  Constants inputs(graph.inputs.size());
  inputs[image.index] =
      fittedToInput(recipe::cast(recipe::broadcasted(tensor, dims), type.element), graph, image.index, path);
  return inputs;
}

}  // namespace tomnn::check
