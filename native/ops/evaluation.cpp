#include "ops/evaluation.hpp"

#include <algorithm>

#include "ops/inference.hpp"
#include "support/checked.hpp"

namespace tomnn {

AroundAxis::AroundAxis(const Ints& dims, int64_t axis) {
  const auto at = static_cast<size_t>(checkedAxis(axis, std::ssize(dims)));
  outer = product(std::span(dims).first(at));
  extent = dims[at];
  inner = product(std::span(dims).subspan(at + 1));
}

bool advance(Ints& index, const Ints& dims) {
  for (size_t axis = index.size(); axis-- > 0;) {
    if (++index[axis] < dims[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

ConstantPtr pick(const ConstantPtr& source, const Ints& offsets, int64_t run, Ints dims) {
  // A few rows of a large table are cheaper to fetch than the table.
  const ConstantPtr from = offsets.size() > 16 ? load(source) : source;
  auto result = std::make_shared<Tensor>(source->element(), std::move(dims));
  std::byte* out = result->data();
  for (const int64_t offset : offsets) {
    from->read(offset, run, out);
    out += run * static_cast<int64_t>(sizeOf(source->element()));
  }
  return result;
}

std::vector<double> toDoubles(const Constant& constant) {
  if (isFloat(constant.element())) {
    const Floats values = toFloats(constant);
    return {values.begin(), values.end()};
  }
  const Ints values = toInts(constant);
  return {values.begin(), values.end()};
}

ConstantPtr fromNumbers(Element element, Ints dims, const std::vector<double>& numbers) {
  if (isFloat(element)) return floatConstant(std::move(dims), Floats(numbers.begin(), numbers.end()));
  Ints values(numbers.size());
  std::ranges::transform(numbers, values.begin(), [](double number) {
    return std::abs(number) < 0x1p63 ? static_cast<int64_t>(number) : truncateToInteger(static_cast<float>(number));
  });
  return intConstant(element, std::move(dims), values);
}

Types inferLikeOperand(const Call& call) { return {call.type(0).withElement(call.type(0).element)}; }

Types inferLikeFloatOperand(const Call& call) {
  requireFloat(call, 0);
  return inferLikeOperand(call);
}

}  // namespace tomnn
