// Ops that make a tensor from little or nothing: constants, ranges and random numbers.
#include "import/onnx/graph_importer.hpp"
#include "import/onnx/table.hpp"
#include "import/onnx/tensors.hpp"
#include "ops/builders/indexing.hpp"
#include "ops/builders/movement.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::onnx {
namespace {

using Kind = AttributeProto::Kind;

// It sets the output's type too.
Value* tensorAttribute(OnnxNode& node, Builder& build, std::string_view name, Kind kind) {
  const TensorProto& tensor = *node.state().attribute(name, kind).value->tensor;
  node.setOutputType(0, dataTypeNumbered(tensor.dataType));
  return build.constant(decodeTensor(tensor, node.state().importer.files));
}

Value* importConstant(OnnxNode& node, Builder& build) {
  if (node.has("sparse_value")) return tensorAttribute(node, build, "sparse_value", Kind::Sparse);
  if (node.has("value_int")) return build.scalar(Element::I64, node.integer("value_int"));
  if (node.has("value_ints")) return build.ints(node.ints("value_ints"));
  if (node.has("value_float")) return build.floats({}, {node.real("value_float")});
  if (node.has("value_floats")) {
    const Floats values = node.floats("value_floats");
    return build.floats({std::ssize(values)}, values);
  }
  if (node.has("value_string") || node.has("value_strings")) fail(Code::UnsupportedType, "MNN has no string tensors");
  return tensorAttribute(node, build, "value", Kind::Tensor);
}

Value* importConstantOfShape(OnnxNode& node, Builder& build) {
  Value* value = node.has("value") ? tensorAttribute(node, build, "value", Kind::Tensor) : build.floats({}, {0});
  return build.expand(compose::toScalar(build, value), {node.input(0)});
}

Value* importRange(OnnxNode& node, Builder& build) {
  node.ignore("stash_type");
  return compose::range(build, node.input(0), node.input(1), node.input(2));
}

Value* castToDtype(OnnxNode& node, Builder& build, Value* x, DataType fallback) {
  const DataType type = node.dataType("dtype", fallback);
  node.setOutputType(0, type);
  return build.cast(x, elementOf(type));
}

Value* importEyeLike(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  require(x->type.rank() == 2, "a matrix is needed, not ", describe(x->type));
  Value* diagonals = compose::diagonalOffsets(build, x);
  return castToDtype(node, build, build.equal(diagonals, node.integer("k", 0)), node.inputType(0));
}

// No runtime promises another's numbers for a seed.
Value* random(OnnxNode& node, Builder& build, const OpDef& op, Value* shape, Attributes attributes) {
  node.ignore("seed");
  return build.apply(op, {shape}, std::move(attributes));
}

Value* uniform(OnnxNode& node, Builder& build, Value* shape) {
  return random(node, build, op::RandomUniform, shape,
                {{attr::low, node.real("low", 0)}, {attr::high, node.real("high", 1)}});
}

Value* normal(OnnxNode& node, Builder& build, Value* shape) {
  return random(node, build, op::RandomNormal, shape,
                {{attr::mean, node.real("mean", 0)}, {attr::scale, node.real("scale", 1)}});
}

template <Value* (*draw)(OnnxNode&, Builder&, Value*)>
Value* importRandom(OnnxNode& node, Builder& build) {
  return castToDtype(node, build, draw(node, build, build.ints(node.ints("shape"))), DataType::Float);
}

template <Value* (*draw)(OnnxNode&, Builder&, Value*)>
Value* importRandomLike(OnnxNode& node, Builder& build) {
  return castToDtype(node, build, draw(node, build, build.shapeOf(node.input(0))), node.inputType(0));
}

Value* importBernoulli(OnnxNode& node, Builder& build) {
  Value* chance = node.input(0);
  return castToDtype(node, build, build.less(uniform(node, build, build.shapeOf(chance)), chance), node.inputType(0));
}

// A sample's class is the number of cumulative probabilities that a uniform draw reaches.
Value* importMultinomial(OnnxNode& node, Builder& build) {
  Value* logits = node.input(0);
  require(logits->type.rank() == 2, "a matrix is needed, not ", describe(logits->type));
  Value* bounds = build.slice(build.apply(op::CumSum, {build.softmax(logits, 1)}, {{attr::axis, 1}}), 1, 0, -1);
  Value* draws = uniform(node, build, build.list({build.dim(logits, 0), node.integer("sample_size", 1), 1}));
  Value* reached = build.cast(build.greaterOrEqual(draws, build.unsqueeze(bounds, {1})), Element::I32);
  return castToDtype(node, build, build.reduce(op::ReduceSum, reached, {2}, false), DataType::Int32);
}

}  // namespace

OpRows generatorOps() {
  constexpr std::string_view kSeed = "The seed is not used.";
  return {
      {"Constant", importConstant, "Not strings."},
      {"ConstantOfShape", importConstantOfShape, Since{9}},
      {"Range", importRange, Since{11}},
      {"EyeLike", importEyeLike, Since{9}},
      {"RandomUniform", importRandom<uniform>, kSeed},
      {"RandomNormal", importRandom<normal>, kSeed},
      {"RandomUniformLike", importRandomLike<uniform>, kSeed},
      {"RandomNormalLike", importRandomLike<normal>, kSeed},
      {"Bernoulli", importBernoulli, Since{15}, kSeed},
      {"Multinomial", importMultinomial, Since{7}, kSeed},
  };
}

}  // namespace tomnn::onnx
