// Python's own numbers and statements, and what a program can ask about a tensor.
#include <algorithm>
#include <cmath>

#include "import/torch/aten/table.hpp"
#include "import/torch/regions.hpp"
#include "support/checked.hpp"

namespace tomnn::torch {
namespace {

template <class T>
Object compare(std::string_view name, T a, T b) {
  if (name == "eq" || name == "ne") return Object::ofBool((a == b) == (name == "eq"));
  if (name == "lt" || name == "gt") return Object::ofBool(name == "lt" ? a < b : a > b);
  return name == "le" || name == "ge" ? Object::ofBool(name == "le" ? a <= b : a >= b) : Object();
}

Object applyToIntegers(std::string_view name, int64_t a, int64_t b) {
  if (name == "add") return Object::ofInt(checkedAdd(a, b));
  if (name == "sub") return Object::ofInt(checkedAdd(a, checkedMul(b, -1)));
  if (name == "mul") return Object::ofInt(checkedMul(a, b));
  if (name != "floordiv" && name != "remainder") return compare(name, a, b);
  if (b == 0) throw Raised{"division by zero"};
  const int64_t quotient = b > 0 ? floorDiv(a, b) : floorDiv(checkedMul(a, -1), checkedMul(b, -1));
  return Object::ofInt(name == "floordiv" ? quotient : a - checkedMul(quotient, b));
}

Object applyToReals(std::string_view name, double a, double b) {
  if (name == "add" || name == "sub") return Object::ofFloat(name == "add" ? a + b : a - b);
  if (name == "mul" || name == "div") return Object::ofFloat(name == "mul" ? a * b : a / b);
  if (name == "pow") return Object::ofFloat(std::pow(a, b));
  if (name == "floordiv") return Object::ofFloat(std::floor(a / b));
  return name == "remainder" ? Object::ofFloat(a - std::floor(a / b) * b) : compare(name, a, b);
}

Object truncated(double number) {
  require(std::abs(number) < 9e18, "the number ", number, " is not an integer's");
  return Object::ofInt(static_cast<int64_t>(number));
}

Object applyToKnown(std::string_view name, const Object& a) {
  if (name == "neg" || (name == "abs" && a.real < 0)) {
    return a.is(Kind::Float) ? Object::ofFloat(-a.real) : Object::ofInt(checkedMul(a.integer, -1));
  }
  if (name == "sqrt" || name == "log") return Object::ofFloat(name == "sqrt" ? std::sqrt(a.real) : std::log(a.real));
  if (name == "floor" || name == "ceil") return truncated(name == "floor" ? std::floor(a.real) : std::ceil(a.real));
  if (name == "Int") return a.is(Kind::Float) ? truncated(a.real) : Object::ofInt(a.integer);
  return name == "Float" ? Object::ofFloat(a.real) : Object();
}

Object importNumber(AtenCall& call, Builder& build) {
  return Object::ofNumber(compose::toScalar(build, call.tensor(0)));
}

template <Element element>
Object importNumberAs(AtenCall& call, Builder& build) {
  return Object::ofNumber(build.cast(compose::toScalar(build, call.tensor(0)), element));
}

Object importNot(AtenCall& call, Builder& build) {
  return Object::ofNumber(build.unary(op::Not, build.cast(call.tensor(0), Element::Bool)));
}

template <bool same>
Object importIs(AtenCall& call, Builder& /*build*/) {
  const Object a = call.at(0);
  const Object b = call.at(1);
  for (const Object& x : {a, b}) {
    if (x.is(Kind::Blocked) || x.is(Kind::Lost)) failKind(x, "a value");
  }
  if (a.is(Kind::Number) && b.isNumber()) failKind(a, "a value");
  return Object::ofBool((a == b) == same);
}

Object importRaise(AtenCall& call, Builder& /*build*/) { throw Raised{call.at(0).text}; }

// Texts are only ever messages, so the fields stay unfilled.
Object importFormat(AtenCall& call, Builder& /*build*/) {
  call.ignoreFrom(1);
  return call.at(0).is(Kind::Text) ? call.at(0) : Object::ofText("");
}

Object importNothing(AtenCall& call, Builder& /*build*/) {
  call.ignoreFrom(0);
  call.keyword("stacklevel");
  return Object::none();
}

template <bool answer>
Object importFact(AtenCall& call, Builder& /*build*/) {
  call.ignoreFrom(0);
  return Object::ofBool(answer);
}

Object importDevice(AtenCall& call, Builder& /*build*/) {
  call.ignoreFrom(0);
  return Object::ofText("cpu");
}

Object importLayout(AtenCall& call, Builder& /*build*/) {
  call.ignore(0);
  return Object::ofInt(0);
}

Object importDtype(AtenCall& call, Builder& /*build*/) {
  return Object::ofInt(AtenCall::dtypeOf(call.tensor(0)->type.element));
}

Object importIsFloat(AtenCall& call, Builder& /*build*/) {
  return Object::ofBool(isFloat(call.tensor(0)->type.element));
}
Object importDim(AtenCall& call, Builder& /*build*/) { return Object::ofInt(call.tensor(0)->type.rank()); }

Object importSize(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  if (call.has(1)) return Object::ofNumber(build.dim(x, call.integer(1)));
  Objects sizes;
  for (int64_t axis = 0; axis < x->type.rank(); ++axis) sizes.push_back(Object::ofNumber(build.dim(x, axis)));
  return call.heap.make(Kind::List, std::move(sizes));
}

Object importNumel(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  return Object::ofNumber(compose::countOf(build, x, 0, x->type.rank()));
}

Object importRangeLength(AtenCall& call, Builder& build) {
  const int64_t step = call.integer(2);
  require(step != 0, "a range has a step of 0");
  Value* span = step > 0 ? build.sub(call.tensor(1), call.tensor(0)) : build.sub(call.tensor(0), call.tensor(1));
  return Object::ofNumber(build.div(build.add(build.max(span, 0), std::abs(step) - 1), std::abs(step)));
}

Object importDeriveIndex(AtenCall& call, Builder& build) {
  return Object::ofNumber(build.add(build.mul(call.tensor(0), call.tensor(2)), call.tensor(1)));
}

template <const OpDef& op>
Object importExtremeNumber(AtenCall& call, Builder& build) {
  const Objects numbers = call.has(1) ? Objects{call.at(0), call.at(1)} : itemsOf(call.at(0));
  require(!numbers.empty(), "the list is empty");
  if (std::ranges::all_of(numbers, &Object::isKnownNumber)) {
    const auto [least, most] = std::ranges::minmax(numbers, {}, &Object::real);
    const Object best = &op == &op::Min ? least : most;
    return promoted(call, numbers) == Element::F32 ? Object::ofFloat(best.real) : best;
  }
  const Element element = promoted(call, numbers);
  Value* best = nullptr;
  for (const Object& number : numbers) {
    Value* value = build.cast(call.tensors.read(number), element);
    best = best == nullptr ? value : build.binary(op, best, value);
  }
  return Object::ofNumber(best);
}

// Only a tensor that is known to be contiguous has known strides.
Object importLayoutFact(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  const Cell* cell = call.peek(0).cell;
  if (cell == nullptr || !cell->isContiguous || (call.name == "sym_storage_offset" && cell->parent != nullptr))
    AtenCall::refuse("asking how a tensor that may be a strided view is stored");
  if (call.name == "sym_storage_offset") return Object::ofInt(0);
  return Object::ofNumber(compose::countOf(build, x, axisOf(x, call.integer(1)) + 1, x->type.rank()));
}

}  // namespace

Object applyToNumbers(std::string_view name, AtenCall& call) {
  const Object a = call.peek(0);
  const Object b = call.peek(1);
  Object result;
  if (call.size() == 1 && a.isKnownNumber()) result = applyToKnown(name, a);
  if (call.size() == 2 && a.isKnownNumber() && b.isKnownNumber()) {
    if (!a.is(Kind::Float) && !b.is(Kind::Float)) result = applyToIntegers(name, a.integer, b.integer);
    if (result.is(Kind::Unset)) result = applyToReals(name, a.real, b.real);
  }
  if (!result.is(Kind::Unset)) call.ignoreFrom(0);
  return result;
}

OpRows languageOps() {
  return {
      {"item ScalarImplicit _local_scalar_dense", importNumber},
      {"Int IntImplicit", importNumberAs<Element::I64>},
      {"Float FloatImplicit", importNumberAs<Element::F32>},
      {"Bool is_nonzero", importNumberAs<Element::Bool>},
      {"__not__", importNot},
      {"__is__", importIs<true>},
      {"__isnot__", importIs<false>},
      {"prim::RaiseException", importRaise, "A check that depends on the inputs is left out."},
      {"format", importFormat, "For messages only."},
      {"warn print set_grad_enabled", importNothing},
      {"is_grad_enabled is_autocast_enabled is_autocast_cpu_enabled prim::is_cuda prim::is_nested prim::requires_grad "
       "prim::is_quantized prim::is_sparse is_complex",
       importFact<false>},
      {"prim::is_cpu", importFact<true>},
      {"device prim::device prim::type", importDevice},
      {"prim::layout", importLayout},
      {"prim::dtype", importDtype},
      {"is_floating_point", importIsFloat},
      {"dim", importDim},
      {"size sym_size prim::shape", importSize},
      {"numel sym_numel", importNumel},
      {"__range_length", importRangeLength},
      {"__derive_index", importDeriveIndex},
      {"prim::min", importExtremeNumber<op::Min>},
      {"prim::max", importExtremeNumber<op::Max>},
      {"sym_stride sym_storage_offset", importLayoutFact, "Of a contiguous tensor."},
  };
}

}  // namespace tomnn::torch
