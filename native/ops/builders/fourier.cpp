#include "ops/builders/fourier.hpp"

#include <cmath>
#include <numbers>

#include "ops/builders/shapes.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn::compose {
namespace {

// A table grows with the square of the length, so longer transforms are split into shorter ones where they can be.
constexpr int64_t kLongestUnsplit = 512;
// Past this, a prime length has its table computed at run time instead of stored.
constexpr int64_t kLongestStored = 1024;
constexpr int64_t kLongestComputed = 8192;
constexpr int64_t kLongest = int64_t{1} << 22;

struct Root {
  double real;
  double imaginary;
};

// exp(-2 pi i * power / length). Quarter turns are exact, so that a real signal's first and middle bins are real.
Root rootOfUnity(int64_t power, int64_t length) {
  const int64_t quarters = 4 * (power % length);
  const double angle = std::numbers::pi / 2 * static_cast<double>(quarters % length) / static_cast<double>(length);
  Root root{std::cos(angle), -std::sin(angle)};
  for (int64_t turn = 0; turn < quarters / length; ++turn) root = {root.imaginary, -root.real};
  return root;
}

// [samples, bins] twice: the real and the imaginary parts of the roots to the power of sample * bin.
Values storedRoots(Builder& build, int64_t samples, int64_t bins, int64_t length) {
  std::vector<Root> roots;
  for (int64_t power = 0; power < length; ++power) roots.push_back(rootOfUnity(power, length));
  Floats real;
  Floats imaginary;
  for (int64_t sample = 0; sample < samples; ++sample) {
    for (int64_t bin = 0; bin < bins; ++bin) {
      const Root& root = roots[sample * bin % length];
      real.push_back(static_cast<float>(root.real));
      imaginary.push_back(static_cast<float>(root.imaginary));
    }
  }
  return {build.floats({samples, bins}, real), build.floats({samples, bins}, imaginary)};
}

Values computedRoots(Builder& build, Value* samples, Value* bins, Value* length) {
  // Reducing the powers as integers keeps the angles small, and so accurate.
  Value* powers = build.binary(op::Mod, build.mul(build.unsqueeze(build.iota(samples), {1}), build.iota(bins)), length);
  Value* angles =
      build.mul(build.cast(powers, Element::F32), build.div(-2 * std::numbers::pi, build.cast(length, Element::F32)));
  return {build.unary(op::Cos, angles), build.unary(op::Sin, angles)};
}

// [samples, parts, bins, 2]: what each part of a sample adds to each part of a bin.
Value* table(Builder& build, Value* samples, int64_t parts, Value* bins, Value* length) {
  const auto n = knownInt(length);
  const auto rows = knownInt(samples);
  const auto columns = knownInt(bins);
  if (n && *n > kLongestComputed) {
    fail(Code::LimitExceeded, cat("a Fourier transform's length has the factor ", *n, ", which is too large"),
         "Pad the signal to a length with smaller prime factors.");
  }
  if (!n) {
    build.remark(Severity::Warning, Code::RuntimeLimit,
                 "a Fourier transform of open length takes memory and time in the square of that length",
                 "Fix the length, with --inputShape if it comes from an input.");
  }
  const Values roots = n && rows && columns && *n <= kLongestStored ? storedRoots(build, *rows, *columns, *n)
                                                                    : computedRoots(build, samples, bins, length);
  Value* real = build.unsqueeze(roots[0], {1, 3});
  Value* imaginary = build.unsqueeze(roots[1], {1, 3});
  Value* fromReal = build.concat({real, imaginary}, 3);
  if (parts == 1) return fromReal;
  return build.concat({fromReal, build.concat({build.unary(op::Neg, imaginary), real}, 3)}, 1);
}

int64_t partsOf(Value* signal) {
  const Dim parts = signal->type.dim(-1);
  if (!parts.isStatic()) fail(Code::NeedsShape, "it is not known whether the signal is real or complex");
  require(parts == 1 || parts == 2, "the last axis of a signal must be 1 or 2, unlike that of ",
          describe(signal->type));
  return parts.value();
}

// The divisor nearest below the square root.
int64_t evenestFactor(int64_t length) {
  int64_t factor = 1;
  for (int64_t candidate = 2; candidate * candidate <= length; ++candidate) {
    if (length % candidate == 0) factor = candidate;
  }
  return factor;
}

Value* transformRows(Builder& build, Value* x, Value* length, Value* bins);

// Cooley and Tukey's step: transforms of length `outer`, a rotation of each result, and transforms of length `inner`.
Value* transformInTwoSteps(Builder& build, Value* x, int64_t outer, int64_t inner) {
  const auto transformAxis1 = [&](Value* grid, int64_t size, int64_t other) {
    Value* length = build.scalar(Element::I64, size);
    Value* rows = build.reshape(build.transpose(grid, {0, 2, 1, 3}), {-1, size, partsOf(grid)});
    return build.reshape(transformRows(build, rows, length, length), {-1, other, size, 2});
  };
  Value* padded = build.pad(x, {0, 0, 0, 0, build.sub(outer * inner, build.dim(x, 1)), 0});
  Value* first = transformAxis1(build.reshape(padded, {-1, outer, inner, partsOf(x)}), outer, inner);

  const Values roots = storedRoots(build, inner, outer, outer * inner);
  Value* timesI = build.mul(build.reverse(first, 3), build.floats({2}, {-1, 1}));
  Value* rotated =
      build.add(build.mul(first, build.unsqueeze(roots[0], {2})), build.mul(timesI, build.unsqueeze(roots[1], {2})));
  return build.reshape(build.transpose(transformAxis1(rotated, inner, outer), {0, 2, 1, 3}), {-1, outer * inner, 2});
}

// [rows, samples, parts] -> [rows, bins, 2]. There may be fewer samples than `length`.
Value* transformRows(Builder& build, Value* x, Value* length, Value* bins) {
  if (const auto n = knownInt(length); n && *n > kLongestUnsplit) {
    const int64_t factor = evenestFactor(*n);
    if (factor > 1) return build.slice(transformInTwoSteps(build, x, factor, *n / factor), 1, 0, bins);
  }
  const int64_t parts = partsOf(x);
  Value* samples = build.dim(x, 1);
  Value* width = build.mul(samples, parts);
  Value* matrix = build.reshape(table(build, samples, parts, bins, length), {width, build.mul(bins, 2)});
  return build.reshape(build.matMul(build.reshape(x, {-1, width}), matrix), {-1, bins, 2});
}

void checkLength(Value* length) {
  const auto n = knownInt(length);
  if (!n) return;
  require(*n > 0, "a Fourier transform cannot have the length ", *n);
  if (*n > kLongest) fail(Code::LimitExceeded, cat("a Fourier transform of length ", *n, " is too long"));
}

Value* halfSpectrum(Builder& build, Value* length) { return build.add(build.div(length, 2), 1); }

// The inverse is the conjugate of the transform of the conjugate, over the length.
Value* invertRows(Builder& build, Value* x, Value* length, bool oneSided) {
  Value* conjugator = build.floats({2}, {1, -1});
  if (partsOf(x) == 2) x = build.mul(x, conjugator);
  Value* size = build.cast(length, Element::F32);
  if (!oneSided) return build.mul(transformRows(build, x, length, length), build.div(conjugator, size));

  // Every bin but the first and the middle one stands for its mirror image too.
  Value* doubled = build.mul(build.unsqueeze(build.iota(build.dim(x, 1)), {1}), 2);
  Value* weights = build.select(build.equal(build.binary(op::Mod, doubled, length), 0), 1.0F, 2.0F);
  return build.slice(transformRows(build, build.mul(x, build.div(weights, size)), length, length), 2, 0, 1);
}

}  // namespace

