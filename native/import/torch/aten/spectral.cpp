// Fourier transforms and their windows.
#include <cmath>
#include <numbers>

#include "import/torch/aten/table.hpp"
#include "ops/builders/complex.hpp"
#include "ops/builders/fourier.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::torch {
namespace {

// Of the frame's size, with the argument in its middle.
Value* windowAt(AtenCall& call, Builder& build, size_t index, int64_t size) {
  const int64_t length = call.integer(index - 1, size);
  require(length > 0 && length <= size, "the window is longer than a frame");
  Value* window = call.has(index) ? call.floats(index) : build.fill({length}, Element::F32, 1);
  return length < size ? build.pad(window, {(size - length) / 2, (size - length + 1) / 2}) : window;
}

// (x, size, hop, window length, window, normalised, one-sided, returns complex)
Object importStft(AtenCall& call, Builder& build) {
  if (call.peek(6).is(Kind::Text)) AtenCall::refuse("the overload that centres its frames");
  Value* x = call.floats(0);
  const int64_t rank = x->type.rank();
  const int64_t size = call.integer(1);
  const int64_t hop = call.integer(2, size / 4);
  require((rank == 1 || rank == 2) && hop > 0, "the signal or the sizes do not fit");
  Value* window = windowAt(call, build, 4, size);
  if (call.flag(5)) window = build.mul(window, build.unary(op::Rsqrt, build.scalar(Element::F32, size)));
  Value* frames =
      compose::stft(build, build.unsqueeze(x, rank == 1 ? Ints{0, 2} : Ints{2}), build.scalar(Element::I64, hop),
                    build.scalar(Element::I64, size), window, call.flag(6, true));
  Value* pairs = build.squeeze(build.transpose(frames, {0, 2, 1, 3}), rank == 1 ? Ints{0} : Ints{});
  return call.flag(7) ? call.complex(pairs) : call.tensors.fresh(pairs, false);
}

// (spectrum, size, hop, window length, window, centred, normalised, one-sided, length, returns complex)
Value* importInverseStft(AtenCall& call, Builder& build) {
  if (call.flag(9)) AtenCall::refuse("a complex result");
  call.ignore(7);  // A real signal comes from the lower half either way.
  const int64_t size = call.integer(1);
  const int64_t hop = call.integer(2, size / 4);
  Value* window = windowAt(call, build, 4, size);
  Value* spectra = build.moveAxis(call.tensors.read(call.at(0).viewedAs(Kind::Tensor)), -3, -2);
  Value* frames = compose::dftOverAxes(build, spectra, {-2}, {build.scalar(Element::I64, size)}, true, true);
  const int64_t margin = call.flag(5, true) ? size / 2 : 0;
  const Operand end = call.has(8) ? Operand(build.add(call.operand(8), margin)) : margin > 0 ? -margin : kEnd;
  const auto joined = [&](Value* pieces) {
    return build.slice(compose::overlapAdd(build, pieces, hop), -1, margin, end);
  };
  Value* envelope = joined(build.expand(build.mul(window, window), {build.dim(frames, -2), 1}));
  if (call.flag(6)) window = build.mul(window, std::sqrt(static_cast<double>(size)));
  Value* signal = build.div(joined(build.mul(frames, window)), envelope);
  if (!call.has(8)) return signal;
  return padAxis(build, signal, -1, 0, build.sub(call.operand(8), build.dim(signal, -1)), 0);
}

struct Transform {
  Ints axes;
  Values lengths;
  bool inverse;
  bool isReal;
  int64_t halvesOfDivisor;  // The result is divided by the count of elements to this many halves.

