// Replaces each remaining neutral op by the runtime's. From here on every value is f32 or i32, as at run time: bytes
// are widened where they enter and narrowed where they leave, and narrow integers are wrapped after arithmetic.
#include <algorithm>
#include <unordered_map>

#include "mnn/ops/ops.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// Smaller constants of bytes are stored as 32-bit integers, which saves their Cast.
constexpr int64_t kWidenedBytes = 1024;

using Names = std::unordered_map<const OpDef*, const char*>;

const char* nameIn(const Names& names, const OpDef* op) {
  const auto found = names.find(op);
  return found == names.end() ? nullptr : found->second;
}

const Names& unaryNames() {
  static const Names kNames{{&op::Abs, "ABS"},
                            {&op::Neg, "NEG"},
                            {&op::Sign, "SIGN"},
                            {&op::Floor, "FLOOR"},
                            {&op::Ceil, "CEIL"},
                            {&op::Sqrt, "SQRT"},
                            {&op::Rsqrt, "RSQRT"},
                            {&op::Reciprocal, "RECIPROCAL"},
                            {&op::Exp, "EXP"},
                            {&op::Log, "LOG"},
                            {&op::Sin, "SIN"},
                            {&op::Cos, "COS"},
                            {&op::Tan, "TAN"},
                            {&op::Asin, "ASIN"},
                            {&op::Acos, "ACOS"},
                            {&op::Atan, "ATAN"},
                            {&op::Sinh, "SINH"},
                            {&op::Cosh, "COSH"},
                            {&op::Tanh, "TANH"},
                            {&op::Asinh, "ASINH"},
                            {&op::Acosh, "ACOSH"},
                            {&op::Atanh, "ATANH"},
                            {&op::Erf, "ERF"},
                            {&op::Sigmoid, "SIGMOID"},
                            {&op::Softplus, "BNLL"},
                            {&op::Gelu, "GELU_STANDARD"},
                            {&op::GeluTanh, "GELU"},
                            {&op::Silu, "SILU"},
                            {&op::HardSwish, "HARDSWISH"}};
  return kNames;
}

// Booleans are 0 or 1, so the bitwise ops serve them too. Only integers reach FloorMod, and only floats Mod.
const Names& binaryNames() {
  static const Names kNames{{&op::Add, "ADD"},
                            {&op::Sub, "SUB"},
                            {&op::Mul, "MUL"},
                            {&op::Div, "REALDIV"},
                            {&op::Pow, "POW"},
                            {&op::Min, "MINIMUM"},
                            {&op::Max, "MAXIMUM"},
                            {&op::FloorMod, "MOD"},
                            {&op::Mod, "MOD"},
                            {&op::Atan2, "ATAN2"},
                            {&op::Equal, "EQUAL"},
                            {&op::NotEqual, "NOTEQUAL"},
                            {&op::Greater, "GREATER"},
                            {&op::GreaterOrEqual, "GREATER_EQUAL"},
                            {&op::And, "MUL"},
                            {&op::Or, "MAXIMUM"},
                            {&op::Xor, "NOTEQUAL"},
                            {&op::BitAnd, "BITWISE_AND"},
                            {&op::BitOr, "BITWISE_OR"},
                            {&op::BitXor, "BITWISE_XOR"},
                            {&op::ShiftLeft, "LEFTSHIFT"},
                            {&op::ShiftRight, "RIGHTSHIFT"}};
  return kNames;
}

const Names& reductionNames() {
  static const Names kNames{{&op::ReduceSum, "SUM"},
                            {&op::ReduceMean, "MEAN"},
                            {&op::ReduceProd, "PROD"},
                            {&op::ReduceMin, "MINIMUM"},
                            {&op::ReduceMax, "MAXIMUM"}};
  return kNames;
}

bool isByte(Element element) { return element == Element::I8 || element == Element::U8; }
Element carrierOf(Element element) { return isFloat(element) ? element : Element::I32; }

const char* dataTypeOf(Element element) {
  return isFloat(element)         ? "DT_FLOAT"
         : element == Element::I8 ? "DT_INT8"
         : element == Element::U8 ? "DT_UINT8"
                                  : "DT_INT32";
}

class Selector {
 public:
  explicit Selector(Rewriter& rewriter) : build_(rewriter) {}

