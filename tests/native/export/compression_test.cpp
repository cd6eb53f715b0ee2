#include "export/lowered_graph.hpp"
#include "kernels/cast.hpp"
#include "mnn/file/write/payload.hpp"

namespace tomnn::test {
namespace {

using Compression = LoweredGraph;

Floats widen(const void* halves, size_t count) {
  Floats floats(count);
  kernels::halfToFloat(static_cast<const uint16_t*>(halves), floats.data(), count);
  return floats;
}

struct Decoded {
  size_t groups = 0;
  size_t groupLength = 0;
  Floats weights;
};

// Reads quantised weights as the runtime does.
Decoded decode(const wire::Op& op) {
  const wire::IDSTQuan& stored = *op.main_as_Convolution2D()->quanParameter();
  EXPECT_EQ(stored.type(), 1);
  const auto* next = reinterpret_cast<const uint8_t*>(stored.buffer()->data());
  EXPECT_EQ(*next++, 2);
  Decoded result;
  for (size_t* dim : {&result.groups, &result.groupLength}) {
    for (int byte = 0; byte < (stored.shapeInt32() ? 4 : 2); ++byte) *dim |= size_t{*next++} << 8 * byte;
  }
  const unsigned levels = *next == 0 ? 256 : *next;
  const auto* table = reinterpret_cast<const int8_t*>(++next);
  next += levels;
  const size_t bits = std::countr_zero(levels), count = result.groups * result.groupLength;
  EXPECT_EQ(next + (count * bits + 7) / 8, stored.buffer()->Data() + stored.buffer()->size());

  const bool halfScales = stored.scaleStorage() == wire::ScaleStorageType_FP16;
  const Floats alpha =
      halfScales ? widen(stored.alphaFp16()->data(), stored.alphaFp16()->size()) : listOf(stored.alpha());
  EXPECT_EQ(alpha.size(), result.groups * (stored.readType() != 0 ? 2 : 1));
  for (size_t at = 0; at < count; ++at) {
    unsigned index = 0;
    for (size_t bit = at * bits; bit < (at + 1) * bits; ++bit)
      index = index << 1 | (next[bit / 8] >> (7 - bit % 8) & 1);
    const size_t group = at / result.groupLength;
    const auto code = static_cast<float>(table[index] - stored.aMin());
    const float weight = stored.readType() != 0 ? alpha[2 * group] + code * alpha[2 * group + 1] : code * alpha[group];
    result.weights.push_back(weight * stored.quantScale());
  }
  return result;
}

float largestError(const Floats& actual, const Constant& expected) {
  const Floats values = toFloats(expected);
  EXPECT_EQ(actual.size(), values.size());
  float largest = 0;
  for (size_t at = 0; at < values.size(); ++at) {
    const float error = std::abs(actual.at(at) - values[at]);
    largest = std::isnan(error) ? kInfinity : std::max(largest, error);
  }
  return largest;
}

// Without `widened` it may not be read: the encoding is what gets written.
class Encoded final : public Constant {
 public:
  explicit Encoded(Encoding encoding, ConstantPtr widened = nullptr)
      : Constant(Element::F32, encoding.codes->dims()), encoding_(std::move(encoding)), widened_(std::move(widened)) {}
  void read(int64_t first, int64_t count, void* out) const override {
    ASSERT_NE(widened_, nullptr);
    widened_->read(first, count, out);
  }
  uint64_t identity() const override { return encoding_.codes->identity() + 1; }
  const Encoding* encoding() const override { return &encoding_; }

