// Ops that make tensors, copy them or change their type.
#include "import/torch/aten/table.hpp"
#include "ops/builders/indexing.hpp"
#include "ops/expansions/parts.hpp"
#include "support/limits.hpp"

namespace tomnn::torch {
namespace {

Value* filledLike(AtenCall& call, Builder& build, Value* filler) {
  Value* x = call.tensor(0);
  return build.expand(build.cast(filler, call.dtype(x->type.element)), {build.shapeOf(x)});
}

template <int number>
Value* importFilled(AtenCall& call, Builder& build) {
  return build.fill(call.sizes(0), call.dtype(Element::F32), number);
}

template <int number>
Value* importFilledLike(AtenCall& call, Builder& build) {
  return filledLike(call, build, build.scalar(Element::I64, number));
}

template <int number>
Value* importNewFilled(AtenCall& call, Builder& build) {
  return build.fill(call.sizes(1), call.dtype(call.tensor(0)->type.element), number);
}

Value* importFull(AtenCall& call, Builder& build) {
  Value* filler = call.tensor(1);
  // Up to PyTorch 1.5, any filler gave floats.
  return build.fill(call.sizes(0), call.dtype(call.version < 5 ? Element::F32 : filler->type.element), filler);
}

// Also `copy`, whose source broadcasts.
Value* importFullLike(AtenCall& call, Builder& build) { return filledLike(call, build, call.tensor(1)); }

Value* importCopy(AtenCall& call, Builder& build) {
  call.ignore(2);
  const Type& type = call.tensor(0)->type;
  Value* source = call.tensor(1);
  return sameShape(source->type, type) ? build.cast(source, type.element) : filledLike(call, build, source);
}

Value* importNewFull(AtenCall& call, Builder& build) {
  return build.fill(call.sizes(1), call.dtype(call.tensor(0)->type.element), call.tensor(2));
}

Value* importArange(AtenCall& call, Builder& build) {
  Objects bounds{Object::ofInt(0), call.at(0), Object::ofInt(1)};
  for (size_t i = 0; i < 3 && call.has(1); ++i) bounds[i] = call.has(i) ? call.at(i) : bounds[i];
  const Element element = isFloat(promoted(call, bounds)) ? Element::F32 : Element::I64;
  Values values;
  for (const Object& bound : bounds) values.push_back(build.cast(call.tensors.read(bound), element));
  return build.cast(build.apply(op::Range, values), call.dtype(element));
}

Value* importLinspace(AtenCall& call, Builder& build) {
  Value* count = build.scalar(Element::I64, call.operand(2, 100));
  Value* gaps = build.cast(build.max(build.sub(count, 1), 1), Element::F32);
  Value* step = build.div(build.sub(call.floats(1), call.floats(0)), gaps);
  Value* points = build.add(build.mul(realIota(build, count), step), call.floats(0));
  return build.cast(points, call.dtype(Element::F32));
}

Value* importEye(AtenCall& call, Builder& build) {
  return build.cast(compose::mainDiagonal(build, call.operand(0), call.operand(call.has(1) ? 1 : 0)),
                    call.dtype(Element::F32));
}

Value* fromNested(AtenCall& call, Builder& build, const Object& data, int depth) {
  call.heap.spend(32);  // Lists that share their rows can ask for any number of nodes.
  require(depth <= limits::kRank, "the lists are nested too deeply");
  if (!data.isSequence()) return call.tensors.read(data);
  Values rows;
  for (const Object& item : itemsOf(data))
    rows.push_back(build.unsqueeze(fromNested(call, build, item, depth + 1), {0}));
  return rows.empty() ? build.floats({0}, {}) : build.concat(rows, 0);
}

Value* importTensor(AtenCall& call, Builder& build) {
  Value* x = fromNested(call, build, call.at(0), 0);
  return build.cast(x, call.dtype(x->type.element));
}

Value* importScalarTensor(AtenCall& call, Builder& build) {
  return build.cast(call.tensor(0), call.dtype(Element::F32));
}

template <bool isNormal>
Value* importRandom(AtenCall& call, Builder& build) {
  if (!isFloat(call.dtype(Element::F32))) AtenCall::refuse("random integers");
  Value* shape = call.peek(0).is(Kind::Tensor) ? build.shapeOf(call.tensor(0)) : build.list(call.sizes(0));
  return isNormal ? build.apply(op::RandomNormal, {shape}, {{attr::mean, 0.0F}, {attr::scale, 1.0F}})
                  : build.apply(op::RandomUniform, {shape}, {{attr::low, 0.0F}, {attr::high, 1.0F}});
}

Value* importShapeAsTensor(AtenCall& call, Builder& build) { return build.shapeOf(call.tensor(0)); }
Value* importClone(AtenCall& call, Builder& /*build*/) { return call.tensor(0); }
Object importSame(AtenCall& call, Builder& /*build*/) { return call.at(0); }

Object converted(AtenCall& call, Builder& build, Element to, bool copies) {
  Value* x = call.tensor(0);
  return x->type.element == to && !copies ? call.at(0) : call.result(build.cast(x, to));
}

// (x, [device], [dtype or other], nonBlocking, copy), or all by name.
Object importTo(AtenCall& call, Builder& build) {
  Element to = call.dtype(call.tensor(0)->type.element);
  size_t next = 1;
  for (; next < call.size() && !call.peek(next).is(Kind::Bool); ++next) {
    const Object argument = call.at(next);
    if (argument.is(Kind::Text)) continue;
    to = argument.is(Kind::Tensor) ? call.tensor(next)->type.element : AtenCall::elementOf(argument, to);
  }
  call.ignoreFrom(next);
  const bool copies = call.keyword("copy").integer != 0;
  return converted(call, build, to, copies || call.flag(next + 1) || call.name == "_to_copy");
}

Object importTypeAs(AtenCall& call, Builder& build) {
  return converted(call, build, call.tensor(1)->type.element, false);
}

Value* importOneHot(AtenCall& call, Builder& build) {
  Operand classes = call.operand(1, -1);
  if (classes.value == nullptr && classes.integer < 0)
    classes = build.add(build.reduce(op::ReduceMax, build.reshape(call.indexes(0), {-1}), {0}, false), 1);
  return build.cast(build.equal(build.unsqueeze(call.indexes(0), {-1}), build.iota(classes)), Element::I64);
}

Value* importEmptyStrided(AtenCall& call, Builder& build) {
  call.ignore(1);
  return importFilled<0>(call, build);
}

Value* uniformIn(Builder& build, Value* shape, float low, float high) {
  return build.apply(op::RandomUniform, {shape}, {{attr::low, low}, {attr::high, high}});
}

Value* importRandomFill(AtenCall& call, Builder& build) {
  Value* shape = build.shapeOf(call.tensor(0));
  if (call.name == "uniform") return uniformIn(build, shape, call.real(1, 0), call.real(2, 1));
  if (call.peek(1).is(Kind::Tensor)) AtenCall::refuse("a tensor of deviations");
  // `normal_` fills its operand, and `normal` takes that for the means.
  if (call.name == "normal" && !call.isInPlace) AtenCall::refuse("a tensor of means");
  return build.apply(op::RandomNormal, {shape}, {{attr::mean, call.real(1, 0)}, {attr::scale, call.real(2, 1)}});
}

Value* importRandomOrder(AtenCall& call, Builder& build) {
  Value* count = build.scalar(Element::I64, call.operand(0));
  return build.cast(build.topK(uniformIn(build, build.list({count}), 0, 1), count, 0, true)[1],
                    call.dtype(Element::I64));
}

Value* importLogSpace(AtenCall& call, Builder& build) {
  if (!isFloat(call.dtype(Element::F32))) AtenCall::refuse("an integer dtype");
  return build.binary(op::Pow, call.real(3, 10), importLinspace(call, build));
}

// (rows, columns, offset)
Value* importTriangleIndexes(AtenCall& call, Builder& build) {
  Value* ones = build.fill({call.operand(0), call.operand(1)}, Element::I32, 1);
  Value* places =
      build.unary(op::NonZero, compose::triangle(build, ones, call.operand(2), call.name == "triu_indices"));
  return build.cast(build.transpose(places, {1, 0}), call.dtype(Element::I64));
}

}  // namespace

OpRows creationOps() {
  return {
      {"zeros empty", importFilled<0>},
      {"ones", importFilled<1>},
      {"full", importFull},
      {"zeros_like empty_like zero", importFilledLike<0>},
      {"ones_like", importFilledLike<1>},
      {"full_like fill", importFullLike},
      {"new_zeros new_empty", importNewFilled<0>},
      {"new_ones", importNewFilled<1>},
      {"new_full", importNewFull},
      {"copy", importCopy},
      {"arange", importArange},
      {"linspace", importLinspace},
      {"eye", importEye},
      {"tensor as_tensor prim::NumToTensor", importTensor},
      {"scalar_tensor", importScalarTensor},
      {"rand rand_like", importRandom<false>, "The numbers differ from PyTorch's."},
      {"randn randn_like", importRandom<true>, "The numbers differ from PyTorch's."},
      {"_shape_as_tensor", importShapeAsTensor},
      {"clone", importClone},
      {"detach detach_ alias cpu lift_fresh prim::data resolve_conj resolve_neg", importSame},
      {"to _to_copy", importTo, "Every floating-point type is float32."},
      {"type_as", importTypeAs},
      {"one_hot", importOneHot},
      {"empty_strided empty_permuted", importEmptyStrided},
      {"uniform normal normal_functional", importRandomFill, "The numbers differ from PyTorch's."},
      {"randperm", importRandomOrder, "The numbers differ from PyTorch's."},
      {"logspace", importLogSpace},
      {"tril_indices triu_indices", importTriangleIndexes},
  };
}

}  // namespace tomnn::torch
