#include "import/boundary.hpp"

#include <algorithm>
#include <charconv>

#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

std::vector<std::string_view> withoutRepeats(const std::vector<std::string>& names) {
  std::vector<std::string_view> unique;
  for (const std::string& name : names) {
    if (std::ranges::find(unique, name) == unique.end()) unique.emplace_back(name);
  }
  return unique;
}

[[noreturn]] void failShape(std::string_view option) {
  fail(Code::InvalidOption, cat("--inputShape cannot read '", option, "'"), "Write it as name:1x3x?x224.");
}

// No sizes are a scalar's.
Ints parseSizes(std::string_view text, std::string_view option) {
  Ints sizes;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    const size_t end = std::min(text.find_first_of("xX", start), text.size());
    const std::string_view part = text.substr(start, end - start);
    int32_t size = -1;
    if (part != "?") {
      const auto [stop, error] = std::from_chars(part.data(), part.data() + part.size(), size);
      if (error != std::errc() || stop != part.data() + part.size() || size < -1) failShape(option);
    }
    sizes.push_back(size);
    start = end + 1;
  }
  if (sizes.size() > limits::kRank) failShape(option);
  return sizes;
}

void checkName(std::string_view option, std::string_view name, std::string_view kind,
               const std::vector<std::string>& candidates) {
  if (std::ranges::find(candidates, name) != candidates.end()) return;
  fail(Code::InvalidOption, cat(option, ": the model has no ", kind, " '", name, "'"),
       suggestNearest(name, candidates));
}

}  // namespace

Boundary::Boundary(const Options& options)
    : options_(options), inputs_(withoutRepeats(options.inputs)), outputs_(withoutRepeats(options.outputs)) {
  for (const std::string_view option : options.inputShape) {
    const size_t colon = option.rfind(':');
    if (colon == std::string_view::npos || colon == 0) failShape(option);
    shapes_[option.substr(0, colon)] = parseSizes(option.substr(colon + 1), option);
  }
}

void Boundary::checkNames(std::vector<std::string> inputs,
                          const std::function<std::vector<std::string>()>& tensors) const {
  if (cuts()) {
    const std::vector<std::string> all = tensors();
    for (const std::string_view name : inputs_) checkName("--inputs", name, "tensor", all);
    for (const std::string_view name : outputs_) checkName("--outputs", name, "tensor", all);
  }
  inputs.insert(inputs.end(), inputs_.begin(), inputs_.end());
  for (const auto& [name, sizes] : shapes_) checkName("--inputShape", name, "input", inputs);
}

Type Boundary::inputType(std::string_view input, const Type& declared) const {
  Type type = declared.withElement(declared.element);
  if (const auto given = shapes_.find(input); given != shapes_.end()) {
    if (declared.hasRank() && declared.rank() != std::ssize(given->second)) {
      fail(Code::InvalidOption, cat("--inputShape gives '", input, "' ", given->second.size(),
                                    " dimensions, but it is ", describe(declared)));
    }
    type.shape = toDims(given->second);
  }
  if (!type.shape) return type;
  for (Dim& dim : *type.shape) {
    if (!dim.isStatic() || dim.value() < 0) dim = Dim::unknown();
  }
  const int64_t batch = options_.batch > 0 ? options_.batch : options_.saveStaticModel ? 1 : 0;
  if (batch > 0 && !type.shape->empty() && !type.shape->front().isStatic()) type.shape->front() = Dim(batch);
  return type;
}

void suggestCut(std::vector<Diagnostic>& blockers, std::span<const std::string> tensors) {
  constexpr size_t kLongestUsefulCut = 32;
  if (tensors.empty() || tensors.size() > kLongestUsefulCut) return;
  const std::string advice = cat("To convert what comes before it, pass --outputs ", join(tensors, ","));
  for (Diagnostic& blocker : blockers) {
    if (!blocker.op.empty()) blocker.hint = blocker.hint.empty() ? advice : cat(blocker.hint, " ", advice);
  }
}

}  // namespace tomnn
