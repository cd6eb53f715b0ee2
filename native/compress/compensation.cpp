#include "compress/compensation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/matrix.hpp"

namespace tomnn {
namespace {

// Of the mean diagonal element. It stands for the inputs that the samples did not show.
constexpr float kDamping = 0.04F;
// Of the mean's part in the moments. The bias makes up for that, but other inputs have another mean.
constexpr float kLeftToBias = 0.9F;
constexpr size_t kColumnsAtOnce = 64;

// In place, by bands of rows. False when rounding has made the matrix indefinite.
bool factorise(Floats& matrix, size_t size) {
  Floats above;
  for (size_t first = 0; first < size; first += kColumnsAtOnce) {
    const size_t band = std::min(kColumnsAtOnce, size - first);
    above.resize(first * band);
    for (size_t row = 0; row < first; ++row) {
      for (size_t i = 0; i < band; ++i) above[row * band + i] = -matrix[row * size + first + i];
    }
    kernels::addProduct({above.data(), band, true}, {&matrix[first], size}, &matrix[first * size + first], size, band,
                        first, size - first);
    for (size_t k = first; k < first + band; ++k) {
      float* row = &matrix[k * size];
      for (size_t j = first; j < k; ++j)
        kernels::addScaled(-matrix[j * size + k], &matrix[j * size + k], row + k, size - k);
      if (!(row[k] > 0) || !std::isfinite(row[k])) return false;
      const float inverse = 1 / std::sqrt(row[k]);
      for (size_t j = k; j < size; ++j) row[j] *= inverse;
    }
  }
  return true;
}

}  // namespace

Compensation::Compensation(InputMoments inputs, bool correctsBias) : order_(static_cast<size_t>(inputs.length())) {
  const size_t size = order_.size();
  Floats products = inputs.takeProducts();
  const Floats means = inputs.means();
  const float taken = (correctsBias ? kLeftToBias : 0) * static_cast<float>(inputs.count());
  for (size_t i = 0; i < size && taken > 0; ++i)
    kernels::addScaled(-taken * means[i], &means[i], &products[i * size + i], size - i);
  const auto diagonal = [&](size_t i) { return products[i * size + i]; };
  double trace = 0;
  for (size_t i = 0; i < size; ++i) trace += diagonal(i);
  std::iota(order_.begin(), order_.end(), 0);
  pivots_.assign(size, 1);
  if (!(trace > 0) || !std::isfinite(trace)) return;
  std::ranges::stable_sort(order_, {}, diagonal);
  const auto unit = static_cast<float>(static_cast<double>(size) / trace);
  factor_.resize(size * size);
  for (const float damping : {kDamping, 10 * kDamping}) {
    for (size_t i = 0; i < size; ++i) {
      for (size_t j = i; j < size; ++j)
        factor_[i * size + j] = unit * products[std::min(order_[i], order_[j]) * size + std::max(order_[i], order_[j])];
      factor_[i * size + i] += damping;
    }
    if (!factorise(factor_, size)) continue;
    for (size_t i = 0; i < size; ++i) {
      pivots_[order_[i]] = factor_[i * size + i] * factor_[i * size + i];
      const float inverse = 1 / factor_[i * size + i];
      for (size_t j = i; j < size; ++j) factor_[i * size + j] *= inverse;
    }
    return;
  }
  factor_ = {};
}

Floats Compensation::importance(size_t groupLength) const {
  Floats shares = pivots_;
  for (size_t first = 0; first < shares.size(); first += groupLength) {
    const std::span group = std::span(shares).subspan(first, groupLength);
    const double mean = std::accumulate(group.begin(), group.end(), 0.0) / static_cast<double>(groupLength);
    for (float& share : group) share = static_cast<float>(share / mean);
  }
  return shares;
}

void Compensation::round(std::span<float> weights, size_t rows, std::span<const kernels::Grid> grids) const {
  const size_t size = order_.size();
  const size_t groupLength = size / (grids.size() / rows);
  Floats errors(size * rows);
  Floats pulls(kColumnsAtOnce * rows);
  for (size_t end = size; end > 0;) {
    const size_t first = end - std::min(end, kColumnsAtOnce);
    std::ranges::fill(pulls, 0);
    if (!factor_.empty()) {
      kernels::addProduct({factor_.data() + first * size + end, size}, {errors.data() + end * rows, rows}, pulls.data(),
                          rows, end - first, size - end, rows);
    }
    for (size_t k = end; k-- > first;) {
      float* pull = &pulls[(k - first) * rows];
      for (size_t j = k + 1; j < end && !factor_.empty(); ++j)
        kernels::addScaled(factor_[k * size + j], &errors[j * rows], pull, rows);
      float* column = &weights[order_[k] * rows];
      for (size_t row = 0; row < rows; ++row) {
        const kernels::Grid& grid = grids[order_[k] / groupLength * rows + row];
        const float steps = grid.step > 0 ? (column[row] + pull[row] - grid.origin) / grid.step : 0;
        const float code = steps > static_cast<float>(grid.firstCode)
                               ? std::min<float>(std::floor(steps + 0.5F), grid.lastCode)
                               : static_cast<float>(grid.firstCode);
        errors[k * rows + row] = column[row] - (grid.origin + code * grid.step);
        column[row] = code;
      }
    }
    end = first;
  }
}

CodedPtr compensated(const ConstantPtr& weights, const Quantization& how, std::span<const Compensation> compensations,
                     std::string name) {
  constexpr size_t kRowsAtOnce = 512;
  const auto length = static_cast<size_t>(compensations.front().length());
  const auto groupLength = static_cast<size_t>(how.groupLength);
  const size_t groups = length / groupLength;
  std::vector<uint8_t> codes(static_cast<size_t>(weights->count()));
  const size_t rowsOfEach = codes.size() / length / compensations.size();
  Floats allGrids, band, columns;
  std::vector<kernels::Grid> grids;
  LayerLoss loss{std::move(name)};
  for (size_t first = 0; first * length < codes.size();) {
    const size_t rows = std::min(kRowsAtOnce, rowsOfEach - first % rowsOfEach);
    band.resize(rows * length);
    columns.resize(band.size());
    grids.resize(rows * groups);
    weights->read(static_cast<int64_t>(first * length), std::ssize(band), band.data());
    const auto gridOf = [&](size_t group) -> kernels::Grid& { return grids[group % groups * rows + group / groups]; };
    const Compensation& compensation = compensations[first / rowsOfEach];
    const Floats importance = compensation.importance(groupLength);
    for (size_t group = 0; group < grids.size(); ++group) {
      const kernels::Grid grid =
          searchGrid(std::span(band).subspan(group * groupLength, groupLength),
                     std::span(importance).subspan(group % groups * groupLength, groupLength), how, loss);
      gridOf(group) = grid;
      allGrids.insert(allGrids.end(), {grid.origin, grid.step});
    }
    kernels::transpose(band.data(), length, columns.data(), rows, rows, length, sizeof(float));
    compensation.round(columns, rows, grids);
    for (size_t at = 0; at < band.size(); ++at) {
      const float code = columns[at % length * rows + at / length];
      const kernels::Grid& grid = gridOf(at / groupLength);
      const double error = band[at] - (grid.origin + code * grid.step);
      codes[first * length + at] = static_cast<uint8_t>(code);
      loss.squares.error += error * error;
      loss.squares.weights += double{band[at]} * band[at];
    }
    first += rows;
  }
  return std::make_shared<CodedWeights>(weights, how, std::move(loss), std::move(codes), std::move(allGrids));
}

Floats biasCorrection(const Constant& weights, const Constant& rounded, int64_t rows, std::span<const float> means) {
  const int64_t length = weights.count() / rows;
  const int64_t rowsOfEach = rows / (std::ssize(means) / length);
  Floats exact(static_cast<size_t>(length)), coarse(exact.size()), corrections;
  for (int64_t row = 0; row < rows; ++row) {
    weights.read(row * length, length, exact.data());
    rounded.read(row * length, length, coarse.data());
    const float* mean = &means[row / rowsOfEach * length];
    double sum = 0;
    for (size_t i = 0; i < exact.size(); ++i) sum += (exact[i] - coarse[i]) * mean[i];
    corrections.push_back(std::isfinite(sum) ? static_cast<float>(sum) : 0);
  }
  return corrections;
}

}  // namespace tomnn
