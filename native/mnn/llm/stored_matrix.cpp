#include "mnn/llm/stored_matrix.hpp"

#include "mnn/ops/ops.hpp"
#include "ops/constants/recipe.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"

namespace tomnn::llm {
namespace {

std::optional<StoredMatrix> storedMatrixOf(const Record& op) {
  constexpr int64_t kHalves = 3;
  const Record* table = parametersIf(op, mnn_op::Convolution);
  const Ints place = table != nullptr ? table->ints("external") : Ints();
  if (place.size() < 3 || !table->has("common")) return std::nullopt;
  const Record& common = *table->child("common");
  StoredMatrix matrix{.dims = {common.integer("outputCount"), common.integer("inputCount"), 1, 1},
                      .start = static_cast<uint64_t>(place[0])};
  const Record* codes = table->child("quanParameter");
  if (codes == nullptr) return matrix;
  matrix.bits = codes->integer("type") == kHalves
                    ? 16
                    : static_cast<int>(std::clamp<int64_t>(codes->integer("aMaxOrBits"), 1, 8));
  if (matrix.bits == 16) return matrix;
  matrix.scalesStart = matrix.start + static_cast<uint64_t>(place[1]);
  matrix.scalesBytes = static_cast<uint64_t>(place[2]);
  matrix.start = matrix.scalesStart - static_cast<uint64_t>(ceilDiv(checkedMul(product(matrix.dims), matrix.bits), 8));
  matrix.hasHalfScales = codes->member("scaleStorage") == "FP16";
  matrix.hasOffsets = codes->integer("readType") != 0;
  matrix.isCentred = !matrix.hasOffsets || codes->integer("aMin") > 0;
  const int64_t groups = place[2] / (matrix.hasHalfScales ? 2 : 4) / (matrix.hasOffsets ? 2 : 1);
  if (groups <= 0 || product(matrix.dims) <= 0 || product(matrix.dims) % groups != 0) return std::nullopt;
  matrix.block = product(matrix.dims) / groups;
  return matrix;
}

ConstantPtr floatsAt(const std::shared_ptr<const File>& file, uint64_t start, const Ints& dims, bool areHalves) {
  return areHalves ? recipe::fromHalves(fileConstant(Element::U16, dims, file, start))
                   : fileConstant(Element::F32, dims, file, start);
}

class DecodedMatrix final : public recipe::Recipe {
 public:
  DecodedMatrix(const StoredMatrix& matrix, const ConstantPtr& bytes, const ConstantPtr& scales)
      : Recipe(Element::F32, matrix.dims, Hash("stored matrix"), {bytes, scales}), matrix_(matrix) {}

  void read(int64_t first, int64_t count, void* out) const override {
    const int bits = matrix_.bits;
    const int64_t perGroup = matrix_.hasOffsets ? 2 : 1;
    const int64_t firstByte = first * bits / 8;
    const int64_t firstGroup = first / matrix_.block;
    // One more byte, so that every code lies within a pair.
    std::vector<uint8_t> bytes(static_cast<size_t>(ceilDiv((first + count) * bits, 8) - firstByte + 1));
    Floats scales(static_cast<size_t>((ceilDiv(first + count, matrix_.block) - firstGroup) * perGroup));
    input(0).read(firstByte, std::ssize(bytes) - 1, bytes.data());
    input(1).read(firstGroup * perGroup, std::ssize(scales), scales.data());
    const int middle = matrix_.isCentred ? 1 << (bits - 1) : 0;
    for (int64_t at = first, group = 0; at < first + count; ++group) {
      const float scale = scales[(group + 1) * perGroup - 1];
      const float offset = matrix_.hasOffsets ? scales[group * 2] : 0;
      for (const int64_t end = std::min((firstGroup + group + 1) * matrix_.block, first + count); at < end; ++at) {
        const uint8_t* pair = &bytes[static_cast<size_t>(at * bits / 8 - firstByte)];
        const int code = (pair[0] << 8 | pair[1]) >> (16 - bits - at * bits % 8) & ((1 << bits) - 1);
        static_cast<float*>(out)[at - first] = static_cast<float>(code - middle) * scale + offset;
      }
    }
  }

 private:
  StoredMatrix matrix_;
};

}  // namespace

std::map<std::string, StoredMatrix> storedMatricesOf(const Record& net) {
  std::map<std::string, StoredMatrix> matrices;
  const auto addAll = [&](const Record& body) {
    for (const Record& op : body.records(opListOf(body))) {
      if (const std::optional<StoredMatrix> matrix = storedMatrixOf(op)) matrices.emplace(op.text("name"), *matrix);
    }
  };
  addAll(net);
  for (const Record& body : net.records("subgraphs")) addAll(body);
  return matrices;
}

ConstantPtr weightsOf(const StoredMatrix& matrix, const std::shared_ptr<const File>& file) {
  if (matrix.bits > 8) return floatsAt(file, matrix.start, matrix.dims, matrix.bits == 16);
  const auto scales = static_cast<int64_t>(matrix.scalesBytes / (matrix.hasHalfScales ? 2 : 4));
  return std::make_shared<DecodedMatrix>(
      matrix, fileConstant(Element::U8, {static_cast<int64_t>(matrix.scalesStart - matrix.start)}, file, matrix.start),
      floatsAt(file, matrix.scalesStart, {scales}, matrix.hasHalfScales));
}

}  // namespace tomnn::llm
