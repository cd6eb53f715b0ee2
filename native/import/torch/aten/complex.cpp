// Complex tensors. Ops that only move or add elements are applied to the pairs, with their axes counted from the front.
#include "ops/builders/complex.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "import/torch/aten/table.hpp"
#include "ops/builders/einsum.hpp"

namespace tomnn::torch {
namespace {

namespace complex = compose::complex;

// A letter for each argument after the first. a: axes, A: a new axis, e: axes that default to all, l: an axis that
// defaults to the last, s: a shape, r: repeats, p: a permutation, m: margins, t: a tensor, -: anything else.
constexpr std::array<std::pair<std::string_view, std::string_view>, 15> kOnPairs{{
    {" clone contiguous neg zeros_like empty_like zero index _unsafe_index ", ""},
    {" view reshape _unsafe_view expand broadcast_to new_zeros new_empty ", "s"},
    {" repeat tile ", "r"},
    {" permute ", "p"},
    {" transpose swapaxes movedim moveaxis ", "aa"},
    {" flatten ", "al"},
    {" select slice narrow index_select unbind flip squeeze unflatten cumsum cat concat ", "a"},
    {" unsqueeze stack ", "A"},
    {" chunk split split_with_sizes tensor_split ", "-a"},
    {" roll ", "-E"},
    {" sum mean ", "e"},
    {" pad constant_pad_nd ", "m"},
    {" add sub rsub copy fill view_as reshape_as expand_as ", "t"},
    {" slice_scatter select_scatter ", "ta"},
    {" index_put ", "-t"},
}};

Object pairsObject(AtenCall& call, const Object& x) {
  if (x.is(Kind::Complex)) return x.viewedAs(Kind::Tensor);
  Builder& build = call.tensors.build;
  return call.tensors.fresh(complex::ofReal(build, build.cast(call.tensors.read(x), Element::F32)), false);
}

Object forPairs(AtenCall& call, char role, size_t index, int64_t rank) {
  const Object given = call.at(index);
  if (role == 't') return pairsObject(call, given);
  if (role == 's' || role == 'r' || role == 'm') {
    Objects items = itemsOf(given);
    if (role != 'm') items.push_back(Object::ofInt(role == 's' ? 2 : 1));
    if (role == 'm') items.insert(items.begin(), 2, Object::ofInt(0));
    if (role == 'm' && call.peek(call.size() - 1).real != 0) AtenCall::refuse("a complex tensor padded with a number");
    return call.heap.make(Kind::List, std::move(items));
  }
  if (role == '-') return given;
  Ints axes = call.ints(index);
  if (axes.empty() && role == 'E') AtenCall::refuse("a complex tensor without `dims`");
  if (axes.empty() && role == 'e') return call.listOf(compose::axisRange(0, rank));
  if (given.is(Kind::None)) return role == 'l' ? Object::ofInt(rank - 1) : given;
  for (int64_t& axis : axes) axis = checkedAxis(axis, rank + (role == 'A' ? 1 : 0));
  if (role == 'p') axes.push_back(rank);
  return given.isSequence() ? call.listOf(axes) : Object::ofInt(axes[0]);
}

Object applyToPairs(std::string_view name, std::string_view roles, AtenCall& call) {
  Objects arguments = call.leading(std::max(call.size(), roles.size() + 1));
  Objects operands = arguments[0].isSequence() ? itemsOf(arguments[0]) : Objects{arguments[0]};
  for (Object& operand : operands) operand = pairsObject(call, operand);
  const int64_t rank = call.tensors.read(operands.at(0))->type.rank() - 1;
  arguments[0] = arguments[0].isSequence() ? call.heap.make(Kind::List, operands) : operands[0];
  for (size_t i = 0; i < roles.size(); ++i) arguments[i + 1] = forPairs(call, roles[i], i + 1, rank);
  Objects keywords = call.arguments().keywords;
  for (size_t i = 0; i < keywords.size(); i += 2) {
    if (call.keyword(keywords[i].text); keywords[i].text == "dtype") {
      if (!keywords[i + 1].is(Kind::None) && !AtenCall::isComplexType(keywords[i + 1]))
        AtenCall::refuse("a real dtype");
      keywords[i + 1] = Object::none();
    }
  }
  const Object result = call.apply(name, arguments, keywords);
  if (!result.isSequence()) return result.viewedAs(Kind::Complex);
  Objects pieces;
  for (const Object& piece : itemsOf(result)) pieces.push_back(piece.viewedAs(Kind::Complex));
  return call.heap.make(result.kind, std::move(pieces));
}

// With a real operand as such, which takes fewer ops.
Value* multiplied(AtenCall& call, Builder& build, bool divides) {
  Value* a = call.peek(0).is(Kind::Complex) || divides ? call.pairs(0) : nullptr;
  if (call.peek(1).is(Kind::Complex)) {
    Value* b = call.pairs(1);
    if (a == nullptr) return complex::scale(build, b, call.floats(0));
    return divides ? complex::divide(build, a, b) : complex::multiply(build, a, b);
  }
  return build.binary(divides ? op::Div : op::Mul, a, build.unsqueeze(call.floats(1), {-1}));
}

// Null for an op that has no complex form.
Value* computePairs(std::string_view name, AtenCall& call, Builder& build) {
  if (isAmong(name, {"mul", "multiply", "div", "divide", "true_divide"}))
    return multiplied(call, build, name[0] != 'm');
  if (isAmong(name, {"matmul", "mm", "bmm"})) {
    Value* a = call.pairs(0);
    return complex::bilinear(build, a, call.pairs(1), [&](Value* x, Value* y) { return build.matMul(x, y); });
  }
  if (name == "einsum" && itemsOf(call.at(1)).size() == 2) {
    call.keyword("path");
    Values operands;
    for (const Object& operand : itemsOf(call.at(1))) operands.push_back(call.tensors.read(pairsObject(call, operand)));
    return complex::bilinear(build, operands[0], operands[1],
                             [&](Value* x, Value* y) { return compose::einsum(build, call.text(0), {x, y}); });
  }
  if (name == "where") {
    const Values operands{build.unsqueeze(call.mask(0), {-1}), call.pairs(1), call.pairs(2)};
    return build.apply(op::Select, operands);
  }
  if (!call.peek(0).is(Kind::Complex)) return nullptr;
  Value* z = call.pairs(0);
  if (name == "exp") return complex::exp(build, z);
  if (name == "log") return complex::log(build, z);
  if (name == "square" || (name == "pow" && call.at(1).real == 2)) return complex::multiply(build, z, z);
  if (name == "pow" || name == "sqrt")
    return complex::power(build, z, name == "pow" ? call.floats(1) : build.floats({}, {0.5F}));
  if (name == "reciprocal") return complex::divide(build, build.floats({2}, {1, 0}), z);
  if (name != "sgn") return nullptr;
  Value* size = build.unsqueeze(complex::magnitude(build, z), {-1});
  return build.div(z, build.select(build.greater(size, 0), size, 1));
}

Object convertedType(AtenCall& call, Builder& build) {
  bool staysComplex = call.peek(0).is(Kind::Complex);
  Objects arguments = call.leading(call.size());
  arguments.push_back(call.keyword("dtype"));
  call.keyword("copy");
  Object wanted = Object::none();
  for (const Object& argument : std::span(arguments).subspan(1)) {
    if (!argument.isTensor() && !argument.is(Kind::Int)) continue;
    wanted = argument;
    staysComplex = argument.is(Kind::Complex) || AtenCall::isComplexType(argument);
  }
  if (staysComplex) return call.complex(call.pairs(0));
  return call.apply("to", {call.result(complex::realPart(build, call.pairs(0))), wanted});
}

template <size_t index>
Object importPart(AtenCall& call, Builder& /*build*/) {
  if (index == 0 && call.peek(0).is(Kind::Tensor)) return call.at(0);
  return call.apply("select", {pairsObject(call, call.at(0)), Object::ofInt(-1), Object::ofInt(index)});
}

Object importAsReal(AtenCall& call, Builder& /*build*/) { return call.at(0).viewedAs(Kind::Tensor); }

Object importAsComplex(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  require(isFloat(x->type.element) && !conflict(x->type.dim(-1), 2), describe(x->type),
          " does not hold pairs of floats");
  if (x->type.dim(-1).isStatic()) return call.at(0).viewedAs(Kind::Complex);
  const auto get = [&build](Value* y) { return build.reshape(y, {build.shapeOf(y, 0, y->type.rank() - 1), 2}); };
  return call.tensors.view(call.at(0), {get}, false).viewedAs(Kind::Complex);
}

Object importFromParts(AtenCall& call, Builder& build) {
  return call.complex((call.name == "polar" ? complex::polar : complex::of)(build, call.tensor(0), call.tensor(1)));
}

Object importConjugate(AtenCall& call, Builder& build) {
  return call.peek(0).is(Kind::Complex) ? call.complex(complex::conjugate(build, call.pairs(0))) : call.at(0);
}

Value* importAngle(AtenCall& call, Builder& build) {
  if (call.peek(0).is(Kind::Complex)) return complex::angle(build, call.pairs(0));
  return build.select(build.less(call.floats(0), 0), std::numbers::pi, 0);
}

}  // namespace

Object applyToComplex(std::string_view name, AtenCall& call) {
  const auto isComplex = [](const Object& x) { return x.is(Kind::Complex); };
  const auto holdsComplex = [&](const Object& x) {
    return x.isSequence() ? std::ranges::any_of(x.cell->items, isComplex) : isComplex(x);
  };
  const Objects& given = call.arguments().positional;
  Objects keywords = call.arguments().keywords;
  const size_t dtype = findEntry(keywords, Object::ofText("dtype"));
  const bool converts = isAmong(name, {"to", "_to_copy", "type_as"});
  const bool wantsComplex = (dtype != 0 && AtenCall::isComplexType(keywords[dtype])) ||
                            (converts && std::ranges::any_of(given, AtenCall::isComplexType));
  const bool takesComplex = std::ranges::any_of(given, holdsComplex);
  if (!takesComplex && !wantsComplex) return {};
  Builder& build = call.tensors.build;
  if (converts) return convertedType(call, build);
  if (!takesComplex) {
    call.keyword("dtype");
    if (name.starts_with("rand")) AtenCall::refuse("a random complex tensor");
    keywords[dtype] = Object::ofInt(AtenCall::dtypeOf(Element::F32));
    return pairsObject(call, call.apply(name, call.leading(call.size()), keywords)).viewedAs(Kind::Complex);
  }
  if (name.ends_with('_') && !name.ends_with("__") && isComplex(call.peek(0))) {
    const Object pure = applyToComplex(name.substr(0, name.size() - 1), call);
    if (!isComplex(pure) || name.starts_with("unsqueeze") || name.starts_with("squeeze") ||
        name.starts_with("transpose"))
      return {};
    call.tensors.write(call.at(0).viewedAs(Kind::Tensor), call.tensors.read(pure.viewedAs(Kind::Tensor)));
    return call.at(0);
  }
  const std::string spaced = cat(" ", name, " ");
  for (const auto& [names, roles] : kOnPairs) {
    const bool losesPart =
        isAmong(name, {"copy", "fill", "index_put", "view_as", "reshape_as", "expand_as"}) && !isComplex(call.peek(0));
    if (names.find(spaced) != std::string_view::npos && !losesPart) return applyToPairs(name, roles, call);
  }
  if (name == "abs") return call.tensors.fresh(complex::magnitude(build, call.pairs(0)), false);
  if (name == "mT") return call.apply("transpose", {call.at(0), Object::ofInt(-2), Object::ofInt(-1)});
  if (name == "is_complex" || name == "is_floating_point") return call.ignore(0), Object::ofBool(name == "is_complex");
  if (name == "prim::dtype") return call.ignore(0), Object::ofInt(9);
  if (isAmong(name, {"dim", "size", "sym_size", "prim::shape", "numel", "sym_numel", "len"})) {
    Objects arguments = call.leading(call.size());
    Value* z = call.pairs(0);
    // Sizes are read from the pairs, so that no part is computed for them.
    arguments[0] = call.result(build.fill({build.shapeOf(z, 0, z->type.rank() - 1)}, Element::F32, 0));
    if (call.has(1))
      arguments = {call.at(0).viewedAs(Kind::Tensor), Object::ofInt(checkedAxis(call.integer(1), z->type.rank() - 1))};
    return call.apply(name, arguments);
  }
  Value* pairs = computePairs(name, call, build);
  return pairs != nullptr ? call.complex(pairs) : Object();
}

OpRows complexOps() {
  return {
      {"view_as_complex", importAsComplex},
      {"view_as_real", importAsReal},
      {"complex polar", importFromParts},
      {"real", importPart<0>},
      {"imag", importPart<1>},
      {"conj _conj conj_physical _conj_physical", importConjugate},
      {"angle", importAngle},
  };
}

}  // namespace tomnn::torch
