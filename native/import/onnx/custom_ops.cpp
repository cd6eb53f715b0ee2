#include "import/onnx/custom_ops.hpp"

#include "import/common/custom_op.hpp"
#include "import/onnx/tensors.hpp"

namespace tomnn::onnx {
namespace {

using Kind = AttributeProto::Kind;

void addAttribute(CustomOp& op, const BoundAttribute& attribute, ModelFiles& files) {
  const AttributeProto& value = *attribute.value;
  op.attribute(attribute.name);
  if (value.kind == Kind::Float) {
    op.real(value.real);
  } else if (value.kind == Kind::Int) {
    op.integer(value.integer);
  } else if (value.kind == Kind::String) {
    op.text(value.texts.empty() ? "" : value.texts[0]);
  } else if (value.kind == Kind::Floats) {
    op.reals(value.floats);
  } else if (value.kind == Kind::Ints) {
    op.integers(value.ints);
  } else if (value.kind == Kind::Strings) {
    for (const std::string_view text : value.texts) op.appendText(text);
  } else if (value.tensor != nullptr) {
    op.tensor(decodeTensor(*value.tensor, files));
  } else {
    fail(Code::UnsupportedAttribute,
         cat("a custom op cannot keep the attribute '", attribute.name, "', which is no number, text or tensor"));
  }
}

// MNN-LLM's exporter swaps each of its ops for the runtime's own afterwards, and those give other shapes than it
// declares. Empty for any other op.
std::optional<Dims> shapeInLanguageModel(NodeState& state, size_t result) {
  if (state.proto.domain != "LlmExporter") return std::nullopt;
  const auto size = [&](std::string_view name) {
    const int64_t value = state.attribute(name, Kind::Int).value->integer;
    require(value > 0 && value <= kEnd, "'", name, "' is ", value);
    return Dim(value);
  };
  const Type& x = state.input(0).asTensor()->type;
  const auto extent = [&](int64_t axis) { return x.hasRank() && axis < x.rank() ? x.dim(axis) : Dim::unknown(); };
  const std::string_view type = state.proto.opType;
  if (type == "FakeLinear") {
    const bool keepsRows = x.hasRank() && x.rank() > 0 && x.dim(-1) == size("in_features");
    const Dim rows = keepsRows ? product(std::span(x.dims()).first(x.rank() - 1)) : Dim::unknown();
    const Names& name = state.attribute("name", Kind::String).value->texts;
    const bool isExpert = !name.empty() && name[0].starts_with("/expert/");
    return isExpert ? Dims{rows, size("out_features")} : Dims{1, rows, size("out_features")};
  }
  if (type == "FusedRoPE") {
    const Dim rows = extent(0) * extent(1);
    return Dims{1, rows, size(result == 0 ? "num_head" : "kv_num_head"), size("head_dim")};
  }
  if (type == "FusedAttention") return Dims{extent(0), extent(1), extent(2) * extent(3)};
  if (type == "FusedLinearAttention") return Dims{extent(0), extent(2), size("num_v_heads"), size("head_v_dim")};
  return std::nullopt;
}

}  // namespace

void keepCustomOp(NodeState& state, Scope& scope, const Options& options) {
  Builder& build = state.importer.build;
  CustomOp op("ONNX", state.proto.opType);
  for (const BoundAttribute& attribute : state.attributes) addAttribute(op, attribute, state.importer.files);
  const auto standard = scope.frame.opsets.find("");
  op.attribute("onnx_opset_version").integer(standard != scope.frame.opsets.end() ? standard->second : state.opset);

  Values operands;
  for (const Item& input : state.inputs) operands.push_back(input.isAbsent() ? nullptr : input.asTensor());
  std::vector<std::optional<Type>> types(state.outputs.size());
  for (size_t i = 0; i < types.size(); ++i) {
    const TypeProto* declared = scope.declaredType(state.proto.outputs[i]);
    if (std::optional<Dims> shape = shapeInLanguageModel(state, i)) {
      types[i] = {Element::F32, std::move(shape)};
    } else if (declared != nullptr) {
      if (declared->isSequence || declared->isOptional || declared->isExotic)
        fail(Code::UnsupportedType, "a custom op's results must be tensors");
      types[i] = believedType(declaredType(*declared), build.graph(), options);
      state.outputs[i].type = dataTypeNumbered(declared->dataType);
    }
  }
  const Values results = op.build(build, std::move(operands), types);
  for (size_t i = 0; i < results.size(); ++i) {
    Item& output = state.outputs[i];
    output.tensor = results[i];
    if (output.type == DataType::Undefined) output = Item::of(results[i]);
  }
}

}  // namespace tomnn::onnx