  int64_t run() {
    const Region& main = build_.graph().main();
    std::vector<Element> outputs;
    for (const Value* result : main.results()) outputs.push_back(result->type.element);
    const std::vector<Node*> nodes = build_.nodes();
    for (Value* argument : main.arguments()) admit(argument, main.front());
    for (Node* node : nodes) {
      if (node->parent() != nullptr && !node->is(op::Return)) visit(*node);
    }
    build_.at(main.terminator());
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (isByte(outputs[i])) {
        const Layout layout = main.results()[i]->layout;
        main.terminator().setOperand(i, narrowed(main.results()[i], outputs[i]));
        main.results()[i]->layout = layout;
      }
    }
    return selected_;
  }

 private:
  Value* emit(const OpDef& op, const Values& operands, Attributes attributes, Type type) {
    type.contents.reset();
    return build_.createTyped(op, operands, std::move(attributes), {type}).result();
  }
  Value* castTo(Value* x, Element to) {
    return emit(mnn_op::Cast, {x}, {{"dstT", dataTypeOf(to)}}, x->type.withElement(to));
  }
  Value* integer(int64_t value) { return build_.scalar(Element::I32, value); }
  Value* arithmetic(const char* name, Value* a, Value* b, const Type& type) {
    return emit(mnn_op::BinaryOp, {a, b}, {{"opType", name}, {"T", dataTypeOf(a->type.element)}}, type);
  }

  // An input or a constant that is stored as bytes gets a Cast in front of its readers.
  void admit(Value* value, Node& before) {
    if (!isByte(value->type.element)) {
      value->type.element = carrierOf(value->type.element);
      return;
    }
    build_.at(before);
    const std::vector<Use> uses(value->uses().begin(), value->uses().end());
    Value* wide = castTo(value, Element::I32);
    for (const Use& use : uses) use.node->setOperand(use.index, wide);
  }

  // The bytes that a value was widened from, if it was.
  static Value* bytesOf(const Value* value) {
    const Node* cast = value->producedBy(mnn_op::Cast);
    return cast != nullptr && isByte(cast->operand(0)->type.element) ? cast->operand(0) : nullptr;
  }

  Value* narrowed(Value* value, Element element) {
    if (const ConstantPtr constant = value->constant()) return build_.constant(recipe::cast(constant, element));
    Value* bytes = bytesOf(value);
    return bytes != nullptr && bytes->type.element == element ? bytes : castTo(value, element);
  }

  Value* wrapped(Value* x, Element element) {
    const int64_t range = int64_t{1} << (8 * sizeOf(element));
    const auto with = [&](const char* name, Value* value, int64_t number) {
      return arithmetic(name, value, integer(number), x->type);
    };
    if (!isSigned(element)) return with("BITWISE_AND", x, range - 1);
    return with("SUB", with("BITWISE_AND", with("ADD", x, range / 2), range - 1), range / 2);
  }

  void visitConstant(Node& node) {
    const ConstantPtr value = node.result()->constant();
    const Encoding* encoding = value->encoding();
    if (isByte(value->element()) && value->count() > kWidenedBytes) return admit(node.result(), *node.next());
    if (encoding != nullptr && encoding->kind == Encoding::Kind::Quantized)
      node.attributes.set({attr::value, recipe::decoded(value)});
    if (value->element() == carrierOf(value->element())) return;
    // Clamped, not wrapped: what is beyond 32 bits here is only a bound.
    node.attributes.set({attr::value, recipe::saturatedToInt32(value)});
    node.result()->type = typeOf(*node.result()->constant());
  }

  void visit(Node& node) {
    if (node.is(op::Constant)) return visitConstant(node);
    const Element element = node.results().empty() ? Element::F32 : node.result()->type.element;
    for (Value* result : node.results()) result->type = result->type.withElement(carrierOf(result->type.element));
    for (const Region* region : node.regions()) {
      for (Value* argument : region->arguments())
        argument->type = argument->type.withElement(carrierOf(argument->type.element));
    }
    if (node.op->isMnn()) return;
    ++selected_;
    if (!node.regions().empty()) {
      node.op = node.is(op::If) ? &mnn_op::If : &mnn_op::While;
      return;
    }
    build_.at(node);
    const bool mayOverflow = isOneOf(node, {&op::Add, &op::Sub, &op::Mul, &op::Div, &op::Neg, &op::Abs, &op::ShiftLeft,
                                            &op::ReduceSum, &op::ReduceProd, &op::CumSum}) ||
                             (node.is(op::Cast) && !isFloat(node.operand(0)->type.element));
    Value* result = node.op->has(kElementwise) ? selectElementwise(node) : selectOther(node);
    if (result == nullptr) fail(Code::Internal, cat(node.op->name, " was not lowered"));
    build_.replace(node,
                   mayOverflow && sizeOf(element) < 4 && element != Element::Bool ? wrapped(result, element) : result);
  }

  Value* selectUnary(const Node& node, const char* name) {
    if (isOneOf(node, {&op::Gelu, &op::GeluTanh}) && build_.options().useGeluApproximation) {
      name = "GELU";
      build_.remark(Severity::Note, Code::GeluApproximated,
                    "GELU is approximated. Each is off by up to 0.0005, which a deep model can magnify to several "
                    "percent of an output.",
                    "--check measures the cost. Without --useGeluApproximation, GELU is exact.");
    }
    return emit(mnn_op::UnaryOp, {node.operand(0)}, {{"opType", name}, {"T", dataTypeOf(node.result()->type.element)}},
                node.result()->type);
  }

  Value* selectReduction(const Node& node, const char* name) {
    const Type& type = node.result()->type;
    const Attributes attributes{{"operation", name},
                                {"dim", node.get(attr::axes)},
                                {"keepDims", node.get(attr::keepDims)},
                                {"dType", dataTypeOf(type.element)}};
    return emit(mnn_op::Reduction, {node.operand(0)}, attributes, type);
  }

  // The runtime broadcasts the third operand only when it also has to broadcast the second.
  Value* selectSelect(const Node& node) {
    const Type& type = node.result()->type;
    Values operands = node.operands();
    if (operands[2]->type.count() != 1 && !sameShape(operands[2]->type, type)) {
      const Type& second = operands[1]->type;
      Value* shape = build_.options().saveStaticModel && second.isStatic()
                         ? build_.constant(intConstant(Element::I32, {second.rank()}, second.staticDims()))
                         : emit(mnn_op::Shape, {operands[1]}, {}, {Element::I32});
      operands[2] = emit(mnn_op::BroadcastTo, {operands[2], shape}, {}, {type.element});
    }
    return emit(mnn_op::Select, operands, {}, type);
  }

  Value* selectElementwise(const Node& node) {
    const Type& type = node.result()->type;
    Value* x = node.operand(0);
    if (const char* name = nameIn(unaryNames(), node.op)) return selectUnary(node, name);
    if (node.is(op::Mul) && x == node.operand(1)) return selectUnary(node, "SQUARE");
    if (const char* name = nameIn(binaryNames(), node.op)) return arithmetic(name, x, node.operand(1), type);
    if (node.is(op::Not)) return arithmetic("SUB", integer(1), x, type);
    if (node.is(op::Select)) return selectSelect(node);
    if (node.is(op::Relu)) return emit(mnn_op::ReLU, {x}, {}, type);
    if (node.is(op::LeakyRelu)) return emit(mnn_op::ReLU, {x}, {{"slope", node.get(attr::alpha)}}, type);
    if (node.is(op::Clip))
      return emit(mnn_op::ReLU6, {x}, {{"minValue", node.get(attr::min)}, {"maxValue", node.get(attr::max)}}, type);
    if (node.is(op::Dropout)) return emit(mnn_op::Dropout, {x}, {}, type);
    if (node.is(op::Identity)) return emit(mnn_op::Identity, {x}, {}, type);
    if (!node.is(op::Cast)) return nullptr;
    return x->type.element == type.element ? x : castTo(bytesOf(x) != nullptr ? bytesOf(x) : x, type.element);
  }

  Value* selectReshape(const Node& node) {
    Value* shape = node.operand(1);
    const Type& type = node.result()->type;
    const auto mayBeZero = [](const Dim& dim) { return !dim.isStatic() || dim == 0; };
    const ConstantPtr known = shape->constant();
    if (node.get(attr::allowZero) && (known ? std::ranges::count(toInts(*known), 0) > 0
                                            : !type.hasRank() || std::ranges::any_of(type.dims(), mayBeZero))) {
      // The runtime reads a 0 as a size only from a shape that is tagged NHWC, and a sum has its first operand's tag.
      Value* zero = build_.constant(intConstant(Element::I32, {1}, Ints{0}));
      zero->layout = Layout::NHWC;
      shape = arithmetic("ADD", zero, shape, shape->type);
      shape->layout = Layout::NHWC;
    }
    return emit(mnn_op::Reshape, {node.operand(0), shape}, {{"dimType", "NCHW"}}, type);
  }

  // A table of bytes stays one, and only the rows that are read get widened.
  Value* selectGather(const Node& node) {
    const Type& type = node.result()->type;
    Value* bytes = bytesOf(node.operand(0));
    Value* table = bytes != nullptr ? bytes : node.operand(0);
    Value* rows = emit(mnn_op::GatherV2, {table, node.operand(1), integer(node.get(attr::axis))}, {},
                       type.withElement(table->type.element));
    return bytes != nullptr ? castTo(rows, type.element) : rows;
  }

  // The runtime transposes a matrix while it packs it.
  Value* selectMatMul(const Node& node) {
    Values operands = node.operands();
    Attributes attributes;
    for (size_t i = 0; i < 2; ++i) {
      const Node* permute = soleProducer(node.operand(i), mnn_op::Permute, node);
      if (permute == nullptr || !node.operand(1 - i)->type.hasRank() || node.operand(1 - i)->type.rank() < 2) continue;
      Ints order = permute->attributes.ints("dims");
      if (order.size() < 2) continue;
      std::swap(order[order.size() - 1], order[order.size() - 2]);
      if (!std::ranges::is_sorted(order)) continue;
      operands[i] = permute->operand(0);
      attributes.set({i == 0 ? "transposeA" : "transposeB", true});
    }
    return emit(mnn_op::MatMul, operands, std::move(attributes), node.result()->type);
  }

  Value* selectOther(const Node& node) {
    const Type& type = node.result()->type;
    const auto as = [&](const OpDef& op, Attributes attributes = {}) {
      return emit(op, node.operands(), std::move(attributes), type);
    };
    const auto withAxis = [&](const OpDef& op) {
      Values operands = node.operands();
      operands.push_back(integer(node.get(attr::axis)));
      return emit(op, operands, {}, type);
    };
    if (const char* name = nameIn(reductionNames(), node.op)) return selectReduction(node, name);
    if (node.is(op::Reshape)) return selectReshape(node);
    if (node.is(op::Gather)) return selectGather(node);
    if (node.is(op::MatMul)) return selectMatMul(node);
    if (node.is(op::Shape)) return as(mnn_op::Shape);
    if (node.is(op::Squeeze)) return as(mnn_op::Squeeze, {{"squeezeDims", node.get(attr::axes)}});
    if (node.is(op::Unsqueeze)) return as(mnn_op::Unsqueeze, {{"squeezeDims", node.get(attr::axes)}});
    if (node.is(op::Transpose))
      return node.get(attr::perm).size() < 2 ? node.operand(0) : as(mnn_op::Permute, {{"dims", node.get(attr::perm)}});
    if (node.is(op::Concat)) return as(mnn_op::Concat, {{"axis", node.get(attr::axis)}});
    if (node.is(op::Softmax)) return as(mnn_op::Softmax, {{"axis", node.get(attr::axis)}});
    if (node.is(op::ArgMax)) return as(mnn_op::ArgMax, {{"axis", node.get(attr::axis)}, {"topK", 1}});
    if (node.is(op::ArgMin)) return as(mnn_op::ArgMin, {{"axis", node.get(attr::axis)}, {"topK", 1}});
    if (node.is(op::Expand)) return as(mnn_op::BroadcastTo);
    if (node.is(op::Tile)) return as(mnn_op::Tile);
    if (node.is(op::Range)) return as(mnn_op::Range);
    if (node.is(op::GatherND)) return as(mnn_op::GatherND);
    if (node.is(op::GatherElements)) return withAxis(mnn_op::GatherElements);
    if (node.is(op::CumSum)) return withAxis(mnn_op::CumSum);
    if (node.is(op::RandomUniform))
      return as(mnn_op::RandomUniform, {{"low", node.get(attr::low)}, {"high", node.get(attr::high)}});
    if (node.is(op::RandomNormal))
      return as(mnn_op::RandomNormal, {{"low", node.get(attr::mean)}, {"high", node.get(attr::scale)}});
    if (!node.is(op::NonZero)) return nullptr;
    Value* x = node.operand(0);
    Value* mask = arithmetic("NOTEQUAL", x, build_.scalar(x->type.element, 0), x->type.withElement(Element::I32));
    return emit(mnn_op::Where, {mask}, {}, type);
  }

  Rewriter& build_;
  int64_t selected_ = 0;
};

}  // namespace

int64_t selectOps(Rewriter& rewriter) { return Selector(rewriter).run(); }

}  // namespace tomnn
