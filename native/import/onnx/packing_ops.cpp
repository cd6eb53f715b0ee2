// Codes that share bytes.
#include <bit>

#include "import/onnx/table.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::onnx {
namespace {

// Along the last axis, reads numbers of `from` digits as numbers of `to`. The lowest digit comes first.
Value* regrouped(Builder& build, Value* x, int64_t radix, int64_t from, int64_t to) {
  const auto powers = [&](int64_t count) {
    Ints all{1};
    while (std::ssize(all) < count) all.push_back(all.back() * radix);
    return build.ints(all);
  };
  if (from == to) return x;
  const int64_t last = x->type.rank() - 1;
  Value* digits = compose::mergeAxesFrom(
      build, build.binary(op::Mod, build.div(build.unsqueeze(x, {-1}), powers(from)), radix), last);
  Value* count = build.div(build.add(build.dim(digits, last), to - 1), to);
  digits = padAxis(build, digits, last, 0, build.sub(build.mul(count, to), build.dim(digits, last)), 0);
  digits = build.reshape(digits, {build.shapeOf(x, 0, last), count, to});
  return build.reduce(op::ReduceSum, build.mul(digits, powers(to)), {-1}, false);
}

Value* importPacking(OnnxNode& node, Builder& build) {
  constexpr int64_t kLargestGroup = 1 << 24;
  const bool packs = node.opType() == "Pack";
  const int64_t bits = node.integer("bits", 0);
  if (bits < 0 || bits > 8) node.refuse("bits");
  const int64_t radix = bits > 0 ? int64_t{1} << bits : node.integer("radix");
  const int64_t group = bits > 0 ? 1 : node.integer("group_size");
  if (radix < 2 || radix > 256) node.refuse("radix");
  int64_t numbers = 1;
  for (int64_t i = 0; i < group && numbers <= kLargestGroup; ++i) numbers *= radix;
  if (group < 1 || numbers > kLargestGroup) node.refuse("group_size", "a group must fit in 24 bits");
  if (node.input(0)->type.element != Element::U8 || node.dataType("output_type", DataType::Uint8) != DataType::Uint8)
    fail(Code::UnsupportedType, "only words of uint8 are supported");
  const auto width = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(numbers - 1)));
  const int64_t axis = node.integer("axis", -1);
  Value* x = build.moveAxis(node.input(0), axis, -1);
  if (const ConstantPtr weights = x->constant(); weights && !packs && (bits == 2 || bits == 4)) {
    Ints dims = weights->dims();
    dims.back() *= 8 / bits;
    x = build.constant(recipe::unpacked(weights, static_cast<int>(bits), Element::U8, dims));
  } else {
    x = build.cast(x, Element::I64);
    x = packs ? regrouped(build, regrouped(build, x, radix, 1, group), 2, width, 8)
              : regrouped(build, regrouped(build, x, 2, 8, width), radix, group, 1);
  }
  if (!packs) x = build.slice(x, -1, 0, node.input(1));
  return build.moveAxis(build.cast(x, Element::U8), -1, axis);
}

}  // namespace

OpRows packingOps() {
  return {{"Pack Unpack", importPacking, Since{29}, "With words of uint8, and groups of up to 24 bits."}};
}

}  // namespace tomnn::onnx