Value* dft(Builder& build, Value* signal, int64_t axis, Value* length, bool inverse, bool oneSided) {
  checkLength(length);
  const int64_t rank = signal->type.rank();
  axis = checkedAxis(axis, rank);
  require(axis < rank - 1, "the last axis holds a number's parts, and cannot be transformed");
  Value* used = inverse && oneSided ? halfSpectrum(build, length) : length;
  if (used->type.contents != Dims{signal->type.dim(axis)}) signal = build.slice(signal, axis, 0, used);

  Value* moved = build.moveAxis(signal, axis, rank - 2);
  Value* rows = build.reshape(moved, {-1, build.shapeOf(moved, rank - 2, rank)});
  Value* bins = oneSided && !inverse ? halfSpectrum(build, length) : length;
  Value* result = inverse ? invertRows(build, rows, length, oneSided) : transformRows(build, rows, length, bins);
  result = build.reshape(result, {build.shapeOf(moved, 0, rank - 2), bins, inverse && oneSided ? 1 : 2});
  return build.moveAxis(result, rank - 2, axis);
}

Value* stft(Builder& build, Value* signal, Value* step, Value* length, Value* window, bool oneSided) {
  checkLength(length);
  require(signal->type.rank() == 3, "a signal must be [batch, samples, parts], not ", describe(signal->type));
  const auto n = knownInt(length);
  const auto stride = knownInt(step);
  require(stride.value_or(1) > 0, "the step between frames must be positive");
  if (window != nullptr) {
    require(window->type.rank() == 1 && (!n || !conflict(window->type.dim(0), *n)), "the window ",
            describe(window->type), " does not have the length of a frame");
  }

  if (n && stride && *n <= kLongestUnsplit && (window == nullptr || window->constant())) {
    const int64_t parts = partsOf(signal);
    const int64_t bins = oneSided ? *n / 2 + 1 : *n;
    Value* weight = table(build, length, parts, build.scalar(Element::I64, bins), length);
    if (window != nullptr) weight = build.mul(weight, build.unsqueeze(window, {1, 2, 3}));
    weight = build.transpose(build.reshape(weight, {*n, parts, 2 * bins}), {2, 1, 0});
    Window frames = Window::plain(1);
    frames.strides = {*stride};
    Value* spectra = build.conv(build.transpose(signal, {0, 2, 1}), weight, nullptr, frames);
    return build.reshapeKeeping(build.transpose(spectra, {0, 2, 1}), {0, 0, bins, 2});
  }

  Value* count = build.add(build.div(build.sub(build.dim(signal, 1), length), step), 1);
  Value* starts = build.unsqueeze(build.mul(build.iota(count), step), {1});
  Value* frames = build.gather(signal, build.add(starts, build.iota(length)), 1);
  if (window != nullptr) frames = build.mul(frames, build.unsqueeze(window, {1}));
  return dft(build, frames, 2, length, false, oneSided);
}

