// Between types: casts, quantisation, and into and out of complex numbers.
#include <algorithm>
#include <cmath>

#include "import/tflite/table.hpp"
#include "ops/builders/fourier.hpp"
#include "ops/builders/strided_slice.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

Value* storedInput(LiteNode& node, Builder& build) {
  return node.inputInfo(0).isQuantized() ? toCodes(build, node.input(0), node.inputInfo(0)) : node.input(0);
}

Value* zerosLike(Builder& build, Value* x) { return build.fill({build.shapeOf(x)}, Element::F32, 0); }

Items importCast(LiteNode& node, Builder& build) {
  const TensorType to = node.outputInfo().type;
  Value* x = storedInput(node, build);
  if ((to == TensorType::Float16 || to == TensorType::Bfloat16) && to != node.inputInfo(0).type) {
    build.remark(Severity::Note, Code::NarrowedType, "A cast to a 16-bit float keeps all of float32's precision.");
  }
  x = build.cast(x, storedElement(to));
  if (!node.outputInfo().isComplex()) return {{x}};
  return {{x, node.inputInfo(0).isComplex() ? node.item(0).imaginary : zerosLike(build, x)}};
}

Value* importBitcast(LiteNode& node, Builder& build) {
  const Element from = storedElement(node.inputInfo(0).type);
  const Element to = storedElement(node.outputInfo().type);
  if (isFloat(from) || isFloat(to) || sizeOf(from) != sizeOf(to) || sizeOf(to) > 4)
    fail(Code::UnsupportedType, "only integers of one size, up to 32 bits, can be reinterpreted");
  return storedInput(node, build);
}

// The tensors' own types do the work.
Value* importRescale(LiteNode& node, Builder& /*build*/) {
  require(isFloat(node.input(0)->type.element), "the input '", node.inputInfo(0).name, "' has no scale");
  return node.input(0);
}

Value* importDensify(LiteNode& node, Builder& /*build*/) { return node.input(0); }

// The range is moved so that zero is one of its steps, and halves round away from zero.
Value* importFakeQuant(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("FakeQuant");
  const int64_t bits = options.integer("num_bits");
  const float low = options.real("min");
  const float range = options.real("max") - low;
  require(bits >= 2 && bits <= 16 && range > 0 && std::isfinite(range),
          "the range or the number of bits is not usable");
  const auto steps = static_cast<float>((1 << bits) - (options.flag("narrow_range") ? 2 : 1));
  const float scale = range / steps;
  const float first = -std::round(std::clamp(-low / scale, 0.0F, steps)) * scale;
  Value* above = build.sub(build.clamp(node.input(0), first, first + steps * scale), first);
  return build.add(build.mul(build.unary(op::Floor, build.add(build.mul(above, 1 / scale), 0.5F)), scale), first);
}

Items importRfft2d(LiteNode& node, Builder& build) {
  const int64_t rank = node.input(0)->type.rank();
  require(rank >= 2 && node.input(1)->type.count() == 2, "the transform needs two axes, and a length for each");
  Value* rows = compose::entryOf(build, node.input(1), 0);
  Value* spectrum = compose::dft(build, build.unsqueeze(node.input(0), {rank}), rank - 1,
                                 compose::entryOf(build, node.input(1), 1), false, true);
  // A one-dimensional transform is written as one of a single row.
  const bool isOneRow = rows->type.contents == Dims{1} && spectrum->type.dim(rank - 2) == 1;
  if (!isOneRow) spectrum = compose::dft(build, spectrum, rank - 2, rows, false, false);
  return {{entryAt(build, spectrum, rank, 0), entryAt(build, spectrum, rank, 1)}};
}

Value* importReal(LiteNode& node, Builder& /*build*/) { return node.input(0); }

Value* importImag(LiteNode& node, Builder& /*build*/) {
  require(node.item(0).imaginary != nullptr, "the input must be complex");
  return node.item(0).imaginary;
}

Value* importComplexAbs(LiteNode& node, Builder& build) {
  Value* imaginary = importImag(node, build);
  return build.unary(op::Sqrt, build.add(build.mul(node.input(0), node.input(0)), build.mul(imaginary, imaginary)));
}

}  // namespace

OpRows castOps() {
  return {
      {"BITCAST", importBitcast, "Between integers of one size, up to 32 bits."},
      {"CAST", importCast, OpKind::Complex},
      {"COMPLEX_ABS", importComplexAbs, OpKind::Complex},
      {"DENSIFY", importDensify, OpKind::Passes},
      {"DEQUANTIZE", importRescale},
      {"FAKE_QUANT", importFakeQuant},
      {"IMAG", importImag, OpKind::Complex},
      {"QUANTIZE", importRescale},
      {"REAL", importReal, OpKind::Complex},
      {"RFFT2D", importRfft2d, "Its result can be moved and taken apart, but not be an output."},
  };
}

}  // namespace tomnn::tflite
