#include "ops/builders/doubles.hpp"

#include <algorithm>
#include <cmath>

#include "ops/builders/shapes.hpp"
#include "ops/builders/wide_floats.hpp"
#include "ops/constants/recipes.hpp"

namespace tomnn::compose {
namespace {

// A height and a width, or all the sizes of an image.
constexpr int64_t kMostElements = 4;

class DoubleConstant final : public Constant {
 public:
  DoubleConstant(Ints dims, std::vector<double> given)
      : Constant(Element::F32, dims),
        numbers(std::move(given)),
        floats_(floatConstant(std::move(dims), Floats(numbers.begin(), numbers.end()))) {}

  void read(int64_t first, int64_t count, void* out) const override { floats_->read(first, count, out); }
  uint64_t identity() const override { return floats_->identity(); }
  const std::byte* resident() const override { return floats_->resident(); }

  const std::vector<double> numbers;

 private:
  ConstantPtr floats_;
};

const DoubleConstant* doublesOf(const Value* x) { return dynamic_cast<const DoubleConstant*>(x->constant().get()); }

// Of a scalar that is known at conversion time.
std::optional<double> knownDouble(const Value* x) {
  if (const DoubleConstant* known = doublesOf(x)) return known->numbers.at(0);
  if (const std::optional<Ints> known = knownInts(x)) return static_cast<double>(known->at(0));
  const ConstantPtr known = x->constant();
  return known ? std::optional<double>(toFloats(*known).at(0)) : std::nullopt;
}

// Sums and products of sizes and such numbers fit in a float.
bool isShortFraction(double number) { return std::fmod(number, 1.0 / 64) == 0; }

bool isAmong(const OpDef& op, std::initializer_list<const OpDef*> ops) { return std::ranges::count(ops, &op) > 0; }

double evaluate(const OpDef& op, double a, double b) {
  if (&op == &op::Add || &op == &op::Sub) return &op == &op::Add ? a + b : a - b;
  if (&op == &op::Mul || &op == &op::Div) return &op == &op::Mul ? a * b : a / b;
  return &op == &op::Min ? std::min(a, b) : std::max(a, b);
}

bool isPowerOfTwo(double number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5;
}

}  // namespace

ConstantPtr doubleConstant(const ConstantPtr& bits) {
  if (bits->count() == 0 || bits->count() > kMostElements) return recipe::fromDoubles(bits);
  std::vector<double> numbers(static_cast<size_t>(bits->count()));
  bits->read(0, bits->count(), numbers.data());
  return std::make_shared<DoubleConstant>(bits->dims(), std::move(numbers));
}

Value* Doubles::constant(double number) {
  return build_.constant(std::make_shared<DoubleConstant>(Ints{}, std::vector{number}));
}

Value* Doubles::elementOf(Value* x, size_t index) {
  if (x->type.count() == 1) index = 0;
  if (const auto found = elements_.find(x); found != elements_.end()) return found->second[index];
  if (const DoubleConstant* known = doublesOf(x)) return constant(known->numbers[index]);
  return x->type.rank() == 0 ? x : build_.gather(x, index, 0);
}

// Gives `inFloats` for all but a few elements.
Value* Doubles::byElement(Value* inFloats, const Values& operands,
                          const std::function<Value*(const Values&)>& compute) {
  const int64_t count = inFloats->type.count().value_or(0);
  // A constant that has been moved about has lost its doubles, and its floats must not be taken for them.
  const auto isRounded = [](const Value* x) {
    return x->constant() && doublesOf(x) == nullptr && !std::ranges::all_of(toFloats(*x->constant()), isShortFraction);
  };
  const auto isOpen = [](const Value* x) { return !x->type.isStatic(); };
  if (count == 0 || count > kMostElements || inFloats->type.rank() > 1 || std::ranges::any_of(operands, isOpen) ||
      std::ranges::any_of(operands, isRounded))
    return inFloats;
  Values results;
  std::vector<double> numbers;
  for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
    Values scalars;
    for (Value* operand : operands) scalars.push_back(elementOf(operand, i));
    results.push_back(compute(scalars));
    if (const DoubleConstant* known = doublesOf(results.back())) numbers.push_back(known->numbers[0]);
  }
  if (inFloats->type.rank() == 0) return results[0];
  if (numbers.size() == results.size()) return build_.constant(std::make_shared<DoubleConstant>(Ints{count}, numbers));
  Values parts;
  for (Value* result : results) parts.push_back(build_.unsqueeze(result, {0}));
  Value* whole = build_.concat(parts, 0);
  elements_[whole] = std::move(results);
  return whole;
}

Value* Doubles::apply(const OpDef& op, const Values& operands) {
  Value* inFloats = build_.apply(op, operands);
  if (!isFloat(operands.at(0)->type.element)) return inFloats;
  if (isAmong(op, {&op::Add, &op::Sub, &op::Mul, &op::Div, &op::Min, &op::Max}))
    return byElement(inFloats, operands, [&](const Values& x) { return binary(op, x[0], x[1]); });
  if (isAmong(op, {&op::Equal, &op::NotEqual, &op::Greater, &op::GreaterOrEqual}))
    return byElement(inFloats, operands, [&](const Values& x) { return compare(op, x[0], x[1]); });
  if (!isAmong(op, {&op::Floor, &op::Ceil, &op::Round})) return inFloats;
  return byElement(inFloats, operands, [&](const Values& x) { return rounded(op, x[0]); });
}

