#include "eval/inputs/samples.hpp"

#include <algorithm>

#include "eval/inputs/input_search.hpp"
#include "eval/inputs/numpy_files.hpp"
#include "eval/tensors.hpp"
#include "eval/trouble.hpp"
#include "support/text.hpp"

namespace tomnn::check {
namespace {

// File managers leave hidden files, some of which end as the ones beside them.
bool isSampleName(const std::string& name) {
  return !name.starts_with('.') && (name.ends_with(".npy") || name.ends_with(".npz"));
}

}  // namespace

Samples::Samples(FileSystem& files, const std::vector<std::string>& paths, const Program& source, int64_t seed)
    : files_(files), source_(source), seed_(seed) {
  for (const std::string& path : paths) {
    std::optional<std::vector<std::string>> names = files.list(path);
    if (!names) {
      paths_.push_back(path);
      continue;
    }
    std::erase_if(*names, [](const std::string& name) { return !isSampleName(name); });
    if (names->empty()) fail(Code::EmptyFile, cat("the folder '", path, "' has no .npy or .npz file"));
    std::ranges::sort(*names);
    for (const std::string& name : *names) paths_.push_back(cat(path, path.ends_with('/') ? "" : "/", name));
  }
}

Constants Samples::read(size_t index) const {
  const Graph& graph = source_.graph();
  Constants given = readNumpyInputs(files_, areMadeUp() ? paths_ : std::vector{paths_[index]}, graph);
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i] && hasNans(given[i]))
      fail(Code::InvalidOption, cat("'", paths_[index], "' has NaN for the input '", graph.inputs[i].name, "'"));
  }
  if (std::ranges::count(given, nullptr) == 0) return given;
  const std::optional<InputPlans> plans = workingPlans(source_, given, seed_);
  if (!plans) throw SourceFailure({{Code::InvalidGraph, "the model takes none of the made-up inputs"}});
  return drawInputs(std::move(given), *plans, graph, seed_);
}

}  // namespace tomnn::check
