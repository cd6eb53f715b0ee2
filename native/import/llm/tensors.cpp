#include "import/llm/tensors.hpp"

#include "ops/constants/recipes.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

constexpr size_t kMostFaultyTensors = 10;

}  // namespace

void Tensors::add(const std::string& name, StoredTensor tensor) {
  constexpr size_t kMostTensors = 200'000;
  if (byName_.contains(name)) fail(Code::DamagedFile, cat("the tensor '", tensor.nameInFile, "' is there twice"));
  if (byName_.size() == kMostTensors)
    fail(Code::LimitExceeded, cat("the model has more than ", kMostTensors, " tensors"));
  byName_.emplace(name, std::move(tensor));
}

StoredTensor* Tensors::find(const std::string& name) {
  const auto found = byName_.find(name);
  return found != byName_.end() ? &found->second : nullptr;
}

void Tensors::ignore(const std::string& name) {
  if (StoredTensor* tensor = find(name)) tensor->isTaken = true;
}

ConstantPtr Tensors::take(const std::string& name, const Ints& dims) {
  ignore(name);
  const StoredTensor* tensor = find(name);
  if (tensor == nullptr) {
    blockers_.push_back({Code::InvalidGraph, cat("the tensor '", nameInFile(name), "' is missing")});
  } else if (tensor->type == nullptr) {
    blockers_.push_back(
        {Code::UnsupportedType,
         cat("the tensor '", tensor->nameInFile, "' has the type ", tensor->typeName, ", which is not read"),
         "Convert the model's 16-bit release, or a GGUF such as Q8_0 or Q4_K_M."});
  } else if (tensor->dims != dims) {
    blockers_.push_back({Code::InvalidGraph, cat("the tensor '", tensor->nameInFile, "' has the shape ", tensor->dims,
                                                 ", but the settings ask for ", dims)});
  } else {
    return tensor->open();
  }
  if (blockers_.size() == kMostFaultyTensors) throw Failure(blockers_);
  return recipe::filled(dims, 0);
}

std::vector<Diagnostic> Tensors::blockers() const {
  std::vector<Diagnostic> found = blockers_;
  for (const auto& [name, tensor] : byName_) {
    if (tensor.isTaken || found.size() == kMostFaultyTensors) continue;
    found.push_back({Code::InvalidGraph, cat("the tensor '", tensor.nameInFile, "' is left over"),
                     "The model has a part that its family, with these settings, does not."});
  }
  return found;
}

}  // namespace tomnn::llm
