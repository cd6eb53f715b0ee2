#include "import/llm/tensor_types.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "kernels/cast.hpp"
#include "ops/constants/recipe.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"
#include "support/text.hpp"

namespace tomnn::llm {

// weight = code * scale + offset, with codes around 0.
struct Block {
  std::array<int8_t, 256> codes;
  std::array<float, 16> scales;
  std::array<float, 16> offsets;
};

namespace {

float halfAt(const uint8_t* bytes) {
  uint16_t half = 0;
  std::memcpy(&half, bytes, sizeof half);
  float value = 0;
  kernels::halfToFloat(&half, &value, 1);
  return value;
}

// Field `i` of `bits` bits, where each run of `run` bytes holds its first fields in the low bits, the next above those.
template <int bits, int run>
int fieldOf(const uint8_t* bytes, int i) {
  constexpr int kPerRun = run * 8 / bits;
  return bytes[i / kPerRun * run + i % run] >> (i % kPerRun / run * bits) & ((1 << bits) - 1);
}

template <int count, class CodeOf>
void fillCodes(Block& block, CodeOf codeOf) {
  for (int i = 0; i < count; ++i) block.codes[i] = static_cast<int8_t>(codeOf(i));
}

// Q4_0, Q4_1, Q5_0 and Q5_1
template <int bits, bool hasOffset>
void decodeSmall(const uint8_t* bytes, Block& block) {
  constexpr int kMiddle = 1 << (bits - 1);
  const uint8_t* high = bytes + (hasOffset ? 4 : 2);
  const uint8_t* low = high + (bits == 5 ? 4 : 0);
  block.scales[0] = halfAt(bytes);
  if (hasOffset) block.offsets[0] = halfAt(bytes + 2) + kMiddle * block.scales[0];
  fillCodes<32>(
      block, [&](int i) { return fieldOf<4, 16>(low, i) + (bits == 5 ? 16 * fieldOf<1, 1>(high, i) : 0) - kMiddle; });
}

void decodeQ8(const uint8_t* bytes, Block& block) {
  block.scales[0] = halfAt(bytes);
  std::memcpy(block.codes.data(), bytes + 2, 32);
}

void decodeQ2K(const uint8_t* bytes, Block& block) {
  const float unit = halfAt(bytes + 80);
  const float unitOfLowest = halfAt(bytes + 82);
  for (int i = 0; i < 16; ++i) {
    block.scales[i] = unit * static_cast<float>(bytes[i] & 15);
    block.offsets[i] = 2 * block.scales[i] - unitOfLowest * static_cast<float>(bytes[i] >> 4);
  }
  fillCodes<256>(block, [&](int i) { return fieldOf<2, 32>(bytes + 16, i) - 2; });
}

void decodeQ3K(const uint8_t* bytes, Block& block) {
  const float unit = halfAt(bytes + 108);
  for (int i = 0; i < 16; ++i)
    block.scales[i] = unit * static_cast<float>(fieldOf<4, 8>(bytes + 96, i) + 16 * fieldOf<2, 4>(bytes + 104, i) - 32);
  fillCodes<256>(block, [&](int i) { return fieldOf<2, 32>(bytes + 32, i) + 4 * fieldOf<1, 32>(bytes, i) - 4; });
}

// Q4_K and Q5_K. Twelve bytes hold eight scales and eight lowest values, of six bits each.
template <int bits>
void decodeWideK(const uint8_t* bytes, Block& block) {
  constexpr int kMiddle = 1 << (bits - 1);
  const float unit = halfAt(bytes);
  const float unitOfLowest = halfAt(bytes + 2);
  const uint8_t* packed = bytes + 4;
  for (int i = 0; i < 8; ++i) {
    const int scale = i < 4 ? packed[i] & 63 : (packed[i + 4] & 15) | (packed[i - 4] >> 6 << 4);
    const int lowest = i < 4 ? packed[i + 4] & 63 : (packed[i + 4] >> 4) | (packed[i] >> 6 << 4);
    block.scales[i] = unit * static_cast<float>(scale);
    block.offsets[i] = kMiddle * block.scales[i] - unitOfLowest * static_cast<float>(lowest);
  }
  const uint8_t* low = bytes + (bits == 5 ? 48 : 16);
  fillCodes<256>(block, [&](int i) {
    return fieldOf<4, 32>(low, i) + (bits == 5 ? 16 * fieldOf<1, 32>(bytes + 16, i) : 0) - kMiddle;
  });
}

void decodeQ6K(const uint8_t* bytes, Block& block) {
  const float unit = halfAt(bytes + 208);
  for (int i = 0; i < 16; ++i) block.scales[i] = unit * static_cast<float>(static_cast<int8_t>(bytes[192 + i]));
  fillCodes<256>(block, [&](int i) { return fieldOf<4, 64>(bytes, i) + 16 * fieldOf<2, 32>(bytes + 128, i) - 32; });
}

constexpr std::array<int8_t, 16> kUnevenLevels{-127, -104, -83, -65, -49, -35, -22, -10,
                                               1,    13,   25,  38,  53,  69,  89,  113};

void decodeIq4(const uint8_t* bytes, Block& block) {
  block.scales[0] = halfAt(bytes);
  fillCodes<32>(block, [&](int i) { return kUnevenLevels[fieldOf<4, 16>(bytes + 2, i)]; });
}

void decodeIq4Xs(const uint8_t* bytes, Block& block) {
  const float unit = halfAt(bytes);
  for (int i = 0; i < 8; ++i)
    block.scales[i] = unit * static_cast<float>(fieldOf<4, 1>(bytes + 4, i) + 16 * fieldOf<2, 1>(bytes + 2, i) - 32);
  fillCodes<256>(block, [&](int i) { return kUnevenLevels[fieldOf<4, 16>(bytes + 8, i)]; });
}

void decodeMxfp4(const uint8_t* bytes, Block& block) {
  constexpr std::array<int8_t, 16> kDoubledLevels{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
  block.scales[0] = std::ldexp(1.0F, bytes[0] - 128);
  fillCodes<32>(block, [&](int i) { return kDoubledLevels[fieldOf<4, 16>(bytes + 1, i)]; });
}

constexpr auto kTensorTypes = std::to_array<TensorType>({
    {"F32", 0, 1, 4},
    {"F16", 1, 1, 2},
    {"BF16", 30, 1, 2},
    {"Q4_0", 2, 32, 18, 4, 32, false, decodeSmall<4, false>},
    {"Q4_1", 3, 32, 20, 4, 32, true, decodeSmall<4, true>},
    {"Q5_0", 6, 32, 22, 5, 32, false, decodeSmall<5, false>},
    {"Q5_1", 7, 32, 24, 5, 32, true, decodeSmall<5, true>},
    {"Q8_0", 8, 32, 34, 8, 32, false, decodeQ8},
    {"Q2_K", 10, 256, 84, 2, 16, true, decodeQ2K},
    {"Q3_K", 11, 256, 110, 3, 16, false, decodeQ3K},
    {"Q4_K", 12, 256, 144, 4, 32, true, decodeWideK<4>},
    {"Q5_K", 13, 256, 176, 5, 32, true, decodeWideK<5>},
    {"Q6_K", 14, 256, 210, 6, 16, false, decodeQ6K},
    {"IQ4_NL", 20, 32, 18, 8, 32, false, decodeIq4},
    {"IQ4_XS", 23, 256, 136, 8, 32, false, decodeIq4Xs},
    {"MXFP4", 39, 32, 17, 8, 32, false, decodeMxfp4},
    {"IQ2_XXS", 16},
    {"IQ2_XS", 17},
    {"IQ3_XXS", 18},
    {"IQ1_S", 19},
    {"IQ3_S", 21},
    {"IQ2_S", 22},
    {"IQ1_M", 29},
    {"TQ1_0", 34},
    {"TQ2_0", 35},
    {"NVFP4", 40},
    {"Q1_0", 41},
});

// The codes, the scales or the zeros of a tensor's blocks.
class BlockPart final : public recipe::Recipe {
 public:
  enum Part : uint8_t { Codes, Scales, Zeros };

  BlockPart(Part part, const TensorType& type, Ints dims, const ConstantPtr& bytes)
      : Recipe(part == Codes ? Element::I8 : Element::F32, std::move(dims), Hash(type.name).add(part), {bytes}),
        part_(part),
        type_(type),
        perBlock_(type.blockLength / (part == Codes ? 1 : type.groupLength)) {}

  void read(int64_t first, int64_t count, void* out) const override {
    constexpr int64_t kBlocksAtOnce = 4096;
    const size_t size = sizeOf(element());
    const int64_t end = ceilDiv(first + count, perBlock_);
    std::vector<uint8_t> bytes;
    Block block{};
    for (int64_t start = first / perBlock_; start < end; start += kBlocksAtOnce) {
      const int64_t blocks = std::min(kBlocksAtOnce, end - start);
      bytes.resize(static_cast<size_t>(blocks * type_.blockBytes));
      input().read(start * type_.blockBytes, std::ssize(bytes), bytes.data());
      for (int64_t i = 0; i < blocks; ++i) {
        const std::byte* entries = decode(&bytes[static_cast<size_t>(i * type_.blockBytes)], block);
        const int64_t base = (start + i) * perBlock_;
        const int64_t from = std::max(first, base);
        const int64_t to = std::min(first + count, base + perBlock_);
        std::memcpy(static_cast<std::byte*>(out) + (from - first) * size, entries + (from - base) * size,
                    static_cast<size_t>(to - from) * size);
      }
    }
  }

  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override {
    const int64_t start = first / perBlock_;
    input().collectReads(start * type_.blockBytes, (ceilDiv(first + count, perBlock_) - start) * type_.blockBytes,
                         ranges);
  }

 private:
  const std::byte* decode(const uint8_t* bytes, Block& block) const {
    type_.decode(bytes, block);
    for (int64_t group = 0; type_.hasOffsets && group < type_.blockLength / type_.groupLength; ++group) {
      float& scale = block.scales[group];
      // A zero point can express an offset only through a scale.
      if (scale == 0) {
        const int lowest = -(1 << (type_.bits - 1));
        std::fill_n(&block.codes[group * type_.groupLength], type_.groupLength, lowest);
        scale = 0x1p-14F;
        block.offsets[group] -= static_cast<float>(lowest) * scale;
      }
      block.offsets[group] /= -scale;
    }
    if (part_ == Codes) return reinterpret_cast<const std::byte*>(block.codes.data());
    return reinterpret_cast<const std::byte*>((part_ == Scales ? block.scales : block.offsets).data());
  }

  Part part_;
  const TensorType& type_;
  int64_t perBlock_;
};

}  // namespace

const TensorType* ggufType(uint32_t id) {
  const auto found = std::ranges::find(kTensorTypes, id, &TensorType::ggufId);
  return found != kTensorTypes.end() ? &*found : nullptr;
}

const TensorType* floatType(std::string_view name) {
  const auto found = std::ranges::find(kTensorTypes, name, &TensorType::name);
  return found != kTensorTypes.end() && found->blockBytes > 0 && found->bits == 0 ? &*found : nullptr;
}

uint64_t checkedSize(const TensorType& type, const Ints& dims, const File& file, uint64_t offset) {
  if ((dims.empty() ? 1 : dims.back()) % type.blockLength != 0)
    fail(Code::DamagedFile, cat("'", file.path(), "' has a tensor whose rows are not whole blocks of ", type.name));
  const auto size = static_cast<uint64_t>(checkedMul(product(dims) / type.blockLength, type.blockBytes));
  if (offset > file.size() || size > file.size() - offset) {
    fail(Code::DamagedFile, cat("'", file.path(), "' ends before its tensors do"),
         "Check that it was copied or downloaded whole.");
  }
  return size;
}

ConstantPtr storedTensor(const TensorType& type, const Ints& dims, const std::shared_ptr<const File>& file,
                         uint64_t offset) {
  if (type.name == "F32") return fileConstant(Element::F32, dims, file, offset);
  if (type.name == "F16") return recipe::fromHalves(fileConstant(Element::U16, dims, file, offset));
  if (type.name == "BF16") return recipe::fromBfloat16(fileConstant(Element::U16, dims, file, offset));
  const ConstantPtr bytes =
      fileConstant(Element::U8, {product(dims) / type.blockLength * type.blockBytes}, file, offset);
  Ints groups = dims;
  groups.back() /= type.groupLength;
  const ConstantPtr scales = std::make_shared<BlockPart>(BlockPart::Scales, type, groups, bytes);
  return recipe::dequantized(
      std::make_shared<BlockPart>(BlockPart::Codes, type, dims, bytes), scales,
      type.hasOffsets ? std::make_shared<BlockPart>(BlockPart::Zeros, type, groups, bytes) : nullptr, type.bits);
}

}  // namespace tomnn::llm
