#include "import/common/boundary.hpp"

#include <algorithm>

#include "import/common/shape_text.hpp"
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
  fail(Code::InvalidOption, cat("--inputShape cannot read '", option, "'"),
       "Write it as name:1x3x?x224 or name:1,3,?,224, in quotes if it has spaces.");
}

[[noreturn]] void failForSeveralInputs(std::string_view first, std::string_view second) {
  fail(Code::InvalidOption,
       cat("--inputShape names no input, but the model has several, such as '", first, "' and '", second, "'"),
       cat("Put the name before the shape, as in ", first, ":1x3x?x224."));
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
    const bool hasName = colon != std::string_view::npos;
    const std::optional<Ints> sizes = parseShape(hasName ? option.substr(colon + 1) : option);
    if (!sizes || colon == 0 || trimmed(option).empty()) failShape(option);
    if (hasName) {
      shapes_[option.substr(0, colon)] = *sizes;
    } else if (inputs_.empty()) {
      shapes_.clear();  // The later of two shapes for one input counts.
      loneShape_ = sizes;
    } else if (inputs_.size() == 1) {
      shapes_[inputs_.front()] = *sizes;
    } else {
      failForSeveralInputs(inputs_[0], inputs_[1]);
    }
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

const Ints* Boundary::shapeFor(std::string_view input) const {
  if (const auto named = shapes_.find(input); named != shapes_.end()) return &named->second;
  return loneShape_ ? &*loneShape_ : nullptr;
}

Type Boundary::inputType(std::string_view input, const Type& declared) const {
  Type type = declared.withElement(declared.element);
  if (loneShape_) {
    if (loneInput_ && *loneInput_ != input) failForSeveralInputs(*loneInput_, input);
    loneInput_ = input;
  }
  if (const Ints* given = shapeFor(input)) {
    if (declared.hasRank() && declared.rank() != std::ssize(*given)) {
      fail(Code::InvalidOption,
           cat("--inputShape gives '", input, "' ", given->size(), " dimensions, but it is ", describe(declared)),
           setsShapeOf(input) ? "" : "If the shape is another input's, put that name and a colon before it.");
    }
    type.shape = toDims(*given);
  }
  if (!type.shape) return type;
  for (Dim& dim : *type.shape) {
    if (!dim.isStatic() || dim.value() < 0) dim = Dim::unknown();
  }
  const int64_t batch = options_.batch > 0 ? options_.batch : options_.saveStaticModel ? 1 : 0;
  if (batch > 0 && !type.shape->empty() && !type.shape->front().isStatic()) type.shape->front() = Dim(batch);
  return type;
}

void failUntypedInput(std::string_view name, std::string_view exampleShape) {
  fail(Code::NeedsShape, cat("the type of the input '", name, "' is not known"),
       cat("Give its shape with --inputShape ", name, ":", exampleShape, ", and it is taken to be float32."));
}

}  // namespace tomnn
