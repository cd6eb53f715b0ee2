// Rounding that makes up for its own error on a layer's inputs: each column's error moves the columns that are still to
// be rounded. It is the GPTQ method (Frantar et al., 2022), in the form that needs no inverse (Chee et al., 2023).
#pragma once

#include <span>

#include "compress/coded_weights.hpp"
#include "compress/input_moments.hpp"

namespace tomnn {

class Compensation {
 public:
  // Takes length^3 / 6 multiply-adds. Inputs that were all 0, or not finite, make it round to the nearest.
  explicit Compensation(InputMoments inputs, bool correctsBias = false);

  // The weights, in [length, rows], become their codes. The grids are in [groups of a row, rows].
  void round(std::span<float> weights, size_t rows, std::span<const kernels::Grid> grids) const;
  // What an error in each column costs once the others have made up for it, with a mean of 1 in each group.
  Floats importance(size_t groupLength) const;
  int64_t length() const { return std::ssize(order_); }

 private:
  // From the least to the most important column, which is rounded first.
  std::vector<uint32_t> order_;
  // The upper Cholesky factor of the moments in that order, each row divided by its diagonal element.
  Floats factor_;
  // The squares of those diagonal elements, by column.
  Floats pivots_;
};

// The weights are rows of the compensations' length. Several compensations serve equal runs of rows, as in a grouped
// convolution. `name` is for messages.
CodedPtr compensated(const ConstantPtr& weights, const Quantization& how, std::span<const Compensation> compensations,
                     std::string name);

// For each row, what to add to its bias so that the mean result stays. `means` are of its inputs, with one vector for
// each equal run of rows.
Floats biasCorrection(const Constant& weights, const Constant& rounded, int64_t rows, std::span<const float> means);

}  // namespace tomnn
