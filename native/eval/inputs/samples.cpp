#include "eval/inputs/samples.hpp"

#include <algorithm>

#include "eval/inputs/input_search.hpp"
#include "eval/inputs/numpy_files.hpp"
#include "eval/inputs/picture_sample.hpp"
#include "eval/tensors.hpp"
#include "eval/trouble.hpp"
#include "support/text.hpp"

namespace tomnn::check {
namespace {

// File managers leave hidden files, some of which end as the ones beside them.
bool isSampleName(const std::string& name) {
  return !name.starts_with('.') && (name.ends_with(".npy") || name.ends_with(".npz") || isPictureName(name));
}

// Some models are there to replace them.
bool absorbsNans(const Program& source, const Constants& inputs) {
  RunState state;
  bool absorbs = false;
  troubleIn([&] { absorbs = std::ranges::none_of(Run(source, inputs, state).results(), hasNans); });
  return absorbs;
}

}  // namespace

Samples::Samples(FileSystem& files, const Options& options, const Program& source, bool isLenient)
    : files_(files), source_(source), options_(options), isLenient_(isLenient) {
  for (const std::string& path : options.samples) {
    std::optional<std::vector<std::string>> names = files.list(path);
    if (!names) {
      paths_.push_back(path);
      continue;
    }
    std::erase_if(*names, [](const std::string& name) { return !isSampleName(name); });
    if (names->empty()) fail(Code::EmptyFile, cat("the folder '", path, "' has no .npy or .npz file, and no picture"));
    std::ranges::sort(*names);
    for (const std::string& name : *names) paths_.push_back(cat(path, path.ends_with('/') ? "" : "/", name));
  }
}

bool Samples::hasPictures() const { return std::ranges::any_of(paths_, isPictureName); }

Constants Samples::read(size_t index) const {
  const Graph& graph = source_.graph();
  Constants given = areMadeUp()                    ? Constants(graph.inputs.size())
                    : isPictureName(paths_[index]) ? readPictureSample(files_, paths_[index], graph, options_)
                                                   : readNumpyInputs(files_, {paths_[index]}, graph);
  const auto spoilt = std::ranges::find_if(given, [](const ConstantPtr& input) { return input && hasNans(input); });
  const bool isWhole = std::ranges::count(given, nullptr) == 0;
  if (spoilt != given.end() && !(isLenient_ && isWhole && absorbsNans(source_, given))) {
    fail(Code::InvalidOption,
         cat("'", paths_[index], "' has NaN for the input '", graph.inputs[spoilt - given.begin()].name, "'"));
  }
  if (isWhole) return given;
  if (!isLenient_) {
    const auto missing = std::ranges::find(given, nullptr) - given.begin();
    fail(Code::InvalidOption, cat("'", paths_[index], "' has nothing for the input '", graph.inputs[missing].name, "'"),
         "Save each sample as one .npz file, with an array of each input's name.");
  }
  const std::optional<InputPlans> plans = workingPlans(source_, given, options_.checkSeed);
  if (!plans) throw SourceFailure({{Code::InvalidGraph, "the model takes none of the made-up inputs"}});
  return drawInputs(std::move(given), *plans, graph, options_.checkSeed);
}

}  // namespace tomnn::check