Value* dftOverAxes(Builder& build, Value* signal, const Ints& axes, const Values& lengths, bool inverse, bool isReal) {
  require(!axes.empty() && axes.size() == lengths.size(), "each transformed axis needs one length");
  if (isReal && !inverse) signal = build.unsqueeze(signal, {-1});
  for (size_t step = 0; step < axes.size(); ++step) {
    const size_t i = inverse ? step : axes.size() - 1 - step;
    signal = dft(build, signal, axes[i], lengths[i], inverse, isReal && i + 1 == axes.size());
  }
  return isReal && inverse ? build.squeeze(signal, {-1}) : signal;
}

// Frames are cut into pieces of one step. Rows of equal pieces that are read back one shorter each start one later.
Value* overlapAdd(Builder& build, Value* frames, int64_t step) {
  require(step > 0, "the step between frames must be positive");
  const int64_t rank = frames->type.rank();
  Value* count = build.dim(frames, -2);
  Value* length = build.dim(frames, -1);
  Value* pieces = build.div(build.add(length, step - 1), step);
  Value* padded = padAxis(build, frames, -1, 0, build.sub(build.mul(pieces, step), length), 0);
  Value* batch = countOf(build, frames, 0, rank - 2);
  Value* rows = build.transpose(build.reshape(padded, {batch, count, pieces, step}), {0, 2, 1, 3});
  Value* width = build.mul(build.add(count, build.sub(pieces, 1)), step);
  Value* flat = build.reshape(padAxis(build, rows, 2, 0, pieces, 0), {batch, -1});
  Value* skewed = build.reshape(build.slice(flat, 1, 0, build.mul(pieces, width)), {batch, pieces, width});
  Value* samples = build.add(build.mul(build.sub(count, 1), step), length);
  Value* sums = build.slice(build.reduce(op::ReduceSum, skewed, {1}, false), 1, 0, samples);
  return build.reshape(sums, {build.shapeOf(frames, 0, rank - 2), samples});
}

}  // namespace tomnn::compose
