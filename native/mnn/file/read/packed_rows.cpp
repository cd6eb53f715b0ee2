// The exporter makes each linear layer a convolution of [rows, channels, 1, 1], packed before it and unpacked to
// [1, rows, channels] after it. RoPE takes only the packed form. Attention, norms and elementwise ops can take it too,
// and then whole layers need no conversion.
#include "mnn/file/read/packed_rows.hpp"

#include <algorithm>

#include "mnn/file/net_editor.hpp"
#include "mnn/ops/ops.hpp"
#include "support/text.hpp"

namespace tomnn::mnn_file {
namespace {

// The widest block of channels, on any processor. Whole blocks have no filler for a norm or a function to spoil.
constexpr int64_t kBlock = 16;

// What is known of a tensor.
struct Facts {
  // The packed tensor that has the same elements, and its channels.
  int64_t packed = -1;
  int64_t channels = 0;
  // Its own last size, if its shape is [1, rows, width].
  int64_t width = 0;
  const Record* producer = nullptr;
};

bool packs(const Record& op) {
  const Record* conversion = parametersIf(op, mnn_op::ConvertTensor);
  return conversion != nullptr && conversion->member("dest") == "NC4HW4";
}

bool givesPacked(const Record& op) { return op.member("type") == "Convolution" || packs(op); }

bool isPointwise(const Record& convolution) {
  const Record& common = *convolution.child("common");
  return common.integer("kernelX") == 1 && common.integer("kernelY") == 1 && common.integer("padX") == 0 &&
         common.integer("padY") == 0 && !common.has("pads");
}

// Whether it treats each row alike, wherever the channels lie.
bool worksByRow(const Record& op, size_t operands) {
  if (const Record* norm = parametersIf(op, mnn_op::LayerNorm))
    return operands == 1 && norm->ints("axis") == Ints{-1} && norm->integer("group") <= 1;
  if (parametersIf(op, mnn_op::UnaryOp) != nullptr) return operands == 1;
  return operands == 2 && parametersIf(op, mnn_op::BinaryOp) != nullptr &&
         (op.child("main")->member("opType") == "ADD" || op.child("main")->member("opType") == "MUL");
}

class Packer {
 public:
  explicit Packer(Record& root) : root_(root), net_(root), facts_(root.texts("tensorName").size()) {}

  void run() {
    for (const Record& op : root_.records("oplists")) {
      for (const int64_t index : op.ints("outputIndexes")) facts_[index].producer = &op;
      visit(op);
    }
    net_.finish();
  }

 private:
  void visit(Record op) {
    Ints inputs = op.ints("inputIndexes");
    const Ints outputs = op.ints("outputIndexes");
    if (inputs.empty()) return net_.append(std::move(op));
    const Facts first = facts_[inputs[0]];
    const bool isPackedRows = first.packed >= 0 && first.producer != nullptr && givesPacked(*first.producer);
    const std::string_view type = op.member("type");
    if (const Record* rotation = parametersIf(op, mnn_op::RoPE); rotation != nullptr && inputs.size() > 1) {
      inputs[0] = packed(inputs[0], rotation->integer("num_head") * rotation->integer("head_dim"));
      inputs[1] = packed(inputs[1], rotation->integer("kv_num_head") * rotation->integer("head_dim"));
    } else if (parametersIf(op, mnn_op::Attention) != nullptr && inputs.size() > 2) {
      const Record* rotation = first.producer != nullptr ? parametersIf(*first.producer, mnn_op::RoPE) : nullptr;
      if (rotation != nullptr) return visitAttention(std::move(op), inputs, *rotation);
    } else if (const Record* convolution = parametersIf(op, mnn_op::Convolution)) {
      if (isPackedRows && isPointwise(*convolution) && inputs.size() == 1) {
        inputs[0] = first.packed;
        markPacked(outputs[0], outputs[0], convolution->child("common")->integer("outputCount"));
      }
    } else if (type == "Reshape") {
      const Ints dims = targetOf(op);
      markPacked(outputs[0], first.packed, first.channels);
      if (dims.size() == 3 && dims[0] == 1) facts_[outputs[0]].width = dims[2];
    } else if (const Record* conversion = parametersIf(op, mnn_op::ConvertTensor)) {
      if (packs(op)) visitPacking(inputs[0], outputs[0]);
      if (isPackedRows && conversion->member("dest") == "NCHW") markPacked(outputs[0], first.packed, first.channels);
    } else if (worksByRow(op, inputs.size()) && hasRowsOnly(inputs)) {
      for (int64_t& input : inputs) input = packed(input, first.width);
      if (type == "LayerNorm") op.setMember("defaultDimentionFormat", "NC4HW4");
      return appendPacked(std::move(op), inputs, first.width);
    }
    op.setInts("inputIndexes", inputs);
    net_.append(std::move(op));
  }

