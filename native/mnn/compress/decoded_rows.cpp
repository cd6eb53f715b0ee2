// The bits are taken apart as floats, which every backend has. No number on the way is one that fp16 would round.
#include "mnn/compress/decoded_rows.hpp"

#include <cmath>

#include "mnn/file/write/quantized_weights.hpp"
#include "ops/constants/recipes.hpp"

namespace tomnn {
namespace {

// Folding would only give the floats back.
Value* unfolded(const OpDef& op, const Values& operands, Attributes attributes, Type result, Builder& build) {
  return build.createTyped(op, operands, std::move(attributes), {std::move(result)}).result();
}

Value* bytesInRows(const CodedPtr& table, bool isTied, Builder& build) {
  const auto packed = std::make_shared<PackedCodes>(table, isTied);
  Value* bytes = build.constant(packed);
  if (!isTied) return bytes;
  const int64_t count = packed->count() - packed->headerBytes();
  const Values operands{bytes, build.ints({packed->headerBytes()}), build.ints({packed->count()})};
  Value* codes =
      unfolded(op::Slice, operands, {{attr::axes, Ints{0}}, {attr::steps, Ints{1}}}, {Element::U8, Dims{count}}, build);
  return build.reshape(codes, {table->dims()[0], count / table->dims()[0]});
}

// From [rows, bytes]. A code begins in one byte, and may end in the next.
Value* unpacked(Value* bytes, int bits, int64_t length, Builder& build) {
  const bool straddles = 8 % bits != 0;
  Ints firsts, seconds;
  Floats spans, shifts;
  for (int64_t code = 0; code < (straddles ? length : 8 / bits); ++code) {
    const int left = 8 - static_cast<int>(code * bits % 8);
    firsts.push_back(code * bits / 8);
    seconds.push_back((code * bits + bits - 1) / 8);
    spans.push_back(std::ldexp(1.0F, left));
    shifts.push_back(std::ldexp(1.0F, bits - left));
  }
  const auto floor = [&](Value* x) { return build.unary(op::Floor, x); };
  Value* span = build.floats({std::ssize(spans)}, spans);
  Value* shift = build.floats({std::ssize(shifts)}, shifts);
  Value* first = straddles ? build.gather(bytes, build.ints(firsts), 1) : build.unsqueeze(bytes, {2});
  Value* own = build.sub(first, build.mul(floor(build.mul(first, build.div(1, span))), span));
  Value* high = floor(build.mul(own, shift));
  if (!straddles) return high;
  return build.add(high, floor(build.mul(build.gather(bytes, build.ints(seconds), 1), build.div(shift, 256))));
}

}  // namespace

Value* decodedRows(const CodedPtr& table, bool isTied, Value* indexes, Builder& build) {
  const int64_t rows = table->dims()[0];
  const int64_t length = table->count() / rows;
  const int64_t groups = length / table->how.groupLength;
  const auto chosen = [&](Value* all) {
    return indexes != nullptr ? build.gather(all, indexes, 0) : unfolded(op::Identity, {all}, {}, all->type, build);
  };
  Value* bytes = bytesInRows(table, isTied, build);
  if (indexes != nullptr) bytes = chosen(bytes);
  Value* codes = unfolded(op::Cast, {bytes}, {{attr::to, "f32"}}, bytes->type.withElement(Element::F32), build);
  if (table->how.bits < 8) codes = unpacked(codes, table->how.bits, length, build);
  Value* grids = chosen(build.constant(recipe::reshaped(gridsOf(table), {rows, groups, 2})));
  codes = build.reshapeKeeping(codes, {0, groups, table->how.groupLength});
  Value* floats = build.add(build.mul(codes, build.slice(grids, 2, 1, 2)), build.slice(grids, 2, 0, 1));
  return build.reshapeKeeping(floats, {0, length});
}

}  // namespace tomnn
