// The exporter makes each linear layer a convolution of [rows, channels, 1, 1], packed before it and unpacked to
// [1, rows, channels] after it. RoPE takes only the packed form. Attention, norms and elementwise ops can take it too,
// and then whole layers need no conversion.
#include "mnn/lower/pack_rows.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "mnn/file/op_record.hpp"
#include "mnn/ops/ops.hpp"
#include "ops/builder.hpp"

namespace tomnn {
namespace {

bool convertsTo(const Node& node, std::string_view layout) {
  return node.is(mnn_op::ConvertTensor) && parametersOf(node).member("dest") == layout;
}

bool isMadePacked(const Value* value) {
  const Node* maker = value->producer();
  return maker != nullptr && (maker->is(mnn_op::Convolution) || convertsTo(*maker, "NC4HW4"));
}

bool isPointwise(const Record& common) {
  return common.integer("kernelX") == 1 && common.integer("kernelY") == 1 && common.integer("padX") == 0 &&
         common.integer("padY") == 0 && !common.has("pads");
}

// Whether it treats each row alike, wherever the channels lie.
bool worksByRow(const Node& node) {
  if (node.is(mnn_op::BinaryOp)) return isAmong(parametersOf(node).member("opType"), {"ADD", "MUL"});
  if (!node.is(mnn_op::LayerNorm)) return node.is(mnn_op::UnaryOp);
  const Record norm = parametersOf(node);
  return node.operands().size() == 1 && norm.ints("axis") == Ints{-1} && norm.integer("group") <= 1;
}

// Empty unless the value is reshaped to a constant shape.
Ints reshapeTargetOf(const Value* value) {
  const Node* reshape = value->producedBy(mnn_op::Reshape);
  if (reshape == nullptr) return {};
  if (reshape->operands().size() == 1) return parametersOf(*reshape).ints("dims");
  const ConstantPtr shape = reshape->operand(1)->constant();
  return shape && shape->element() == Element::I32 ? toInts(*shape) : Ints();
}

class Packer {
 public:
  explicit Packer(Graph& graph) : build_(graph, Builder::Folding::None) {
    const std::span<const std::string> names = graph.stored->root.texts("tensorName");
    takenNames_.insert(names.begin(), names.end());
  }

  void visit(Node& node) {
    if (node.operands().empty()) return;
    build_.insertBefore(node);
    build_.origins = node.origins;
    const Facts first = facts_[node.operand(0)];
    const bool isPackedRows = first.packed != nullptr && isMadePacked(node.operand(0));
    if (node.is(mnn_op::RoPE) && node.operands().size() > 1) {
      const Record rotation = parametersOf(node);
      node.setOperand(0, packed(node.operand(0), rotation.integer("num_head") * rotation.integer("head_dim")));
      node.setOperand(1, packed(node.operand(1), rotation.integer("kv_num_head") * rotation.integer("head_dim")));
    } else if (node.is(mnn_op::Attention) && node.operand(0)->producedBy(mnn_op::RoPE) != nullptr) {
      visitAttention(node, parametersOf(*node.operand(0)->producer()));
    } else if (node.is(mnn_op::Convolution) && isPackedRows && node.operands().size() == 1) {
      const Record common = *parametersOf(node).child("common");
      if (!isPointwise(common)) return;
      node.setOperand(0, first.packed);
      facts_[node.result()] = {node.result(), common.integer("outputCount")};
    } else if (node.is(mnn_op::Reshape)) {
      const Ints dims = reshapeTargetOf(node.result());
      facts_[node.result()] = {first.packed, first.channels, dims.size() == 3 && dims[0] == 1 ? dims[2] : 0};
    } else if (convertsTo(node, "NC4HW4")) {
      // Where the exporter packs a layer's input.
      const Ints dims = reshapeTargetOf(node.operand(0));
      if (dims.size() != 4 || dims[1] <= 0 || dims != Ints{-1, dims[1], 1, 1}) return;
      const bool isPackedAlready = first.packed != nullptr && first.channels == dims[1];
      facts_[node.result()] = {isPackedAlready ? first.packed : node.result(), dims[1]};
    } else if (convertsTo(node, "NCHW") && isPackedRows) {
      facts_[node.result()] = {first.packed, first.channels};
    } else if (worksByRow(node) && hasRowsOnly(node.operands())) {
      Values operands = node.operands();
      for (Value*& operand : operands) operand = packed(operand, first.width);
      if (node.is(mnn_op::LayerNorm)) node.attributes.set({"defaultDimentionFormat", "NC4HW4"});
      replaceByPacked(node, operands, first.width);
    }
  }

