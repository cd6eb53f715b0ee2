#include "import/onnx/item.hpp"

#include "import/onnx/minifloat.hpp"
#include "ops/inference.hpp"

namespace tomnn::onnx {

using compose::TensorList;

Value* Item::asTensor() const {
  require(tensor != nullptr, "a tensor is needed where ", isAbsent() ? "nothing" : "a sequence", " is given");
  return tensor;
}

const TensorList& Item::asSequence() const {
  require(sequence != nullptr, "a sequence is needed where ", isAbsent() ? "nothing" : "a tensor", " is given");
  return *sequence;
}

Value* Item::rounded(Builder& build) const { return isUnrounded ? roundToHalf(build, asTensor(), type) : asTensor(); }

Values Crossing::flatten(Builder& build, const Items& items) {
  if (!forms_) {
    forms_.emplace();
    for (const Item& item : items) forms_->push_back({item.type, item.sequence != nullptr, item.isPresent != nullptr});
  }
  require(items.size() == forms_->size(), "a body gives ", items.size(), " results where ", forms_->size(),
          " are needed");
  Values values;
  for (size_t i = 0; i < items.size(); ++i) {
    Form& form = (*forms_)[i];
    if (form.isOptional)
      values.push_back(items[i].isPresent != nullptr ? items[i].isPresent : build.scalar(Element::Bool, 1));
    if (!form.isSequence) {
      values.push_back(items[i].asTensor());
      continue;
    }
    const TensorList& list = items[i].asSequence();
    for (Value* part : list.pack(build)) values.push_back(part);
    const std::optional<Type> united = compose::uniteItems(form.itemType, list.itemType());
    // The text leaves out which unknown an open dimension is.
    widened_ |= united && (!form.itemType || describe(*united) != describe(*form.itemType));
    form.itemType = united;
  }
  return values;
}

Items Crossing::restore(const Values& values) const {
  Items items;
  std::span<Value* const> rest = values;
  for (const Form& form : *forms_) {
    Value* isPresent = form.isOptional ? rest.front() : nullptr;
    rest = rest.subspan(form.isOptional ? 1 : 0);
    items.push_back(form.isSequence ? Item::of(TensorList(rest, form.itemType), form.type)
                                    : Item{rest.front(), form.type});
    items.back().isPresent = isPresent;
    rest = rest.subspan(form.isSequence ? TensorList::kParts : 1);
  }
  return items;
}

size_t Crossing::valueCount() const {
  size_t count = 0;
  for (const Form& form : *forms_) count += (form.isOptional ? 1 : 0) + (form.isSequence ? TensorList::kParts : 1);
  return count;
}

}  // namespace tomnn::onnx