Value* Doubles::cast(Value* x, Element to) {
  Value* inFloats = build_.cast(x, to);
  if (!isFloat(x->type.element) || isFloat(to) || to == Element::Bool) return inFloats;
  return byElement(inFloats, {x}, [&](const Values& scalars) { return toInteger(scalars[0], to); });
}

Doubles::Meaning Doubles::meaningOf(const Value* x) {
  if (const auto found = meanings_.find(x); found != meanings_.end()) return found->second;
  const Node* branch = x->producedBy(op::If);
  if (branch == nullptr || !isFloat(x->type.element)) return {.number = knownDouble(x)};
  // A factor that a branch chose.
  const auto index = static_cast<size_t>(std::ranges::find(branch->results(), x) - branch->results().begin());
  const Value* first = branch->regions()[0]->results()[index];
  const Value* second = branch->regions()[1]->results()[index];
  const std::optional<double> ifTrue = knownDouble(first);
  const std::optional<double> ifFalse = knownDouble(second);
  if (!ifTrue || !ifFalse || (isExactInFloats(first) && isExactInFloats(second))) return {};
  return {.wide = build_.select(toScalar(build_, branch->operand(0)), wide::ofNumber(build_, *ifTrue),
                                wide::ofNumber(build_, *ifFalse))};
}

bool Doubles::isExactInFloats(const Value* x) {
  const Meaning meaning = meaningOf(x);
  if (!meaning.number) return meaning.wide == nullptr;
  return !wide::holds(*meaning.number) || isShortFraction(*meaning.number);
}

Value* Doubles::widened(Value* x) {
  const Meaning meaning = meaningOf(x);
  if (meaning.wide != nullptr) return meaning.wide;
  return meaning.number ? wide::ofNumber(build_, *meaning.number) : wide::ofScalar(build_, x);
}

Value* Doubles::wideResult(const OpDef& op, Value* a, Value* b) {
  if (&op == &op::Add) return wide::sum(build_, a, b);
  if (&op == &op::Sub) return wide::sum(build_, a, build_.unary(op::Neg, b));
  if (&op == &op::Mul) return wide::product(build_, a, b);
  if (&op == &op::Div) return wide::quotient(build_, a, b);
  Value* isFirstLarger = build_.greater(wide::difference(build_, a, b), 0);
  return &op == &op::Max ? build_.select(isFirstLarger, a, b) : build_.select(isFirstLarger, b, a);
}

Value* Doubles::binary(const OpDef& op, Value* a, Value* b) {
  const std::optional<double> first = knownDouble(a);
  const std::optional<double> second = knownDouble(b);
  if (first && second) return constant(evaluate(op, *first, *second));
  Value* result = build_.binary(op, build_.cast(a, Element::F32), build_.cast(b, Element::F32));
  if (!wide::holds(first.value_or(0)) || !wide::holds(second.value_or(0))) return result;
  const bool ofExact = isExactInFloats(a) && isExactInFloats(b);
  if (ofExact && (&op != &op::Div || isPowerOfTwo(second.value_or(0)))) return result;
  Value* wideFirst = widened(a);
  meanings_[result] = {.wide = wideResult(op, wideFirst, widened(b)), .roundsAlike = ofExact};
  return result;
}

Value* Doubles::compare(const OpDef& op, Value* a, Value* b) {
  const Meaning gap = meaningOf(binary(op::Sub, a, b));
  if (gap.wide != nullptr) return build_.binary(op, wide::difference(build_, gap.wide, constant(0)), 0);
  if (gap.number && std::isfinite(*gap.number)) return build_.binary(op, constant(*gap.number), 0);
  return build_.binary(op, build_.cast(a, Element::F32), build_.cast(b, Element::F32));
}

Value* Doubles::rounded(const OpDef& op, Value* x) {
  const Meaning meaning = meaningOf(x);
  if (const std::optional<double> number = meaning.number) {
    const double whole = &op == &op::Floor  ? std::floor(*number)
                         : &op == &op::Ceil ? std::ceil(*number)
                                            : std::nearbyint(*number);
    return constant(whole);
  }
  x = build_.cast(x, Element::F32);
  Value* rough = build_.unary(op, x);
  if (meaning.wide == nullptr || meaning.roundsAlike) return rough;
  // The float is so near that only the nearest boundary is in doubt.
  const bool toNearest = &op == &op::Round;
  Value* boundary =
      toNearest ? build_.add(build_.unary(op::Floor, x), 0.5F) : build_.unary(op::Floor, build_.add(x, 0.5F));
  Value* gap = wide::difference(build_, meaning.wide, boundary);
  Value* exact = toNearest ? build_.unary(op, build_.add(boundary, build_.mul(build_.unary(op::Sign, gap), 0.5F)))
                           : build_.add(boundary, build_.unary(op, gap));
  // Out of a wide float's range, and at half precision, the gap is no number.
  return build_.select(build_.notEqual(gap, gap), rough, exact);
}

Value* Doubles::toInteger(Value* x, Element element) {
  const Meaning meaning = meaningOf(x);
  if (meaning.number && std::abs(*meaning.number) < 0x1p63)
    return build_.scalar(element, static_cast<int64_t>(*meaning.number));
  if (meaning.wide == nullptr || meaning.roundsAlike) return build_.cast(x, element);
  Value* above = rounded(op::Ceil, x);
  Value* below = rounded(op::Floor, x);
  return build_.cast(build_.select(build_.less(x, 0), above, below), element);
}

}  // namespace tomnn::compose
