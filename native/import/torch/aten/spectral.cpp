// The short-time Fourier transform, and just enough of complex tensors to get from it to a spectrogram.
#include <numbers>

#include "import/torch/aten/table.hpp"
#include "ops/builders/fourier.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::torch {
namespace {

Object complexOf(Value* pairs) { return {.kind = Kind::Complex, .value = pairs}; }

// (x, size, hop, window length, window, normalised, one-sided, returns complex)
Object importStft(AtenCall& call, Builder& build) {
  if (call.peek(6).is(Kind::Text)) AtenCall::refuse("the overload that centres its frames");
  Value* x = call.floats(0);
  const int64_t rank = x->type.rank();
  const int64_t size = call.integer(1);
  const int64_t hop = call.integer(2, size / 4);
  const int64_t length = call.integer(3, size);
  require((rank == 1 || rank == 2) && hop > 0 && length > 0 && length <= size, "the signal or the sizes do not fit");
  Value* window = call.has(4) ? call.floats(4) : build.fill({length}, Element::F32, 1);
  if (length < size) window = build.pad(window, {(size - length) / 2, (size - length + 1) / 2});
  if (call.flag(5)) window = build.mul(window, build.unary(op::Rsqrt, build.scalar(Element::F32, size)));
  Value* frames =
      compose::stft(build, build.unsqueeze(x, rank == 1 ? Ints{0, 2} : Ints{2}), build.scalar(Element::I64, hop),
                    build.scalar(Element::I64, size), window, call.flag(6, true));
  Value* pairs = build.squeeze(build.transpose(frames, {0, 2, 1, 3}), rank == 1 ? Ints{0} : Ints{});
  return call.flag(7) ? complexOf(pairs) : call.tensors.fresh(pairs, false);
}

template <bool isHann>
Value* importWindow(AtenCall& call, Builder& build) {
  const int64_t length = call.integer(0);
  call.keyword("dtype");
  const int64_t period = call.flag(1, true) ? length : length - 1;
  if (length <= 1) return build.fill({length}, Element::F32, 1);
  Value* angles = build.mul(realIota(build, length), 2 * std::numbers::pi / static_cast<double>(period));
  return build.sub(isHann ? 0.5 : 0.54, build.mul(build.unary(op::Cos, angles), isHann ? 0.5 : 0.46));
}

}  // namespace

Object applyToComplex(std::string_view name, AtenCall& call) {
  if (!call.peek(0).is(Kind::Complex)) return {};
  Builder& build = call.tensors.build;
  Value* pairs = call.at(0).value;
  const int64_t last = pairs->type.rank() - 1;
  if (name == "abs") return call.tensors.fresh(vectorNorm(build, pairs, 2, {last}, false), false);
  if (name == "reshape" || name == "view") return complexOf(build.reshape(pairs, {build.list(call.sizes(1)), 2}));
  if (name == "is_complex") return Object::ofBool(true);
  if (name == "dim") return Object::ofInt(last);
  if (name == "size") {
    if (call.has(1)) return Object::ofNumber(build.dim(pairs, checkedAxis(call.integer(1), last)));
    Objects sizes;
    for (int64_t axis = 0; axis < last; ++axis) sizes.push_back(Object::ofNumber(build.dim(pairs, axis)));
    return call.heap.make(Kind::List, std::move(sizes));
  }
  if (name == "slice") {
    require(call.integer(4, 1) > 0, "a slice's step must be positive");
    return complexOf(build.slice(pairs, checkedAxis(call.integer(1, 0), last), call.operand(2, 0),
                                 call.operand(3, kEnd), call.integer(4, 1)));
  }
  if (name != "view_as_real" && name != "real" && name != "imag") failKind(call.at(0), "a real tensor");
  // A complex tensor cannot see a write to its parts, so they count as a constant's.
  const Object parts =
      call.tensors.fresh(name == "view_as_real" ? pairs : build.gather(pairs, name == "real" ? 0 : 1, last), false);
  parts.cell->isSaved = true;
  return parts;
}

OpRows spectralOps() {
  return {
      {"stft", importStft, "A complex result may go to `abs`, `real`, `imag`, `view_as_real`, `reshape` and `slice`."},
      {"hann_window", importWindow<true>},
      {"hamming_window", importWindow<false>},
  };
}

}  // namespace tomnn::torch
