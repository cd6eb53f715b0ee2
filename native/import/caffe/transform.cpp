#include "import/caffe/transform.hpp"

#include <algorithm>

#include "import/caffe/weights.hpp"
#include "ops/folding_budget.hpp"
#include "ops/inference.hpp"
#include "support/text.hpp"

namespace tomnn::caffe {
namespace {

constexpr int64_t kLargestMeanImage = int64_t{1} << 24;

// Of a layer whose images have these sizes. A mirror is left out, since it flips at random.
Preprocessing settingsOf(const NetLayer& layer, const Type& type) {
  ReadFields read;
  const Params params(layer.message, read);
  const Params transform = params.child("transform_param");
  Preprocessing found{.mean = transform.reals("mean_value"),
                      .meanFile = std::string(holderOf(params, "mean_file").text("mean_file")),
                      .scale = holderOf(params, "scale").real("scale", 1)};
  const auto leave = [&](std::string_view name) {
    if (std::ranges::count(found.otherSettings, name) == 0) found.otherSettings.emplace_back(name);
  };
  if (const int64_t crop = holderOf(params, "crop_size").integer("crop_size", 0); crop > 0) {
    // WindowData warps its windows to that size. Where the input has another size, it is not what the crop gives.
    const bool fits = compatible(type, {Element::F32, Dims{Dim::unknown(), Dim::unknown(), crop, crop}});
    found.cropSize = fits && layer.type != "WindowData" ? crop : 0;
    if (found.cropSize == 0) leave("crop_size");
  }
  for (const char* size : {"new_height", "new_width"}) {
    if (params.child("image_data_param").integer(size, 0) > 0) leave(size);
  }
  if (!transform.isPresent()) return found;
  for (const TextField& field : params.one("transform_param")->message()) {
    if (!isAmong(field.name, {"mean_value", "mean_file", "scale", "crop_size", "mirror"})) leave(field.name);
  }
  return found;
}

// The path is from the folder that Caffe was run in, so the file is also looked for beside the model.
std::shared_ptr<const File> openMeanFile(const std::string& path, ModelFiles& files) {
  for (const std::string& place : {path, path.substr(path.find_last_of("/\\") + 1)}) {
    try {
      return files.companion(place);
    } catch (const Failure& failure) {
      const Code code = failure.diagnostics.front().code;
      if (code != Code::MissingExternalData && code != Code::UnsafePath) throw;
    }
  }
  fail(Code::MissingExternalData, "it is not beside the model");
}

void readMeanImage(Preprocessing& into, const Type& input, ModelFiles& files) {
  const ConstantPtr blob = readBlobFile(openMeanFile(into.meanFile, files));
  Ints dims = blob->dims();
  if (dims.size() == 4 && dims[0] == 1) dims.erase(dims.begin());
  require(dims.size() == 3 && blob->count() > 0 && blob->count() <= kLargestMeanImage, "it holds ", blob->dims(),
          ", which is not one image");
  const int64_t crop = into.cropSize;
  const Ints shape{dims[0], crop > 0 ? crop : dims[1], crop > 0 ? crop : dims[2]};
  require(shape[1] <= dims[1] && shape[2] <= dims[2] &&
              compatible(input, {Element::F32, Dims{Dim::unknown(), shape[0], shape[1], shape[2]}}),
          "its image of ", dims, " does not fit the input");
  // Many layers may name one large file.
  FoldingBudget::spend(8 * blob->count());
  const Floats whole = toFloats(*blob);
  for (int64_t channel = 0; channel < shape[0]; ++channel) {
    for (int64_t y = 0; y < shape[1]; ++y) {
      const int64_t row = channel * dims[1] + (dims[1] - shape[1]) / 2 + y;
      const float* start = whole.data() + row * dims[2] + (dims[2] - shape[2]) / 2;
      into.meanImage.insert(into.meanImage.end(), start, start + shape[2]);
    }
  }
  into.meanImageShape = shape;
}

std::string stepsOf(const Preprocessing& settings) {
  std::vector<std::string> steps;
  if (settings.cropSize > 0) steps.push_back(cat("take the central ", settings.cropSize, "x", settings.cropSize));
  if (!settings.meanFile.empty()) steps.push_back(cat("subtract the image in '", settings.meanFile, "'"));
  std::vector<std::string> means;
  for (const float mean : settings.mean) means.push_back(cat(mean));
  if (!means.empty()) steps.push_back(cat("subtract ", means.size() > 1 ? cat("[", join(means, ", "), "]") : means[0]));
  if (settings.scale != 1) steps.push_back(cat("multiply by ", settings.scale));
  return join(steps, ", then ");
}

}  // namespace

Params holderOf(const Params& layer, std::string_view setting) {
  for (const char* name : {"data_param", "image_data_param", "window_data_param"}) {
    if (const Params own = layer.child(name); own.has(setting)) return own;
  }
  return layer.child("transform_param");
}

std::optional<Preprocessing> preprocessingOf(const NetLayer& layer, const Type& type, ModelFiles& files, Graph& graph) {
  const auto remark = [&](Severity severity, std::string message, std::string hint) {
    graph.remark({Code::Preprocessing, std::move(message), std::move(hint), std::string(layer.name),
                  std::string(layer.type), severity});
  };
  Preprocessing settings = settingsOf(layer, type);
  const std::string_view input = layer.tops.front();
  if (isAmong(layer.type, {"Input", "DummyData", "HDF5Data"})) {
    if (!settings.changesValues()) return std::nullopt;
    remark(Severity::Note,
           cat("Caffe ignores transform_param on this type of layer, and so do the converted model and its driver. "
               "For '",
               input, "' it says: ", stepsOf(settings), "."),
           "If the network was trained that way, do it before you feed the model.");
    return std::nullopt;
  }
  if (settings.changesValues()) {
    remark(Severity::Note, cat("Before you feed '", input, "', do what its data layer does: ", stepsOf(settings), "."),
           "The programs of --driver and --emit do so. Caffe reads an image file as BGR, from 0 to 255.");
  }
  if (!settings.otherSettings.empty()) {
    remark(Severity::Warning,
           cat("The data layer of '", input, "' also sets ", join(settings.otherSettings, ", "),
               ", which neither the converted model nor its driver applies."),
           "Apply that to the images first.");
  }
  try {
    if (!settings.meanFile.empty()) readMeanImage(settings, type, files);
  } catch (const Failure& failure) {
    const Diagnostic& trouble = failure.diagnostics.front();
    if (trouble.code == Code::ReadFailed) throw;
    remark(Severity::Warning, cat("The mean file '", settings.meanFile, "' cannot be used: ", trouble.message, "."),
           "Put it beside the model and convert again, or the driver takes only inputs that are already preprocessed.");
  }
  if (!settings.changesValues() && settings.otherSettings.empty()) return std::nullopt;
  return settings;
}

}  // namespace tomnn::caffe