  Object apply(AtenCall& call, Builder& build, Value* x) const {
    Value* y = compose::dftOverAxes(build, x, axes, lengths, inverse, isReal);
    if (const int64_t halves = halvesOfDivisor - (inverse ? 2 : 0); halves != 0) {
      Value* count = build.scalar(Element::F32, 1);
      for (Value* length : lengths) count = build.mul(count, build.cast(length, Element::F32));
      if (std::abs(halves) == 1) count = build.unary(op::Sqrt, count);
      y = build.mul(y, halves > 0 ? build.div(1, count) : count);
    }
    return isReal && inverse ? call.tensors.fresh(y, false) : call.complex(y);
  }
};

int64_t rankOfSignal(AtenCall& call) {
  return call.tensors.read(call.at(0).viewedAs(Kind::Tensor))->type.rank() - (call.peek(0).is(Kind::Complex) ? 1 : 0);
}

// A real signal's last axis has one part, unless the transform is to add that axis.
Value* signalOf(AtenCall& call, Builder& build, const Transform& transform) {
  if (transform.isReal && !transform.inverse) return call.floats(0);
  return call.peek(0).is(Kind::Complex) ? call.pairs(0) : build.unsqueeze(call.floats(0), {-1});
}

// (x, sizes, axes, norm), under names such as "fft_irfft2". A Hermitian transform is a real one, conjugated.
Object importFft(AtenCall& call, Builder& build) {
  const std::string_view name = call.name.substr(4);
  const bool isHermitian = name.find('h') != std::string_view::npos;
  const bool isInverse = name.starts_with('i');
  const std::string_view norm = call.text(3, "backward");
  Transform transform{call.ints(2),
                      {},
                      isInverse != isHermitian,
                      isHermitian || name.find('r') != std::string_view::npos,
                      norm == "ortho"                    ? 1
                      : (norm == "forward") != isInverse ? 2
                                                         : 0};
  const int64_t rank = rankOfSignal(call);
  const Operands sizes = call.has(1) ? call.sizes(1) : Operands{};
  const int64_t count = name.ends_with('t') ? 1 : name.ends_with('2') ? 2 : call.has(1) ? std::ssize(sizes) : rank;
  if (transform.axes.empty()) transform.axes = compose::axisRange(-count, 0);
  Value* x = signalOf(call, build, transform);
  for (size_t i = 0; i < transform.axes.size(); ++i) {
    Value* size = build.dim(x, transform.axes[i] = checkedAxis(transform.axes[i], rank));
    if (transform.isReal && transform.inverse && i + 1 == transform.axes.size())
      size = build.mul(build.sub(size, 1), 2);
    const bool isGiven = i < sizes.size() && (sizes[i].value != nullptr || sizes[i].integer != -1);
    transform.lengths.push_back(isGiven ? build.scalar(Element::I64, sizes[i]) : size);
  }
  if (!isHermitian) return transform.apply(call, build, x);
  if (isInverse) return call.apply("conj", {transform.apply(call, build, x)});
  return transform.apply(call, build, compose::complex::conjugate(build, call.pairs(0)));
}

// (x, axes, halves of the divisor, and one-sided, forward or the last size)
Object importCoreFft(AtenCall& call, Builder& build) {
  const bool toReal = call.name == "_fft_c2r";
  const bool isComplex = call.name == "_fft_c2c";
  Transform transform{call.ints(1),
                      {},
                      toReal || (isComplex && !call.flag(3)),
                      toReal || (!isComplex && call.flag(3)),
                      call.integer(2)};
  Value* x = signalOf(call, build, transform);
  for (int64_t& axis : transform.axes)
    transform.lengths.push_back(build.dim(x, axis = checkedAxis(axis, rankOfSignal(call))));
  if (toReal && !transform.lengths.empty()) transform.lengths.back() = build.scalar(Element::I64, call.operand(3));
  return transform.apply(call, build, x);
}

Object importFftShift(AtenCall& call, Builder& build) {
  const int64_t rank = rankOfSignal(call);
  const Ints axes = call.has(1) ? call.ints(1) : compose::axisRange(0, rank);
  Objects shifts;
  for (const int64_t axis : axes) {
    Value* half =
        build.div(build.dim(call.tensors.read(call.at(0).viewedAs(Kind::Tensor)), checkedAxis(axis, rank)), 2);
    shifts.push_back(Object::ofNumber(call.name == "fft_fftshift" ? half : build.sub(0, half)));
  }
  return call.apply("roll", {call.at(0), call.heap.make(Kind::List, shifts), call.listOf(axes)});
}

Value* importFrequencies(AtenCall& call, Builder& build) {
  call.keyword("dtype");
  Value* count = build.scalar(Element::I64, call.operand(0));
  Value* bins = build.iota(call.name == "fft_rfftfreq" ? build.add(build.div(count, 2), 1) : count);
  if (call.name == "fft_fftfreq")
    bins = build.select(build.less(build.mul(bins, 2), count), bins, build.sub(bins, count));
  return build.div(build.cast(bins, Element::F32), build.mul(build.cast(count, Element::F32), call.real(1, 1)));
}

Value* importWindow(AtenCall& call, Builder& build) {
  const int64_t length = call.integer(0);
  call.keyword("dtype");
  const int64_t period = call.flag(1, true) ? length : length - 1;
  if (length <= 1) return build.fill({length}, Element::F32, 1);
  Value* turns = build.div(realIota(build, length), period);
  if (call.name == "bartlett_window") return build.sub(1, build.unary(op::Abs, build.sub(build.mul(turns, 2), 1)));
  const auto wave = [&](double cycles, double height) {
    return build.mul(build.unary(op::Cos, build.mul(turns, 2 * cycles * std::numbers::pi)), height);
  };
  if (call.name == "hamming_window") return build.sub(call.real(2, 0.54F), wave(1, call.real(3, 0.46F)));
  Value* hann = build.sub(0.5, wave(1, 0.5));
  return call.name == "hann_window" ? hann : build.add(build.sub(hann, 0.08), wave(2, 0.08));
}

}  // namespace

OpRows spectralOps() {
  return {
      {"stft", importStft, "Of a real signal."},
      {"istft", importInverseStft, "To a real signal."},
      {"fft_fft fft_ifft fft_rfft fft_irfft fft_hfft fft_ihfft fft_fft2 fft_ifft2 fft_rfft2 fft_irfft2 "
       "fft_fftn fft_ifftn fft_rfftn fft_irfftn",
       importFft},
      {"_fft_r2c _fft_c2r _fft_c2c", importCoreFft},
      {"fft_fftshift fft_ifftshift", importFftShift},
      {"fft_fftfreq fft_rfftfreq", importFrequencies},
      {"hann_window hamming_window blackman_window bartlett_window", importWindow},
  };
}

}  // namespace tomnn::torch
