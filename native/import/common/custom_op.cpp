#include "import/common/custom_op.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "ops/custom.hpp"
#include "support/bounds.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// A node's attributes are searched one by one.
constexpr int64_t kMostFields = 4096;

int64_t saturated(int64_t value) {
  return std::clamp<int64_t>(value, std::numeric_limits<int32_t>::min(), std::numeric_limits<int32_t>::max());
}

Element guessedElement(const Values& operands) {
  const bool hasFloats = std::ranges::any_of(operands, [](const Value* x) { return x && isFloat(x->type.element); });
  return hasFloats || operands.empty() || operands[0] == nullptr ? Element::F32 : operands[0]->type.element;
}

}  // namespace

CustomOp::CustomOp(std::string_view engine, std::string_view type)
    : fields_{{"engine", std::string(engine)}, {"type", std::string(type)}} {}

CustomOp& CustomOp::set(std::string_view field, AttributeValue value) {
  requireAtMost(++fieldCount_, kMostFields, "values and texts in its attributes");
  fields_.set({cat("attr.", attributeCount_ - 1, ".", field), std::move(value)});
  return *this;
}

CustomOp& CustomOp::attribute(std::string_view key) {
  if (key.empty()) fail(Code::UnsupportedAttribute, "an attribute has no name");
  ++attributeCount_;
  textCount_ = 0;
  return set("key", std::string(key));
}

CustomOp& CustomOp::integer(int64_t value) { return set("i", saturated(value)); }
CustomOp& CustomOp::real(float value) { return set("f", value); }
CustomOp& CustomOp::flag(bool value) { return set("b", int64_t{value ? 1 : 0}); }
CustomOp& CustomOp::text(std::string_view value) { return set("s", std::string(value)); }
CustomOp& CustomOp::reals(Floats values) { return set("list.f", std::move(values)); }
CustomOp& CustomOp::appendText(std::string_view value) { return set(cat("list.s.", textCount_++), std::string(value)); }

CustomOp& CustomOp::number(double value) {
  if (std::trunc(value) == value) integer(static_cast<int64_t>(std::clamp(value, -1e18, 1e18)));
  return real(static_cast<float>(value));
}

CustomOp& CustomOp::dataTypes(const Ints& values) {
  if (values.size() == 1) set("type", values[0]);
  return set("list.type", values);
}

CustomOp& CustomOp::integers(Ints values) {
  for (int64_t& value : values) value = saturated(value);
  return set("list.i", std::move(values));
}

CustomOp& CustomOp::tensor(const ConstantPtr& value) {
  set("tensor.dims", value->dims());
  switch (value->element()) {
    case Element::F32: return set("tensor.float32s", value);
    case Element::I8: return set("tensor.dataType", "DT_INT8").set("tensor.int8s", value);
    case Element::U8: return set("tensor.dataType", "DT_UINT8").set("tensor.uint8s", value);
    default: return set("tensor.dataType", "DT_INT32").set("tensor.int32s", value);
  }
}

void CustomOp::setInfo(std::string_view bytes) {
  if (bytes.empty()) return;
  const auto info = std::make_shared<Tensor>(Element::I8, Ints{std::ssize(bytes)});
  std::memcpy(info->data(), bytes.data(), bytes.size());
  fields_.set({"info", ConstantPtr(info)});
}

Values CustomOp::build(Builder& build, Values operands, const std::vector<std::optional<Type>>& results) {
  if (results.empty()) fail(Code::UnsupportedOp, "a custom op without a result cannot be kept");
  const Type guess{guessedElement(operands)};
  Types types;
  for (const std::optional<Type>& result : results) types.push_back(result.value_or(guess));
  while (!operands.empty() && operands.back() == nullptr) operands.pop_back();
  for (Value*& operand : operands) {
    if (operand == nullptr) operand = build.floats({0}, {});
  }
  const bool guesses = std::ranges::any_of(results, [](const auto& result) { return !result.has_value(); });
  build.remark(
      Severity::Warning, Code::CustomOp,
      cat("The op '", fields_.text("type"), "' is kept as an Extra op, which the stock runtime cannot run.",
          guesses ? cat(" The model gives no type for its result, which is taken to be of ", nameOf(guess.element), ".")
                  : ""),
      "Replace it in the JSON form, or fill in its stub in the code that --emit writes.");
  return build.createTyped(mnn_op::Extra, operands, std::move(fields_), types).results();
}

Type believedType(Type declared, const Graph& graph, const Options& options) {
  const bool isResized = !options.inputShape.empty() || options.batch != 0 || !options.inputConfigFile.empty();
  const bool isFixed = std::ranges::all_of(graph.main().arguments(), [](const Value* x) { return x->type.isStatic(); });
  if (declared.hasRank() && (isResized || !isFixed)) declared.shape = unknownDims(declared.rank());
  return declared;
}

}  // namespace tomnn
