// A convolution's weights as codes of 2 to 8 bits, with a scale for each group: equal consecutive runs of weights.
#pragma once

#include <cstdint>

#include "compress/coded_weights.hpp"
#include "mnn/file/write/payload.hpp"

namespace tomnn {

// Values of `type` in a convolution's IDSTQuan.
inline constexpr int64_t kCodesType = 1;
inline constexpr int64_t kHalfWeightsType = 3;
// The runtime's packed kernels take input channels this many at a time.
inline constexpr int64_t kBlockMultiple = 16;

// Codes start with the number of groups and their length, in 32 bits if one needs more than 16.
inline bool needsWideShape(int64_t groups, int64_t groupLength) { return std::max(groups, groupLength) > UINT16_MAX; }
std::vector<uint8_t> shapeHeaderOf(int64_t groups, int64_t groupLength);

// Codes as one stream of bits, high bit first, which count from 0.
class PackedCodes final : public Constant {
 public:
  // With a header they are flat, and the very bytes that a convolution stores. Without one, they are in the weights'
  // rows, which must fill whole bytes.
  PackedCodes(const CodedPtr& coded, bool withHeader);
  // Those of an encoding, with a header.
  PackedCodes(const Encoding& encoding, int64_t groupLength);

  int64_t headerBytes() const { return std::ssize(header_); }

  void read(int64_t first, int64_t count, void* out) const override;
  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override;
  uint64_t identity() const override;

  // Null for an encoding's.
  const CodedPtr weights;

 private:
  PackedCodes(CodedPtr coded, const ConstantPtr& source, int bits, std::vector<uint8_t> header);
  // The runs of eight codes that hold these bytes.
  Tile codesFor(int64_t first, int64_t count) const;

  ConstantPtr source_;
  int bits_;
  std::vector<uint8_t> header_;
};

// [groups, 2]: each group's origin and step.
ConstantPtr gridsOf(const CodedPtr& weights);

// Both return an IDSTQuan, whose scales are best written after its codes, since they are found with them.
Record quantized(const CodedPtr& weights);
// The codes and scales that the constant's encoding already has. `groupLength` divides the length of its own groups.
// `bits` is at least its own. With `halfScales`, halves hold its scales and origins.
Record keptQuantized(const ConstantPtr& weights, int bits, int64_t groupLength, bool halfScales);

}  // namespace tomnn
