// ONNX Runtime's ops over weights that are quantised in blocks and packed into bytes.
#include "import/onnx/fused_ops.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"

namespace tomnn::onnx {
namespace {

using namespace compose;

int readBits(OnnxNode& node) {
  const int64_t bits = node.integer("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) node.refuse("bits");
  return static_cast<int>(bits);
}

// Each row starts at a byte.
ConstantPtr unpackedRows(const ConstantPtr& bytes, int bits, int64_t rows, int64_t columns) {
  const int perByte = 8 / bits;
  const int64_t rowBytes = ceilDiv(columns, perByte);
  require(bytes->element() == Element::U8 && bytes->count() == checkedMul(rows, rowBytes),
          "a packed tensor does not hold ", rows, " rows of ", columns, " numbers");
  if (bits == 8) return recipe::reshaped(bytes, {rows, columns});
  const ConstantPtr numbers = recipe::unpacked(bytes, bits, Element::U8, {rows, rowBytes * perByte});
  return columns % perByte == 0 ? numbers : recipe::sliced(numbers, 1, 0, columns);
}

Value* importMatMulNBits(OnnxNode& node, Builder& build) {
  node.ignore("accuracy_level");
  refuseUnlessZero(node, "weight_prepacked");
  refuseInputs(node, 4, 4, "g_idx");
  const int bits = readBits(node);
  const int64_t inputs = node.integer("K");
  const int64_t outputs = node.integer("N");
  const int64_t block = node.integer("block_size");
  require(inputs > 0 && outputs > 0 && block > 0, "K, N and block_size must be positive");
  const int64_t blocks = ceilDiv(inputs, block);
  const int64_t padded = checkedMul(blocks, block);

  Value* codes = build.constant(unpackedRows(node.constantInput(1), bits, outputs, padded));
  Value* zeros = node.optionalInput(3);
  if (zeros == nullptr) {
    zeros = build.scalar(Element::F32, 1 << (bits - 1));
  } else if (isFloat(zeros->type.element)) {
    zeros = build.reshape(zeros, {outputs, blocks});
  } else {
    zeros = build.constant(unpackedRows(node.constantInput(3), bits, outputs, blocks));
  }
  Value* scales = build.reshape(node.input(2), {outputs, blocks});
  Value* weight = dequantize(build, codes, perBlock(build, codes, scales, zeros, 1, block), bits);

  // Padding the input, not cutting the weight, leaves the blocks whole.
  Value* x = node.input(0);
  if (padded != inputs) {
    require(x->type.rank() > 0, "the input is a scalar");
    Operands pads(2 * x->type.rank() - 1, 0);
    pads.emplace_back(padded - inputs);
    x = build.pad(x, pads);
  }
  return plus(build, build.matMul(x, build.transpose(weight, {1, 0})), node.optionalInput(5));
}

// The table stays as it is stored; only the rows that are asked for are dequantised.
Value* importGatherBlockQuantized(OnnxNode& node, Builder& build) {
  Value* table = node.input(0);
  const int64_t rank = table->type.rank();
  const int64_t gathered = checkedAxis(node.integer("gather_axis", 0), rank);
  const int64_t blocked = checkedAxis(node.integer("quantize_axis", 1), rank);
  const int64_t block = node.integer("block_size", 128);
  if (block <= 0) node.refuse("block_size");
  const int bits = readBits(node);
  const bool inBytes = node.inputType(0) == DataType::Uint8;
  if (inBytes && bits < 8 && gathered == rank - 1) node.refuse("gather_axis", "it is the packed axis");

  Value* indexes = wrapNegative(build, build.cast(node.input(1), Element::I64), build.dim(table, gathered));
  const auto pick = [&](Value* x, Value* rows, bool packed) {
    x = build.gather(x, rows, gathered);
    return packed ? unpackBytes(build, x, bits) : build.cast(x, Element::F32);
  };
  Value* codes = pick(table, indexes, inBytes);
  const auto forEachCode = [&](Value* x, bool packed) {
    if (blocked == gathered) return pick(x, build.div(indexes, block), packed);
    const int64_t axis = blocked < gathered ? blocked : blocked + indexes->type.rank() - 1;
    return build.gather(pick(x, indexes, packed), build.div(build.iota(build.dim(codes, axis)), block), axis);
  };
  Value* zeros = node.hasInput(3) ? forEachCode(node.input(3), inBytes)
                                  : build.scalar(Element::F32, inBytes ? 1 << (bits - 1) : 0);
  return build.mul(build.sub(codes, zeros), forEachCode(node.input(2), false));
}

}  // namespace

OpRows ortBlockOps() {
  return {
      {"com.microsoft.MatMulNBits", importMatMulNBits, "Constant weights, without `g_idx`."},
      {"com.microsoft.GatherBlockQuantized", importGatherBlockQuantized, "Indexes must be in range."},
  };
}

}  // namespace tomnn::onnx