 private:
  // What is known of a value.
  struct Facts {
    // The packed value that has the same elements, and its channels.
    Value* packed = nullptr;
    int64_t channels = 0;
    // Its own last size, if its shape is [1, rows, width].
    int64_t width = 0;
  };

  void visitAttention(Node& node, const Record& rotation) {
    const int64_t headSize = rotation.integer("head_dim");
    Values operands = node.operands();
    const Facts value = facts_[operands[2]];
    if (value.packed != nullptr && value.channels == rotation.integer("kv_num_head") * headSize)
      operands[2] = value.packed;
    node.attributes.set({"output_c4", true});
    replaceByPacked(node, operands, rotation.integer("num_head") * headSize);
  }

  // All of one width, and one of them packed already.
  bool hasRowsOnly(const Values& operands) {
    // The widest block of channels, on any processor. Whole blocks have no filler for a norm or a function to spoil.
    constexpr int64_t kBlock = 16;
    const int64_t width = facts_[operands[0]].width;
    const auto isRows = [&](const Value* operand) { return facts_[operand].width == width; };
    const auto isPacked = [&](const Value* operand) { return facts_[operand].packed != nullptr; };
    return width > 0 && width % kBlock == 0 && std::ranges::all_of(operands, isRows) &&
           std::ranges::any_of(operands, isPacked);
  }

  // The writer names a result whose name is taken.
  Value* add(const OpDef& op, const Values& operands, Attributes attributes, const std::string& name) {
    Value* result = build_.createTyped(op, operands, std::move(attributes), {Type()}).result();
    if (takenNames_.insert(name).second) result->name = name;
    return result;
  }

  Value* packed(Value* x, int64_t channels) {
    Facts& facts = facts_[x];
    if (facts.packed != nullptr && facts.channels == channels) return facts.packed;
    Value* rows = add(mnn_op::Reshape, {x}, {{"dims", Ints{-1, channels, 1, 1}}}, x->name + "/rows");
    facts.packed = add(mnn_op::ConvertTensor, {rows}, {{"source", "NCHW"}, {"dest", "NC4HW4"}}, x->name + "/packed");
    facts.packed->layout = Layout::NC4HW4;
    facts.channels = channels;
    return facts.packed;
  }

  // The node's own result is unpacked from a new one, for the readers that need it.
  void replaceByPacked(Node& node, const Values& operands, int64_t channels) {
    if (node.results().size() != 1) fail(Code::DamagedFile, cat("'", node.result()->name, "' has too many outputs"));
    const std::string& name = node.result()->name;
    Value* result = add(*node.op, operands, node.attributes, name + "/packed");
    result->layout = Layout::NC4HW4;
    Value* rows = add(mnn_op::ConvertTensor, {result}, {{"source", "NC4HW4"}, {"dest", "NCHW"}}, name + "/rows");
    Value* plain = add(mnn_op::Reshape, {rows}, {{"dims", Ints{1, -1, channels}}}, name);
    plain->name = name;
    facts_[plain] = {result, channels, channels};
    node.result()->replaceUsesWith(plain);
    node.erase();
  }

  Builder build_;
  std::unordered_map<const Value*, Facts> facts_;
  std::unordered_set<std::string> takenNames_;
};

}  // namespace

void packRows(Graph& graph, const Options& options) {
  const auto rotatesPlainRows = [](const Node* node) {
    return node->is(mnn_op::RoPE) && !node->operands().empty() && !isMadePacked(node->operand(0));
  };
  if (std::ranges::none_of(allNodes(graph.main()), rotatesPlainRows)) return;
  if (!options.transformerFuseC4 || options.optimizeLevel == 0 || !graph.stored->mayBeRewritten) {
    return graph.remark(
        {.code = Code::RuntimeLimit,
         .message = "The runtime cannot run the model's RoPE ops until their operands are packed.",
         .hint = "Convert the .mnn file again with transformerFuseC4 and optimizeLevel 1, the defaults.",
         .severity = Severity::Warning});
  }
  Packer packer(graph);
  for (Node& node : graph.main()) packer.visit(node);
  graph.remark({.code = Code::NeedsRuntimeFeature,
                .message = "The fused ops pass packed tensors, which needs MNN 3.6.1 built with "
                           "MNN_SUPPORT_TRANSFORMER_FUSE.",
                .severity = Severity::Note});
}

}  // namespace tomnn
