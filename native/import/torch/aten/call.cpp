#include "import/torch/aten/call.hpp"

#include <algorithm>
#include <array>

#include "import/torch/aten/table.hpp"
#include "ops/builders/complex.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/inference.hpp"

namespace tomnn::torch {
namespace {

constexpr std::array<std::pair<int64_t, Element>, 10> kDtypes{{{0, Element::U8},
                                                               {1, Element::I8},
                                                               {2, Element::I16},
                                                               {3, Element::I32},
                                                               {4, Element::I64},
                                                               {6, Element::F32},
                                                               {5, Element::F32},
                                                               {7, Element::F32},
                                                               {15, Element::F32},
                                                               {11, Element::Bool}}};

// They say where a tensor lives, not what it holds.
constexpr std::array<std::string_view, 7> kPlacement{"layout",       "device",        "pin_memory", "memory_format",
                                                     "non_blocking", "requires_grad", "implicit"};

bool isScattered(const Object& object) { return object.is(Kind::Tensor) && !object.cell->isContiguous; }

}  // namespace

AtenCall::AtenCall(Tensors& all, Arguments arguments, int64_t archiveVersion)
    : tensors(all),
      heap(all.heap),
      version(archiveVersion),
      arguments_(std::move(arguments)),
      isRead_(arguments_.positional.size() + arguments_.keywords.size()) {
  for (Object& argument : arguments_.positional) {
    argument = Tensors::current(argument);
    heap.spend(argument.isSequence() ? argument.cell->items.size() / 64 : 0);
    if (isScattered(argument) || (argument.isSequence() && std::ranges::any_of(argument.cell->items, isScattered))) {
      operandsAreContiguous_ = false;
    }
  }
  const size_t format = findEntry(arguments_.keywords, Object::ofText("memory_format"));
  if (format != 0 && arguments_.keywords[format].integer > 1) operandsAreContiguous_ = false;
}

Object AtenCall::at(size_t index) {
  if (index < size()) isRead_[index] = true;
  return peek(index);
}

Object AtenCall::keyword(std::string_view name) {
  const size_t index = findEntry(arguments_.keywords, Object::ofText(name));
  if (index == 0) return Object::none();
  isRead_[size() + index] = true;
  return arguments_.keywords[index];
}

void AtenCall::ignoreFrom(size_t first) {
  for (size_t index = first; index < size(); ++index) ignore(index);
}

void AtenCall::refuse(std::string_view what) { fail(Code::UnsupportedAttribute, cat(what, " is not supported")); }

void AtenCall::checkAllRead() const {
  for (size_t index = 0; index < size(); ++index) {
    if (!isRead_[index] && has(index)) refuse(cat("argument ", index + 1));
  }
  const Objects& keywords = arguments_.keywords;
  for (size_t index = 1; index < keywords.size(); index += 2) {
    const std::string_view name = keywords[index - 1].text;
    if (isRead_[size() + index] || keywords[index].is(Kind::None) || std::ranges::count(kPlacement, name) > 0) continue;
    refuse(cat("the argument '", name, "'"));
  }
}

Object AtenCall::apply(std::string_view op, Objects positional, Objects keywords) {
  AtenCall inner(tensors, {std::move(positional), std::move(keywords)}, version);
  return applyAten(op, inner);
}

Objects AtenCall::leading(size_t count) {
  Objects first;
  for (size_t index = 0; index < count; ++index) first.push_back(at(index));
  return first;
}

Object AtenCall::listOf(const Ints& numbers) {
  Objects items;
  for (const int64_t number : numbers) items.push_back(Object::ofInt(number));
  return heap.make(Kind::List, std::move(items));
}

Value* AtenCall::pairs(size_t index) {
  if (peek(index).is(Kind::Complex)) return tensors.read(at(index).viewedAs(Kind::Tensor));
  return compose::complex::ofReal(tensors.build, floats(index));
}

Value* AtenCall::batch(int64_t axes) {
  Value* x = tensor(0);
  addedBatch_ = x->type.rank() == axes + 1;
  tensors.addedBatchAxis |= addedBatch_;
  require(addedBatch_ || x->type.rank() == axes + 2, "a batch with ", axes, " spatial axes is needed, not ",
          describe(x->type));
  return addedBatch_ ? tensors.build.unsqueeze(x, {0}) : x;
}

Object AtenCall::result(Value* value) {
  return tensors.fresh(addedBatch_ ? tensors.build.squeeze(value, {0}) : value, operandsAreContiguous_);
}

Object AtenCall::firstOf(const Object& first, size_t count) {
  Objects items(count, Object::lost("a result that only serves training is used, which is not supported"));
  items[0] = first;
  return heap.make(Kind::Tuple, std::move(items));
}

Value* AtenCall::demand(Value* x, Element wanted) {
  if (!isFloat(x->type.element)) return tensors.build.cast(x, wanted);
  const Value* source = x;
  while (source->producer() != nullptr && !source->producer()->is(op::Cast) &&
         !source->producer()->operands().empty()) {
    source = source->producer()->operand(0);
  }
  require(source->producer() == nullptr && source->region().owner() == nullptr && isFloat(source->type.element),
          "floats are used as indexes or as a mask");
  throw WrongElement{source->name, wanted};
}

Values AtenCall::tensorList(size_t index) {
  Values values;
  for (const Object& item : itemsOf(at(index))) values.push_back(tensors.read(item));
  return values;
}

int64_t AtenCall::integer(size_t index, std::optional<int64_t> fallback) {
  const Object number = at(index);
  if (number.is(Kind::None) && fallback) return *fallback;
  if (!number.is(Kind::Int) && !number.is(Kind::Bool)) failKind(number, "an integer");
  return std::clamp(number.integer, -kEnd, kEnd);
}

float AtenCall::realOf(const Object& number, std::optional<float> fallback) {
  if (number.is(Kind::None) && fallback) return *fallback;
  if (!number.isKnownNumber()) failKind(number, "a number");
  return static_cast<float>(number.real);
}

std::string_view AtenCall::text(size_t index, std::string_view fallback) {
  if (has(index) && !peek(index).is(Kind::Text)) failKind(peek(index), "a string");
  return has(index) ? at(index).text : fallback;
}

Ints AtenCall::ints(size_t index) {
  if (!peek(index).isSequence()) return has(index) ? Ints{integer(index)} : Ints{};
  Ints numbers;
  for (const Object& item : itemsOf(at(index))) {
    if (!item.is(Kind::Int)) failKind(item, "an integer");
    numbers.push_back(std::clamp(item.integer, -kEnd, kEnd));
  }
  return numbers;
}

Ints AtenCall::perAxis(size_t index, int64_t axes, const Ints& fallback) {
  Ints numbers = ints(index);
  if (numbers.empty()) numbers = fallback;
  if (numbers.size() == 1) numbers = Ints(static_cast<size_t>(axes), numbers[0]);
  require(std::ssize(numbers) == axes, "argument ", index + 1, " needs ", axes, " numbers, not ", numbers);
  return numbers;
}

Operand AtenCall::operandOf(const Object& integer) {
  if (integer.is(Kind::Int)) return std::clamp(integer.integer, -kEnd, kEnd);
  return tensors.build.cast(compose::toScalar(tensors.build, tensors.read(integer)), Element::I64);
}

Operands AtenCall::sizes(size_t index) {
  if (!peek(index).isSequence()) return {operandOf(at(index))};
  Operands operands;
  for (const Object& item : itemsOf(at(index))) operands.push_back(operandOf(item));
  return operands;
}

Element AtenCall::elementOf(const Object& dtype, Element fallback) {
  if (dtype.is(Kind::None)) return fallback;
  if (!dtype.is(Kind::Int)) failKind(dtype, "a dtype");
  const auto found = std::ranges::find(kDtypes, dtype.integer, &std::pair<int64_t, Element>::first);
  if (found == kDtypes.end()) fail(Code::UnsupportedType, "the dtype is not supported here");
  return found->second;
}

int64_t AtenCall::dtypeOf(Element element) {
  const auto found = std::ranges::find(kDtypes, element, &std::pair<int64_t, Element>::second);
  return found == kDtypes.end() ? 4 : found->first;
}

Object AtenCall::tuple(const Values& values) {
  Objects items;
  for (Value* value : values) items.push_back(result(value));
  return heap.make(Kind::Tuple, std::move(items));
}

int64_t axisOf(const Value* x, int64_t axis) { return x->type.hasRank() ? checkedAxis(axis, x->type.rank()) : axis; }

Element promoted(AtenCall& call, const Objects& operands) {
  // Among integers, a tensor with axes outranks one without, and that a number.
  Element best = Element::Bool;
  int bestWeight = -1;
  for (const Object& operand : operands) {
    const Type& type = call.tensors.read(operand)->type;
    if (isFloat(type.element)) return Element::F32;
    const int weight = !operand.is(Kind::Tensor) ? 0 : type.hasRank() && type.rank() == 0 ? 1 : 2;
    if (type.element == Element::Bool || weight < bestWeight) continue;
    if (weight > bestWeight || sizeOf(type.element) > sizeOf(best)) {
      best = type.element;
    } else if (type.element != best && sizeOf(best) == 1) {
      best = Element::I16;
    }
    bestWeight = weight;
  }
  return best;
}

Values promotedOperands(AtenCall& call, std::initializer_list<size_t> indexes) {
  Objects operands;
  for (const size_t index : indexes) operands.push_back(call.at(index));
  const Element element = promoted(call, operands);
  Values values;
  for (const Object& operand : operands) values.push_back(call.tensors.build.cast(call.tensors.read(operand), element));
  return values;
}

Ints inverted(const Ints& perm) {
  Ints inverse(perm.size());
  for (size_t i = 0; i < perm.size(); ++i) inverse[perm[i]] = static_cast<int64_t>(i);
  return inverse;
}

}  // namespace tomnn::torch
