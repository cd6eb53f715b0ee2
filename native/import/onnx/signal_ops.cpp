// Fourier transforms, their windows and the mel filter bank.
#include <cmath>
#include <numbers>

#include "import/onnx/fused_ops.hpp"
#include "ops/builders/fourier.hpp"
#include "ops/expansions/parts.hpp"
#include "support/bounds.hpp"

namespace tomnn::onnx {
namespace {

Value* sizeInput(OnnxNode& node, Builder& build, size_t index) {
  return asScalar(build, node.input(index), Element::I64);
}

Value* dftAlong(OnnxNode& node, Builder& build, int64_t axis) {
  Value* x = node.input(0);
  axis = checkedAxis(axis, x->type.rank());
  const bool inverse = node.flag("inverse");
  const bool oneSided = node.flag("onesided");
  Value* length = node.hasInput(1) ? sizeInput(node, build, 1) : build.dim(x, axis);
  if (!node.hasInput(1) && inverse && oneSided) length = build.mul(build.sub(length, 1), 2);
  return compose::dft(build, x, axis, length, inverse, oneSided);
}

// For an axis that is chosen at run time.
Value* dftAlongOneOf(OnnxNode& node, Builder& build, Value* axis, std::span<const int64_t> candidates) {
  if (candidates.size() == 1) return dftAlong(node, build, candidates[0]);
  const auto first = [&] { return Values{dftAlong(node, build, candidates[0])}; };
  const auto others = [&] { return Values{dftAlongOneOf(node, build, axis, candidates.subspan(1))}; };
  return build.branch(build.equal(axis, candidates[0]), first, others).front();
}

Value* importDft(OnnxNode& node, Builder& build) {
  if (node.opset() < 20) return dftAlong(node, build, node.integer("axis", 1));
  if (!node.hasInput(2)) return dftAlong(node, build, -2);
  if (node.isConstant(2)) return dftAlong(node, build, node.intInput(2));
  const Type& signal = node.input(0)->type;
  const bool needsTwoBins = !node.hasInput(1) && node.flag("inverse") && node.flag("onesided");
  Ints candidates;
  for (int64_t axis = 0; axis + 1 < signal.rank(); ++axis) {
    if (!needsTwoBins || signal.dim(axis) != 1) candidates.push_back(axis);
  }
  require(!candidates.empty(), describe(signal), " has no axis to transform");
  return dftAlongOneOf(node, build, build.binary(op::FloorMod, sizeInput(node, build, 2), signal.rank()), candidates);
}

Value* importStft(OnnxNode& node, Builder& build) {
  // PyTorch's exporter leaves out a real signal's last axis.
  Value* signal = node.input(0)->type.rank() == 2 ? build.unsqueeze(node.input(0), {2}) : node.input(0);
  Value* window = node.optionalInput(2);
  Value* length = window != nullptr ? build.dim(window, 0) : build.dim(signal, 1);
  if (node.hasInput(3) && (window == nullptr || node.isConstant(3))) length = sizeInput(node, build, 3);
  return compose::stft(build, signal, sizeInput(node, build, 1), length, window, node.flag("onesided", true));
}

Value* withOutputType(OnnxNode& node, Builder& build, Value* x) {
  const DataType type = node.dataType("output_datatype", DataType::Float);
  node.setOutputType(0, type);
  return build.cast(x, elementOf(type));
}

// a0 - a1 * cos(t) + a2 * cos(2 * t), over one turn of t.
Value* cosineWindow(OnnxNode& node, Builder& build, double a0, double a1, double a2) {
  Value* size = sizeInput(node, build, 0);
  Value* period = build.cast(node.flag("periodic", true) ? size : build.sub(size, 1), Element::F32);
  Value* angles = build.mul(realIota(build, size), build.div(2 * std::numbers::pi, period));
  Value* window = build.sub(a0, build.mul(build.unary(op::Cos, angles), a1));
  if (a2 != 0) window = build.add(window, build.mul(build.unary(op::Cos, build.mul(angles, 2)), a2));
  return withOutputType(node, build, window);
}

Value* importHannWindow(OnnxNode& node, Builder& build) { return cosineWindow(node, build, 0.5, 0.5, 0); }
Value* importHammingWindow(OnnxNode& node, Builder& build) {
  if (node.opset() >= 29) return cosineWindow(node, build, node.real("alpha", 0.54F), node.real("beta", 0.46F), 0);
  return cosineWindow(node, build, 25.0 / 46, 21.0 / 46, 0);
}
Value* importBlackmanWindow(OnnxNode& node, Builder& build) { return cosineWindow(node, build, 0.42, 0.5, 0.08); }

// The mel scale is the logarithm of this plus the frequency.
constexpr double kMelBreak = 700;

// The bins at which the filters start, peak and end, in doubles because they are rounded down.
Value* constantMelEdges(OnnxNode& node, Builder& build) {
  constexpr int64_t kMostFilters = 1 << 16;
  const int64_t filters = node.intInput(0);
  require(filters >= 0 && node.intInput(2) > 0, "the count or the sample rate is out of range");
  requireAtMost(filters, kMostFilters, "mel filters");
  const double binsPerHertz = (static_cast<double>(node.intInput(1)) + 1) / static_cast<double>(node.intInput(2));
  const double low = kMelBreak + node.floatInput(3);
  const double ratio = (kMelBreak + node.floatInput(4)) / low;
  Floats edges;
  for (int64_t i = 0; i < filters + 2; ++i) {
    const double hertz = low * std::pow(ratio, static_cast<double>(i) / static_cast<double>(filters + 2)) - kMelBreak;
    edges.push_back(static_cast<float>(std::floor(hertz * binsPerHertz)));
  }
  return build.floats({filters + 2}, edges);
}

Value* melEdges(OnnxNode& node, Builder& build) {
  bool constant = true;
  for (size_t index = 0; index < 5; ++index) constant &= node.isConstant(index);
  if (constant) return constantMelEdges(node, build);
  const auto real = [&](size_t index) { return asScalar(build, node.input(index), Element::F32); };
  Value* count = build.add(sizeInput(node, build, 0), 2);
  Value* low = build.add(real(3), kMelBreak);
  Value* fractions = build.div(realIota(build, count), build.cast(count, Element::F32));
  Value* growth = build.binary(op::Pow, build.div(build.add(real(4), kMelBreak), low), fractions);
  Value* hertz = build.sub(build.mul(low, growth), kMelBreak);
  return build.unary(op::Floor, build.div(build.mul(hertz, build.add(real(1), 1)), real(2)));
}

Value* importMelWeightMatrix(OnnxNode& node, Builder& build) {
  Value* edges = melEdges(node, build);
  Value* start = build.slice(edges, 0, 0, -2);
  Value* peak = build.slice(edges, 0, 1, -1);
  Value* end = build.slice(edges, 0, 2, kEnd);
  Value* count = build.add(build.div(sizeInput(node, build, 1), 2), 1);
  Value* bins = build.unsqueeze(realIota(build, count), {1});
  // A side without width falls from 1 to 0 in one bin.
  Value* rising = build.div(build.sub(bins, peak), build.max(build.sub(peak, start), 1));
  Value* falling = build.div(build.sub(peak, bins), build.max(build.sub(end, peak), 1));
  return withOutputType(node, build, build.max(build.add(build.min(rising, falling), 1), 0));
}

}  // namespace

OpRows signalOps() {
  constexpr std::string_view kLengths = "A length with a prime factor above 8,192 is refused.";
  return {
      {"DFT", importDft, Since{17}, kLengths},
      {"STFT", importStft, Since{17}, kLengths},
      {"HannWindow", importHannWindow, Since{17}},
      {"HammingWindow", importHammingWindow, Since{17}},
      {"BlackmanWindow", importBlackmanWindow, Since{17}},
      {"MelWeightMatrix", importMelWeightMatrix, Since{17}},
  };
}

}  // namespace tomnn::onnx