 private:
  Encoding encoding_;
  ConstantPtr widened_;
};

TEST_F(Compression, EveryWidthAndFormIsWithinAStep) {
  const ConstantPtr weights = randomConstant({5, 7, 3, 1});
  convolution(weights);
  for (options.weightQuantBits = 2; options.weightQuantBits <= 8; ++options.weightQuantBits) {
    for (const bool asymmetric : {true, false}) {
      for (const int scaleBits : {32, 16}) {
        options.weightQuantAsymmetric = asymmetric;
        options.weightQuantScaleBit = scaleBits;
        const Decoded decoded = decode(writeLastOp());
        const auto steps = static_cast<float>((1 << options.weightQuantBits) - (asymmetric ? 1 : 2));
        EXPECT_EQ(decoded.groups, 5U);
        // A searched grid may cut the extremes off.
        EXPECT_LE(largestError(decoded.weights, *weights), 1.5f / steps);
      }
    }
  }
}

TEST_F(Compression, MakesBlocksOnlyOfMultiplesOfSixteenThatDivideTheChannels) {
  convolution(randomConstant({2, 96, 1, 3}));
  options.weightQuantBits = 4;
  for (const auto& [block, length] : {std::pair(32, 32 * 3U), {64, 96 * 3U}, {24, 96 * 3U}, {-1, 96 * 3U}}) {
    options.weightQuantBlock = block;
    EXPECT_EQ(decode(writeLastOp()).groupLength, length);
    EXPECT_EQ(remarks.at(0).code, Code::Compressed);
    EXPECT_EQ(remarks.at(0).hint.empty(), block == 32 || block == -1);
  }
}

TEST_F(Compression, CarriesBitsAcrossTilesAndWidensLargeDimensions) {
  const ConstantPtr weights = randomConstant({100'001, 11, 1, 1});
  convolution(weights);
  options.weightQuantBits = 3;
  EXPECT_LE(largestError(decode(writeLastOp()).weights, *weights), 1.5f / 7);
  EXPECT_GT(weights->count(), kTileElements);
}

TEST_F(Compression, KeepsFlatAndTinyGroups) {
  const ConstantPtr weights = floatConstant({3, 2, 1, 1}, Floats{0, 0, 0.5f, 0.5f, -3e-6f, 3e-6f});
  convolution(weights);
  options.weightQuantBits = 8;
  for (const int scaleBits : {32, 16}) {
    options.weightQuantScaleBit = scaleBits;
    EXPECT_LE(largestError(decode(writeLastOp()).weights, *weights), 1e-7f);
  }
}

TEST_F(Compression, RefinementLowersTheError) {
  convolution(randomConstant({32, 64, 1, 1}, 0.1f));
  options.weightQuantBits = 3;
  options.weightQuantBlock = 16;
  write();
  const double plainError = compression->largestErrors.at(0).relativeError;
  options.hqq = true;
  EXPECT_NE(writeLastOp().main_as_Convolution2D()->quanParameter()->readType(), 0);
  EXPECT_LT(compression->largestErrors.at(0).relativeError, plainError);
}

TEST_F(Compression, RefusesToQuantiseWhatIsNotFinite) {
  convolution(floatConstant({1, 2, 1, 1}, Floats{1, kInfinity}));
  options.weightQuantBits = 8;
  EXPECT_EQ(failureOfWriting(), Code::ValueOutOfRange);
}

TEST_F(Compression, RefusesWidthsThatTheRuntimeDoesNotRead) {
  options.weightQuantBits = 9;
  EXPECT_EQ(failureOfWriting(), Code::InvalidOption);
  options.weightQuantBits = 8;
  options.weightQuantScaleBit = 8;
  EXPECT_EQ(failureOfWriting(), Code::InvalidOption);
}

TEST_F(Compression, GivesAGroupedConvolutionHalvesInsteadOfCodes) {
  convolution(randomConstant({4, 2, 1, 1}))->producer()->attributes.set({"common.group", 2});
  options.weightQuantBits = 8;
  EXPECT_EQ(writeLastOp().main_as_Convolution2D()->quanParameter()->type(), 3);
}

TEST_F(Compression, HalvesWinAndCoverConstantsButNotTheSmallest) {
  const ConstantPtr weights = randomConstant({3, 3, 1, 1});
  convolution(weights);
  constant(weights);
  options.fp16 = true;
  options.weightQuantBits = 4;
  const auto& ops = *write().oplists();
  EXPECT_EQ(ops[0]->main_as_Blob()->dataType(), wire::DataType_DT_FLOAT);
  const wire::IDSTQuan& stored = *ops[1]->main_as_Convolution2D()->quanParameter();
  EXPECT_EQ(stored.type(), 3);
  EXPECT_LE(largestError(widen(stored.buffer()->data(), 9), *weights), 0x1p-12f);
  EXPECT_EQ(ops[2]->main_as_Blob()->dataType(), wire::DataType_DT_HALF);
  EXPECT_EQ(ops[2]->main_as_Blob()->uint8s()->Data(), stored.buffer()->Data());
  EXPECT_EQ(compression->savedBytes, 18U);
}

TEST_F(Compression, WarnsOfWhatHalvesCannotHold) {
  convolution(floatConstant({1, 3, 1, 1}, Floats{1, 1e8f, -1e5f}))->name = "wide";
  options.fp16 = true;
  write();
  EXPECT_EQ(remarks.at(1).code, Code::HalfOverflow);
  EXPECT_EQ(remarks.at(1).message, "fp16 cannot hold 2 of the values of 'wide', which became 65504 or -65504.");
  options = {.weightQuantBits = 8, .weightQuantScaleBit = 16};
  write();
  EXPECT_EQ(remarks.at(1).message, "fp16 cannot hold 2 of the scales of 'wide', which became 65504 or -65504.");
}

TEST_F(Compression, ReportsTheSavingAndTheWorstLayersFirst) {
  Floats spiky = uniformFloats(4096);
  spiky[0] = 20;
  convolution(randomConstant({1, 4096, 1, 1}))->name = "even";
  convolution(floatConstant({1, 4096, 1, 1}, spiky))->name = "spiky";
  write();
  EXPECT_FALSE(compression.has_value());
  const auto plainBytes = static_cast<double>(model.bytes().size());
  options.weightQuantBits = 4;
  write();
  EXPECT_NEAR(static_cast<double>(compression->savedBytes), plainBytes - static_cast<double>(model.bytes().size()),
              200);
  ASSERT_EQ(compression->largestErrors.size(), 2U);
  EXPECT_EQ(compression->largestErrors[0].name, "spiky");
  EXPECT_NEAR(compression->largestErrors[1].relativeError, 1.0 / 15, 0.003);
}

TEST_F(Compression, SharesCodesBetweenLayersWithDifferentBiases) {
  const ConstantPtr weights = randomConstant({2, 8, 1, 1});
  convolution(weights, 1);
  convolution(weights, 2);
  options.weightQuantBits = 4;
  const auto& ops = *write().oplists();
  EXPECT_EQ(ops[1]->main_as_Convolution2D()->quanParameter()->buffer(),
            ops[3]->main_as_Convolution2D()->quanParameter()->buffer());
  options.saveExternalData = true;
  EXPECT_EQ(listOf(writeLastOp().main_as_Convolution2D()->external()), (Ints{0, 6 + 16 + 8, 16, 0, 0}));
  EXPECT_EQ(weightFile.bytes().size(), 46U);
}

TEST_F(Compression, KeepsAHalfEncoding) {
  const auto weights =
      std::make_shared<Encoded>(Encoding{.codes = intConstant(Element::U16, {1, 2, 1, 1}, Ints{0x3c00, 0xc000})});
  convolution(weights);
  constant(weights);
  const auto& ops = *write().oplists();
  EXPECT_EQ(widen(ops[1]->main_as_Convolution2D()->quanParameter()->buffer()->data(), 2), (Floats{1, -2}));
  EXPECT_EQ(widen(ops[2]->main_as_Blob()->uint8s()->data(), 2), (Floats{1, -2}));
  EXPECT_TRUE(remarks.empty());
}

TEST_F(Compression, KeepsAQuantisedEncodingWithScalesForEachChannel) {
  Encoding encoding{Encoding::Kind::Quantized, intConstant(Element::I8, {2, 2, 1, 1}, Ints{-8, 7, 0, 3}), 4,
                    floatConstant({1, 1, 1, 1}, Floats{0.5f})};
  Node& node = *convolution(std::make_shared<Encoded>(encoding))->producer();
  options.weightQuantBits = 2;
  Decoded decoded = decode(writeLastOp());
  EXPECT_EQ(decoded.groups, 2U);
  EXPECT_EQ(decoded.weights, (Floats{-4, 3.5f, 0, 1.5f}));

  encoding.scales = floatConstant({2, 1, 1, 1}, Floats{2, -1});
  encoding.zeros = floatConstant({2, 1, 1, 1}, Floats{-1, 2});
  node.attributes.set({"weight", ConstantPtr(std::make_shared<Encoded>(encoding))});
  EXPECT_EQ(decode(writeLastOp()).weights, (Floats{-14, 16, 2, -1}));
}

TEST_F(Compression, KeepsOnlyTheBlocksThatPackedKernelsRead) {
  const ConstantPtr codes = intConstant(Element::I8, {1, 96, 1, 1}, Ints(96, 3));
  const auto addWithBlocks = [&](int64_t blocks, ConstantPtr widened) {
    const ConstantPtr scales = floatConstant({1, blocks, 1, 1}, Floats(blocks, 2));
    convolution(std::make_shared<Encoded>(Encoding{Encoding::Kind::Quantized, codes, 8, scales}, std::move(widened)));
  };
  addWithBlocks(6, nullptr);
  EXPECT_EQ(decode(writeLastOp()).groupLength, 16U);
  addWithBlocks(8, floatConstant({96}, Floats(96, 6)));
  EXPECT_EQ(listOf(writeLastOp().main_as_Convolution2D()->weight()), Floats(96, 6));
}

}  // namespace
}  // namespace tomnn::test
