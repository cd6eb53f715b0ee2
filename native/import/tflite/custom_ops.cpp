// Keeps an operator that no importer knows.
#include "import/common/custom_op.hpp"
#include "import/tflite/flex_map.hpp"
#include "import/tflite/subgraph_importer.hpp"
#include "support/text.hpp"

namespace tomnn::tflite {
namespace {

// A custom op's options may be in any format.
void addNumbers(CustomOp& op, std::string_view options) {
  std::map<std::string, float, std::less<>> numbers;
  try {
    numbers = readFlexMap(options);
  } catch (const Failure&) {
    return;
  }
  for (const auto& [key, number] : numbers) op.attribute(key).number(number);
}

}  // namespace

Values SubgraphImporter::keepCustomOp(Scope& scope, const Operator& op) {
  if (op.options.hasUnknownField())
    fail(Code::UnsupportedAttribute, "the op has options that this converter cannot read, and so cannot keep");
  CustomOp custom("Tflite", op.code->name);
  const std::string info = bytesAt(model.file, op.customOptions);
  custom.setInfo(info);
  addNumbers(custom, info);

  const auto requireReal = [&](int64_t index) {
    const TensorInfo& tensor = scope.graph.tensors[index];
    if (tensor.isComplex() || tensor.type == TensorType::Resource)
      fail(Code::UnsupportedType, cat("a custom op cannot take or give a tensor of ", nameOf(tensor.type)));
    return index;
  };
  Values operands;
  for (const int64_t index : op.inputs)
    operands.push_back(index < 0 ? nullptr : resolve(scope, requireReal(index)).value);
  std::vector<std::optional<Type>> types;
  for (const int64_t index : op.outputs) {
    Type type = declaredType(scope.graph.tensors[requireReal(index)]);
    // The file does not tell a scalar from a tensor whose shape its converter did not know.
    if (type.hasRank() && type.rank() == 0) type.shape.reset();
    types.emplace_back(believedType(std::move(type), build.graph(), options));
  }
  return custom.build(build, std::move(operands), types);
}

}  // namespace tomnn::tflite
