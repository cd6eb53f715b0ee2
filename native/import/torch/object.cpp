#include "import/torch/object.hpp"

#include <array>

#include "ops/builders/shapes.hpp"
#include "support/text.hpp"

namespace tomnn::torch {

Object Object::ofNumber(Value* scalar) {
  if (const std::optional<Ints> known = compose::knownInts(scalar)) {
    return scalar->type.element == Element::Bool ? ofBool(known->at(0) != 0) : ofInt(known->at(0));
  }
  if (const ConstantPtr known = scalar->constant()) return ofFloat(toFloats(*known).at(0));
  return {.kind = Kind::Number, .value = scalar};
}

Object Heap::make(Kind kind, Objects items) {
  spend(items.size() + 4);
  cells_.push_back({static_cast<uint32_t>(cells_.size()), std::move(items)});
  return {.kind = kind, .cell = &cells_.back()};
}

Objects& Heap::edit(Cell& cell) {
  if (outlivesTrial(cell) && !trial_->originals_.contains(cell.id)) {
    spend(cell.items.size() / 8);
    trial_->originals_.emplace(cell.id, Change{&cell, cell.items});
  }
  return cell.items;
}

std::string_view Heap::keep(std::string text) {
  spend(1 + text.size() / 32);
  return texts_.emplace_back(std::move(text));
}

void Heap::spend(size_t units) {
  constexpr size_t kBudget = 10'000'000;
  if (units > kBudget - spent_) {
    spent_ = kBudget;
    fail(Code::LimitExceeded, cat("the model's code takes more than ", kBudget, " steps"));
  }
  spent_ += units;
}

Heap::Trial::Trial(Heap& heap) : heap_(heap), outer_(heap.trial_), firstNew_(heap.cells_.size()) { heap.trial_ = this; }

Heap::Trial::~Trial() {
  for (auto& [id, original] : originals_) original.cell->items = std::move(original.items);
  heap_.trial_ = outer_;
}

Heap::Changes Heap::Trial::changes() const {
  Changes now;
  for (const auto& [id, original] : originals_) now.emplace(id, Change{original.cell, original.cell->items});
  return now;
}

void failKind(const Object& object, std::string_view wanted) {
  constexpr std::array<std::string_view, 18> kNames{
      "nothing",  "nothing",  "", "",       "None",    "a bool", "an int",    "a float", "",
      "a string", "a tensor", "", "a list", "a tuple", "a dict", "an object", "a name",  "a list that grows in a loop"};
  if (object.is(Kind::Blocked)) throw UsesBlocked();
  if (object.is(Kind::Lost)) fail(Code::UnsupportedOp, std::string(object.text));
  if (object.is(Kind::Complex)) {
    fail(Code::UnsupportedType, "complex tensors are not supported here", "Apply it to torch.view_as_real of them.");
  }
  if (object.is(Kind::Number)) fail(Code::NeedsConstant, cat(wanted, " is needed that is known at conversion time"));
  // PyTorch has checked the types, so another than the expected one is an overload that is not read.
  fail(object.is(Kind::Rows) ? Code::NeedsConstant : Code::UnsupportedAttribute,
       cat(wanted, " is needed, not ", kNames.at(static_cast<size_t>(object.kind))));
}

const Objects& itemsOf(const Object& container) {
  if (!container.isSequence() && !container.is(Kind::Dict)) failKind(container, "a list");
  const Objects& items = container.cell->items;
  for (const Object& item : items) {
    if (item.is(Kind::Rows)) failKind(item.text.empty() ? item : Object::lost(item.text), "a list of known length");
  }
  return items;
}

size_t findEntry(const Objects& items, const Object& key) {
  for (size_t i = 0; i + 1 < items.size(); i += 2) {
    if (items[i] == key) return i + 1;
  }
  return 0;
}

}  // namespace tomnn::torch
