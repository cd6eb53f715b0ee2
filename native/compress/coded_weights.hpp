// Weights that tomnn has quantised. As a constant they are the floats that the runtime will make of their codes.
#pragma once

#include <memory>
#include <vector>

#include "compress/grid_search.hpp"
#include "ir/constant.hpp"

namespace tomnn {

class CodedWeights final : public Constant {
 public:
  // Each weight takes its nearest code, when it is read. `name` is for messages.
  CodedWeights(ConstantPtr source, const Quantization& quantization, std::string name);
  // Of codes that count from 0, and an origin and a step for each group, which stand for `source`.
  CodedWeights(const ConstantPtr& source, const Quantization& quantization, LayerLoss found, std::vector<uint8_t> codes,
               Floats grids);

  // The same codes, of weights that are coded when they are read.
  std::shared_ptr<const CodedWeights> reshaped(Ints dims) const;
  // The same again, found now and held in memory.
  std::shared_ptr<const CodedWeights> held() const;

  // Reading all codes before the grids is cheapest.
  void readCodes(int64_t first, int64_t count, uint8_t* out) const;
  // An origin and a step for each group.
  void readGrids(int64_t firstGroup, int64_t count, float* out) const;
  int64_t groups() const { return count() / how.groupLength; }

  void read(int64_t first, int64_t count, void* out) const override;
  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override;
  uint64_t identity() const override { return identity_; }

  const Quantization how;
  const int64_t sourceBytes;
  // Complete once all codes were read in order.
  const std::shared_ptr<LayerLoss> loss;

 private:
  // Both outputs are for whole groups.
  void find(int64_t firstGroup, int64_t count, uint8_t* codes, float* grids) const;

  ConstantPtr source_;  // Null when the codes are held.
  std::vector<uint8_t> codes_;
  // Of the first groups. Those that were found while reading are dropped when the last is handed over.
  mutable Floats grids_;
  mutable int64_t countedGroups_ = 0;
  uint64_t identity_;
};

using CodedPtr = std::shared_ptr<const CodedWeights>;

// What the constant takes in a file without compression.
int64_t storedBytesOf(const Constant& weights);

}  // namespace tomnn
