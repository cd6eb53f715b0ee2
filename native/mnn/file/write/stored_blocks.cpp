#include "mnn/file/write/stored_blocks.hpp"

#include <algorithm>
#include <bit>

#include "mnn/file/write/stored_weights.hpp"
#include "mnn/ops/ops.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

constexpr int64_t kCodesType = 1;

[[noreturn]] void refuse(const Record& op) {
  throw Failure(
      {{.code = Code::UnsupportedAttribute,
        .message = "splitBlockQuant cannot split it: its codes are not whole bytes for each block of channels",
        .node = std::string(op.text("name")),
        .op = "Convolution"}});
}

// The part of each row that belongs to one block.
ConstantPtr shareOf(const ConstantPtr& rowsOfBlocks, int64_t rows, int64_t blocks, int64_t block) {
  const int64_t length = rowsOfBlocks->count() / (rows * blocks);
  return recipe::reshaped(recipe::sliced(recipe::reshaped(rowsOfBlocks, {rows, blocks, length}), 1, block, 1),
                          {rows * length});
}

// The dimensions at the start of a buffer of codes.
ConstantPtr headerOf(int64_t rows, int64_t length, int64_t width) {
  Ints bytes{2};
  for (const int64_t dim : {rows, length}) {
    for (int64_t i = 0; i < width; ++i) bytes.push_back(dim >> (8 * i));
  }
  return intConstant(Element::I8, {std::ssize(bytes)}, bytes);
}

int64_t channelsOf(int64_t x, int64_t start, int64_t end, OpListEditor& editor) {
  const auto pair = [&](int64_t batch, int64_t channel) {
    return editor.constant(intConstant(Element::I32, {2}, Ints{batch, channel}));
  };
  const int64_t part = editor.add(mnn_op::StridedSlice, {x, pair(0, start), pair(0, end), pair(1, 1)});
  editor.parameter().set("endMask", int64_t{1});
  return part;
}

}  // namespace

void splitStoredBlocks(const Record& op, const std::shared_ptr<const File>& external, OpListEditor& editor) {
  const Record* table = parametersIf(op, mnn_op::Convolution);
  if (table == nullptr) return;
  const Record* stored = table->child("quanParameter");
  const Record* common = table->child("common");
  if (stored == nullptr || common == nullptr || stored->integer("type") != kCodesType) return;
  if (op.has("externalPath") || (externalParameterOf(op) != nullptr && !external)) {
    fail(Code::MissingExternalData, "splitBlockQuant needs the weights, and the model only refers to them",
         "Convert it to a .mnn file, put the .weight file beside that, and split that model.");
  }
  const StoredData data(op, external);
  const bool hasHalfScales = stored->member("scaleStorage") == "FP16";
  const char* scalesField = hasHalfScales ? "alphaFp16" : "alpha";
  const ConstantPtr buffer = data.read(Element::I8, 1, *stored, "buffer");
  const ConstantPtr scales = data.read(hasHalfScales ? Element::U16 : Element::F32, 2, *stored, scalesField);
  const ConstantPtr bias = data.read(Element::F32, 3, *table, "bias");
  const int64_t rows = common->integer("outputCount");
  const int64_t scalesPerBlock = rows * (stored->integer("readType") != 0 ? 2 : 1);
  if (!buffer || !scales || !bias || rows <= 0 || scales->count() <= scalesPerBlock) return;

  const int64_t blocks = scales->count() / scalesPerBlock;
  const int64_t channels = common->integer("inputCount");
  const int64_t width = stored->integer("shapeInt32") != 0 ? 4 : 2;
  const Ints start = toInts(*recipe::sliced(buffer, 0, 0, std::min<int64_t>(buffer->count(), 18)));
  const int64_t tableStart = 1 + (start.empty() ? 0 : start.front()) * width;
  if (tableStart < 1 || tableStart >= std::ssize(start) || channels <= 0 || channels % blocks != 0) refuse(op);
  const auto levels = static_cast<uint8_t>(start[static_cast<size_t>(tableStart)] - 1) + 1U;
  const int64_t length = product(Ints{channels / blocks, common->integer("kernelX"), common->integer("kernelY")});
  const int64_t bits = std::max<int64_t>(std::bit_width(levels - 1), 1);
  const int64_t codesStart = tableStart + 1 + levels;
  const int64_t codeBytes = product(Ints{rows, blocks, length, bits}) / 8;
  if (length <= 0 || length * bits % 8 != 0 || codesStart + codeBytes > buffer->count() ||
      scales->count() % scalesPerBlock != 0 || common->integer("group") != 1 || table->has("symmetricQuan") ||
      op.ints("inputIndexes").size() != 1 || op.ints("outputIndexes").size() != 1) {
    refuse(op);
  }
  const ConstantPtr values = recipe::sliced(buffer, 0, tableStart, 1 + levels);
  const ConstantPtr codes = recipe::sliced(buffer, 0, codesStart, codeBytes);
  const bool isWide = std::max(rows, length) > 0xffff;

  int64_t sum = 0;
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t size = channels / blocks;
    const int64_t x = channelsOf(op.ints("inputIndexes").front(), block * size, (block + 1) * size, editor);
    const int64_t product = editor.add(mnn_op::Convolution, {x});
    Record& part = editor.parameter() = *table;
    part.remove("external");
    part.set("bias", block == 0 ? bias : recipe::filled({rows}, 0));
    part.child("common")->set("inputCount", size);
    for (const char* activation : {"relu", "relu6"}) part.child("common")->remove(activation);
    Record& quantized = *part.child("quanParameter");
    quantized.set(
        "buffer",
        recipe::concatenated({headerOf(rows, length, isWide ? 4 : 2), values, shareOf(codes, rows, blocks, block)}, 0));
    quantized.set(scalesField, shareOf(scales, rows, blocks, block));
    quantized.set("shapeInt32", int64_t{isWide});
    if (stored->integer("readType") != 0) quantized.set("readType", rows);
    sum = block == 0 ? product : editor.binary("ADD", sum, product);
  }
  if (common->integer("relu6") != 0) {
    editor.add(mnn_op::ReLU6, {sum});
  } else if (common->integer("relu") != 0) {
    editor.add(mnn_op::ReLU, {sum});
  }
}

}  // namespace tomnn
