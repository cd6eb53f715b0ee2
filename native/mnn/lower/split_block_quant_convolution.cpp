// conv(x, w)  ->  conv(first channels of x, first block of w) + conv(next channels of x, next block of w) + ...
// With `splitBlockQuant`, for backends that take one scale for each output channel.
#include <bit>

#include "mnn/file/op_record.hpp"
#include "mnn/file/write/quantized_weights.hpp"
#include "mnn/lower/runtime_ops.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"

namespace tomnn {
namespace {

// The parameters of each block's convolution, still with the whole one's bias and channels. None for a single block.
using Blocks = Records;

// The part of each row that belongs to one block.
ConstantPtr shareOf(const ConstantPtr& rowsOfBlocks, int64_t rows, int64_t blocks, int64_t block) {
  const int64_t length = rowsOfBlocks->count() / (rows * blocks);
  return recipe::sliced(recipe::reshaped(rowsOfBlocks, {rows, blocks * length}), 1, block * length, length);
}

// By the scales that the weights have, or that the writer will give them.
Blocks blocksOfFloats(const Record& table, const Options& options) {
  const Record& common = *table.child("common");
  const ConstantPtr weights = table.numbers("weight");
  const int64_t rows = common.integer("outputCount");
  const int64_t channels = common.integer("inputCount");
  if (!weights || common.integer("group") != 1 ||
      weights->count() != product(Ints{rows, channels, common.integer("kernelX"), common.integer("kernelY")})) {
    return {};
  }
  const Encoding* encoding = weights->encoding();
  int64_t size = options.weightQuantBits != 0 && !options.fp16 ? options.weightQuantBlock : 0;
  if (encoding != nullptr && encoding->kind == Encoding::Kind::Quantized) {
    size = channels / encoding->scales->dims().at(1);
  } else if (size <= 0 || size % kBlockMultiple != 0 || channels % size != 0) {
    return {};
  }
  if (size == channels) return {};
  // A file has flat weights, and lowering shaped ones, whose encoding a slice keeps.
  const bool isShaped = weights->dims().size() > 1 && weights->dims()[1] == channels;
  Blocks blocks(static_cast<size_t>(channels / size), table);
  for (int64_t block = 0; block < std::ssize(blocks); ++block) {
    blocks[block].set("weight", isShaped ? recipe::sliced(weights, 1, block * size, size)
                                         : shareOf(weights, rows, std::ssize(blocks), block));
  }
  return blocks;
}

// Codes that a file already has are cut as they are packed.
Blocks blocksOfCodes(const Record& table) {
  const Record& common = *table.child("common");
  const Record& stored = *table.child("quanParameter");
  const ConstantPtr buffer = stored.numbers("buffer");
  const ConstantPtr scales = stored.numbers(scalesFieldOf(stored));
  const int64_t rows = common.integer("outputCount");
  const int64_t scalesPerBlock = rows * (stored.integer("readType") != 0 ? 2 : 1);
  if (!buffer || !scales || rows <= 0 || scales->count() <= scalesPerBlock) return {};

  const auto expect = [](bool holds) {
    if (holds) return;
    fail(Code::UnsupportedAttribute,
         "splitBlockQuant cannot split it: its codes are not whole bytes for each block of channels");
  };
  const int64_t count = scales->count() / scalesPerBlock;
  const int64_t channels = common.integer("inputCount");
  const Ints start = toInts(*recipe::sliced(buffer, 0, 0, std::min<int64_t>(buffer->count(), 18)));
  const int64_t tableStart = 1 + start.front() * (stored.integer("shapeInt32") != 0 ? 4 : 2);
  expect(tableStart >= 1 && tableStart < std::ssize(start) && channels > 0 && channels % count == 0);
  const auto levels = static_cast<uint8_t>(start[static_cast<size_t>(tableStart)] - 1) + 1U;
  const int64_t length = product(Ints{channels / count, common.integer("kernelX"), common.integer("kernelY")});
  const int64_t bits = std::max<int64_t>(std::bit_width(levels - 1), 1);
  const int64_t codesStart = tableStart + 1 + levels;
  const int64_t codeBytes = product(Ints{rows, count, length, bits}) / 8;
  expect(length > 0 && length * bits % 8 == 0 && codesStart + codeBytes <= buffer->count() &&
         scales->count() % scalesPerBlock == 0 && common.integer("group") == 1);
  const std::vector<uint8_t> shape = shapeHeaderOf(rows, length);
  const ConstantPtr header = intConstant(Element::I8, {std::ssize(shape)}, Ints(shape.begin(), shape.end()));
  const ConstantPtr values = recipe::sliced(buffer, 0, tableStart, 1 + levels);
  const ConstantPtr codes = recipe::sliced(buffer, 0, codesStart, codeBytes);

  Blocks blocks(static_cast<size_t>(count), table);
  for (int64_t block = 0; block < count; ++block) {
    Record& part = *blocks[block].child("quanParameter");
    const ConstantPtr share = recipe::reshaped(shareOf(codes, rows, count, block), {codeBytes / count});
    part.set("buffer", recipe::concatenated({header, values, share}, 0));
    part.set(scalesFieldOf(stored), shareOf(scales, rows, count, block));
    part.set("shapeInt32", int64_t{needsWideShape(rows, length)});
    if (stored.integer("readType") != 0) part.set("readType", rows);
  }
  return blocks;
}

// In TensorFlow's form, which every release has.
Value* channelsOf(Value* x, int64_t start, int64_t count, Builder& build) {
  const auto pair = [&](int64_t batch, int64_t channel) {
    return build.constant(intConstant(Element::I32, {2}, Ints{batch, channel}));
  };
  Value* part = applyAlike(mnn_op::StridedSlice, {x, pair(0, start), pair(0, start + count), pair(1, 1)},
                           {{"endMask", 1}}, build);
  if (part->type.hasRank() && part->type.rank() > 1) (*part->type.shape)[1] = count;
  return part;
}

}  // namespace

bool splitBlockQuantConvolution(Node& node, Rewriter& rewriter) {
  if (!rewriter.options().splitBlockQuant || !node.is(mnn_op::Convolution) || node.operands().size() != 1) return false;
  const Record op = recordOf(node);
  const StoredNet* source = rewriter.graph().stored.get();
  const Record* codes = op.child("main")->child("quanParameter");
  const bool hasCodes = codes != nullptr && codes->integer("type") == kCodesType;
  if (op.has("externalPath") || (externalParameterOf(op) != nullptr && !(source && source->weights))) {
    if (!hasCodes) return false;
    fail(Code::MissingExternalData, "splitBlockQuant needs the weights, and the model only refers to them",
         "Convert it to a .mnn file, put the .weight file beside that, and split that model.");
  }
  const Record whole = parametersWithData(op, source);
  if (!whole.numbers("bias") || !whole.has("common")) return false;
  Blocks blocks = hasCodes ? blocksOfCodes(whole) : blocksOfFloats(whole, rewriter.options());
  if (blocks.empty()) return false;

  const Record& common = *whole.child("common");
  const int64_t size = common.integer("inputCount") / std::ssize(blocks);
  Value* sum = nullptr;
  for (int64_t start = 0; Record& part : blocks) {
    if (start > 0) part.set("bias", recipe::filled({common.integer("outputCount")}, 0));
    part.child("common")->set("inputCount", size);
    for (const char* activation : {"relu", "relu6"}) part.child("common")->remove(activation);
    Attributes attributes;
    addFields(part, attributes);
    Value* x = channelsOf(node.operand(0), start, size, rewriter);
    Value* term = rewriter.createTyped(mnn_op::Convolution, {x}, std::move(attributes), {node.result()->type}).result();
    sum = sum != nullptr ? floatBinary("ADD", sum, term, rewriter) : term;
    start += size;
  }
  if (common.integer("relu6") != 0) {
    sum = applyAlike(mnn_op::ReLU6, {sum}, {{"minValue", 0.0F}, {"maxValue", 6.0F}}, rewriter);
  } else if (common.integer("relu") != 0) {
    sum = applyAlike(mnn_op::ReLU, {sum}, {}, rewriter);
  }
  return replaceInPlace(node, sum, rewriter);
}

}  // namespace tomnn