  void visitAttention(Record op, Ints inputs, const Record& rotation) {
    const int64_t headSize = rotation.integer("head_dim");
    const Facts value = facts_[inputs[2]];
    if (value.packed >= 0 && value.channels == rotation.integer("kv_num_head") * headSize) inputs[2] = value.packed;
    op.child("main")->set("output_c4", int64_t{1});
    appendPacked(std::move(op), inputs, rotation.integer("num_head") * headSize);
  }

  // Where the exporter packs a layer's input.
  void visitPacking(int64_t input, int64_t output) {
    const Facts rows = facts_[input];
    const Ints dims = rows.producer != nullptr ? targetOf(*rows.producer) : Ints();
    if (dims.size() != 4 || dims[1] <= 0 || dims != Ints{-1, dims[1], 1, 1}) return;
    markPacked(output, rows.packed >= 0 && rows.channels == dims[1] ? rows.packed : output, dims[1]);
  }

  // Empty unless the op is a Reshape to a constant shape.
  Ints targetOf(const Record& op) const {
    if (op.member("type") != "Reshape") return {};
    const Ints inputs = op.ints("inputIndexes");
    const Record* source = inputs.size() > 1 ? facts_[inputs[1]].producer : &op;
    if (source == nullptr) return {};
    if (const Record* blob = parametersIf(*source, mnn_op::Const)) return blob->ints("int32s");
    const Record* reshape = source == &op ? parametersIf(op, mnn_op::Reshape) : nullptr;
    return reshape != nullptr ? reshape->ints("dims") : Ints();
  }

  // All of one width, and one of them packed already.
  bool hasRowsOnly(const Ints& inputs) const {
    const int64_t width = facts_[inputs[0]].width;
    const auto isRows = [&](int64_t index) { return facts_[index].width == width; };
    const auto isPacked = [&](int64_t index) { return facts_[index].packed >= 0; };
    return width > 0 && width % kBlock == 0 && std::ranges::all_of(inputs, isRows) &&
           std::ranges::any_of(inputs, isPacked);
  }

  void markPacked(int64_t tensor, int64_t packed, int64_t channels) {
    facts_[tensor].packed = packed;
    facts_[tensor].channels = channels;
  }

  int64_t addTensor(int64_t namesake, std::string_view suffix) {
    facts_.emplace_back();
    return net_.addTensor(cat(net_.nameOf(namesake), suffix));
  }

  void appendReshape(int64_t input, int64_t output, const Ints& dims) {
    net_.append(mnn_op::Reshape, net_.nameOf(output), {input}, output);
    net_.lastParameters().setInts("dims", dims);
  }

  void appendConversion(int64_t input, int64_t output, std::string_view from, std::string_view to) {
    net_.append(mnn_op::ConvertTensor, net_.nameOf(output), {input}, output);
    Record& conversion = net_.lastParameters();
    conversion.setMember("source", from);
    conversion.setMember("dest", to);
  }

  int64_t packed(int64_t tensor, int64_t channels) {
    if (facts_[tensor].packed >= 0 && facts_[tensor].channels == channels) return facts_[tensor].packed;
    const int64_t rows = addTensor(tensor, "/rows");
    const int64_t result = addTensor(tensor, "/packed");
    appendReshape(tensor, rows, {-1, channels, 1, 1});
    appendConversion(rows, result, "NCHW", "NC4HW4");
    markPacked(tensor, result, channels);
    return result;
  }

  // The op's own result is unpacked from a new one, for the readers that need it.
  void appendPacked(Record op, const Ints& inputs, int64_t channels) {
    const int64_t output = op.ints("outputIndexes")[0];
    const int64_t result = addTensor(output, "/packed");
    const int64_t rows = addTensor(output, "/rows");
    op.setInts("inputIndexes", inputs);
    op.setInts("outputIndexes", {result});
    op.set("name", net_.nameOf(result));
    net_.append(std::move(op));
    appendConversion(result, rows, "NC4HW4", "NCHW");
    appendReshape(rows, output, {1, -1, channels});
    markPacked(output, result, channels);
    facts_[output].width = channels;
  }

  Record& root_;
  NetEditor net_;
  std::vector<Facts> facts_;  // By tensor index.
};

}  // namespace

bool hasUnpackedRotation(const Record& root) {
  std::vector<bool> isPlain(root.texts("tensorName").size());
  for (const Record& op : root.records("oplists")) {
    const Ints inputs = op.ints("inputIndexes");
    if (op.member("type") == "RoPE" && !inputs.empty() && inputs[0] >= 0 && isPlain[inputs[0]]) return true;
    for (const int64_t index : op.ints("outputIndexes")) isPlain[index] = !givesPacked(op);
  }
  return false;
}

void packRows(Record& root) { Packer(root).run(); }

}  // namespace tomnn::mnn_file
