// Fourier transforms and the audio front end.
#include <bit>
#include <cmath>
#include <numbers>
#include "import/tensorflow/table.hpp"
#include "ops/builders/complex.hpp"
#include "ops/builders/fourier.hpp"
#include "ops/builders/strided_slice.hpp"
#include "ops/expansions/parts.hpp"
#include "support/bounds.hpp"

namespace tomnn::tensorflow {
namespace {

constexpr int64_t kLongestWindow = 1 << 16;
constexpr int64_t kMostBands = 1024;

Items importFourier(TfNode& node, Builder& build) {
  const std::string_view op = node.op();
  const bool isInverse = op.starts_with('I');
  const bool isReal = op.find("RFFT") != std::string_view::npos;
  const int64_t count = op.ends_with("2D") ? 2 : op.ends_with("3D") ? 3 : 1;
  Value* x = isReal && !isInverse ? node.input(0) : node.pairs(0);
  const int64_t rank = x->type.rank() - (isReal && !isInverse ? 0 : 1);
  const Ints axes = compose::axisRange(checkedAxis(-count, rank), rank);
  Values lengths;
  for (const int64_t axis : axes)
    lengths.push_back(isReal ? compose::entryOf(build, node.input(1, 1), axis - axes[0]) : build.dim(x, axis));
  Value* y = compose::dftOverAxes(build, x, axes, lengths, isInverse, isReal);
  return {isReal && isInverse ? Item(y) : Item::complex(y)};
}

Value* importAudioSpectrogram(TfNode& node, Builder& build) {
  const int64_t size = node.integer("window_size");
  const int64_t stride = node.integer("stride");
  if (size < 2) node.refuse("window_size");
  requireAtMost(size, kLongestWindow, "samples in a window");
  if (stride < 1 || stride > kEnd) node.refuse("stride");
  // A periodic Hann window, and zeros up to a power of two.
  const auto length = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(size)));
  Floats window(static_cast<size_t>(length));
  for (int64_t i = 0; i < size; ++i) {
    window[i] = static_cast<float>(
        0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(size)));
  }
  Value* channels = build.pad(build.transpose(node.input(0, 2), {1, 0}), {0, 0, 0, length - size});
  Value* power = compose::complex::squaredMagnitude(
      build, compose::stft(build, build.unsqueeze(channels, {2}), build.scalar(Element::I64, stride),
                           build.scalar(Element::I64, length), build.floats({length}, window), true));
  return node.flag("magnitude_squared") ? power : build.unary(op::Sqrt, power);
}

// [bins, bands]: triangles that are evenly spaced in mels.
Value* melFilters(TfNode& node, Builder& build, Value* bins, int64_t bands) {
  const auto mel = [&](Operand hertz) {
    return build.mul(build.unary(op::Log, build.add(build.div(build.scalar(Element::F32, hertz), 700), 1)), 1127);
  };
  const float lowest = node.real("lower_frequency_limit", 20);
  Value* low = mel(lowest);
  Value* spacing = build.div(build.sub(mel(node.real("upper_frequency_limit", 4000)), low), bands + 1);
  Value* binWidth = build.div(build.cast(compose::toScalar(build, node.input(1)), Element::F32),
                              build.cast(build.mul(build.sub(bins, 1), 2), Element::F32));
  Value* bin = build.unsqueeze(realIota(build, bins), {1});
  Value* position = build.div(build.sub(mel(build.mul(bin, binWidth)), low), spacing);
  Value* centres = build.add(realIota(build, bands), 1);
  Value* triangles = build.unary(op::Relu, build.sub(1, build.unary(op::Abs, build.sub(position, centres))));
  Value* firstBin = build.unary(op::Floor, build.add(build.div(lowest, binWidth), 1.5F));
  return build.mul(triangles, build.cast(build.greaterOrEqual(bin, firstBin), Element::F32));
}

Value* importMfcc(TfNode& node, Builder& build) {
  const int64_t bands = node.integer("filterbank_channel_count", 40);
  const int64_t count = node.integer("dct_coefficient_count", 13);
  if (bands < 1) node.refuse("filterbank_channel_count");
  requireAtMost(bands, kMostBands, "bands");
  if (count < 1 || count > bands) node.refuse("dct_coefficient_count");
  Floats cosines;
  for (int64_t band = 0; band < bands; ++band) {
    const double angle = std::numbers::pi * (static_cast<double>(band) + 0.5) / static_cast<double>(bands);
    for (int64_t i = 0; i < count; ++i) {
      cosines.push_back(
          static_cast<float>(std::sqrt(2.0 / static_cast<double>(bands)) * std::cos(angle * static_cast<double>(i))));
    }
  }
  Value* power = node.input(0, 3);
  Value* filters = melFilters(node, build, build.dim(power, 2), bands);
  Value* energies = build.matMul(build.unary(op::Sqrt, power), filters);
  Value* logarithms = build.unary(op::Log, build.max(energies, 1e-12F));
  return build.matMul(logarithms, build.floats({bands, count}, cosines));
}

}  // namespace

OpRows signalOps() {
  return {
      {"FFT IFFT RFFT IRFFT FFT2D IFFT2D RFFT2D IRFFT2D FFT3D IFFT3D RFFT3D IRFFT3D", importFourier},
      {"AudioSpectrogram", importAudioSpectrogram},
      {"Mfcc", importMfcc},
  };
}

}  // namespace tomnn::tensorflow
