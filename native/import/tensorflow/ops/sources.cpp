// Constants, variables, copies, shapes and generators.
#include "import/tensorflow/evaluator.hpp"
#include "import/tensorflow/table.hpp"
#include "import/tensorflow/tensors.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::tensorflow {
namespace {

Items importConst(TfNode& node, Builder& build) {
  const TensorProto& tensor = node.tensor("value");
  Value* value = build.constant(decodeTensor(tensor, node.evaluator().model.file));
  return {tensor.dataType == kComplex64 || tensor.dataType == kComplex128 ? Item::complex(value) : Item(value)};
}

Value* importVariable(TfNode& node, Builder& build) {
  node.ignore({"shape", "container", "shared_name", "allowed_devices", "debug_name"});
  if (node.evaluator().variables == nullptr) fail(Code::UnsupportedOp, "a variable of TensorFlow's has no value here");
  return build.constant(node.evaluator().variables->valueOf(node.def()));
}

Items importCopy(TfNode& node, Builder& /*build*/) {
  node.ignore({"message", "shape", "first_n", "summarize"});
  return {node.item(0)};
}

Items importCopies(TfNode& node, Builder& /*build*/) { return node.items(); }

Items importEnsureShape(TfNode& node, Builder& build) {
  if (const ShapeProto shape = node.shape("shape");
      shape && node.item(0).tensor != nullptr && !node.item(0).isComplex) {
    node.input(0, std::ssize(*shape));
  }
  return importCopy(node, build);
}

Value* shapeOfItem(TfNode& node, Builder& build, size_t index) {
  const Item& item = node.item(index);
  return item.isComplex ? build.shapeOf(item.tensor, 0, item.tensor->type.rank() - 1)
                        : build.shapeOf(node.input(index));
}

Items importShapes(TfNode& node, Builder& build) {
  Items shapes;
  for (size_t i = 0; i < node.inputCount(); ++i) {
    shapes.emplace_back(build.cast(shapeOfItem(node, build, i), node.element("out_type", kInt32)));
  }
  return shapes;
}

Value* importSize(TfNode& node, Builder& build) {
  return build.cast(build.reduce(op::ReduceProd, shapeOfItem(node, build, 0), {0}, false),
                    node.element("out_type", kInt32));
}

Value* importRank(TfNode& node, Builder& build) {
  return build.cast(build.dim(shapeOfItem(node, build, 0), 0), Element::I32);
}

Value* importFill(TfNode& node, Builder& build) { return build.expand(node.input(1, 0), {node.input(0, 1)}); }

Value* importFillLike(TfNode& node, Builder& build) {
  Value* x = node.input(0);
  return build.fill({build.shapeOf(x)}, x->type.element, node.op() == "OnesLike" ? 1 : 0);
}

Value* importRange(TfNode& node, Builder& build) {
  return build.apply(op::Range, {node.input(0, 0), node.input(1, 0), node.input(2, 0)});
}

Value* importLinSpace(TfNode& node, Builder& build) {
  Value* count = node.input(2, 0);
  Value* step = build.div(build.sub(node.input(1, 0), node.input(0, 0)),
                          build.cast(build.max(build.sub(count, 1), 1), Element::F32));
  return build.add(node.input(0), build.mul(realIota(build, count), step));
}

Value* importRandom(TfNode& node, Builder& build) {
  node.ignore({"seed", "seed2"});
  Value* shape = build.list({node.input(0, 1)});
  return node.op() == "RandomUniform"
             ? build.apply(op::RandomUniform, {shape}, {{attr::low, 0.0F}, {attr::high, 1.0F}})
             : build.apply(op::RandomNormal, {shape}, {{attr::mean, 0.0F}, {attr::scale, 1.0F}});
}

}  // namespace

OpRows sourceOps() {
  return {
      {"Const HostConst", importConst},
      {"VarHandleOp Variable VariableV2", importVariable, "In a SavedModel that does not change it as it runs."},
      {"Identity StopGradient PreventGradient Snapshot CheckNumerics GuaranteeConst DeepCopy ReadVariableOp Print",
       importCopy, kPassesFaults},
      {"PlaceholderWithDefault", importCopy, "Its default, unless an option names it as an input."},
      {"IdentityN", importCopies, kPassesFaults},
      {"EnsureShape", importEnsureShape},
      {"Shape ShapeN VariableShape", importShapes},
      {"Size", importSize},
      {"Rank", importRank},
      {"Fill", importFill},
      {"ZerosLike OnesLike", importFillLike},
      {"Range", importRange},
      {"LinSpace", importLinSpace},
      {"RandomUniform RandomStandardNormal", importRandom, "The numbers differ from TensorFlow's."},
  };
}

}  // namespace tomnn::tensorflow
