#include "mnn/code/calls.hpp"

#include <algorithm>
#include <cmath>

#include "mnn/code/builders.hpp"
#include "mnn/code/templates.hpp"
#include "mnn/ops/result_tags.hpp"

namespace tomnn::code {
namespace {

constexpr int64_t kLongestLiteral = 9;
constexpr int64_t kHalfWeights = 3;

bool isTable(const Record* table, std::string_view type) { return table != nullptr && table->type() == type; }

}  // namespace

std::string kindOf(const Record& op) {
  const Record* table = op.child("main");
  const std::string_view type = op.member("type");
  if ((type == "UnaryOp" || type == "BinaryOp") && isTable(table, type)) return cat(table->member("opType"));
  if (isTable(table, "ReductionParam")) return cat("Reduce", table->member("operation"));
  return cat(type == "Cast" && isTable(table, "CastParam") ? table->member("dstT") : type);
}

Operand Calls::constant(const Record& blob, std::string_view name) {
  const char* field = dataFieldOf(blob);
  const ConstantPtr data = field != nullptr ? blob.numbers(field) : nullptr;
  const Ints dims = blob.ints("dims");
  Operand operand;
  Texts items;
  if (data && data->count() <= kLongestLiteral && blob.member("dataFormat") == "NCHW" &&
      (dims.empty() ? data->count() == 1 : dims == data->dims())) {
    if (data->element() == Element::I32) operand.integers = toInts(*data);
    for (const int64_t number : operand.integers) items.push_back(cat(number));
    for (const float number : isFloat(data->element()) ? toFloats(*data) : Floats())
      items.push_back(syntax_.real(number));
  }
  if (items.empty()) return {weight(side_.addConstant(blob, name))};
  const char* type = operand.integers.empty() ? "float" : "int";
  operand.plain = dims.empty() ? items.front() : syntax_.list(items);
  operand.code = dims.empty() ? syntax_.say({"F.scalar($0)", "scalar<$1>($0)"}, {operand.plain, type})
                              : syntax_.say({"F.const($0, [$2], F.NCHW, F.$1)", "list<$1>($0)"},
                                            {operand.plain, type, items.size()});
  return operand;
}

Call Calls::call(const Record& op, const std::vector<Operand>& operands, const std::string& name) {
  const Record* table = op.child("main");
  const Site site{op, table, operands, name, Settings(table)};
  const std::string_view type = op.member("type");
  if ((type == "Extra" || type == "Plugin") && isTable(table, type)) return custom(site);
  std::string code = build(site);
  return code.empty() ? stored(site) : Call{std::move(code)};
}

std::string Calls::builderCall(const Record& op, const std::vector<Operand>& operands) {
  return build({op, op.child("main"), operands, {}, Settings(op.child("main"))});
}

std::string Calls::build(const Site& site) {
  if (site.op.ints("outputIndexes").size() != 1 || site.operands.empty()) return "";
  const std::string kind = kindOf(site.op);
  const std::string_view type = site.op.member("type");
  const Operand& first = site.operands.front();
  const Operand& last = site.operands.back();
  const size_t count = site.operands.size();
  const bool isPacked = first.tag.layout == Layout::NC4HW4;
  const bool isReal = first.tag.type == "float32";
  const auto withRelu = [&](const std::string& code) { return syntax_.say({"F.relu($0)", "_Relu($0)"}, {code}); };

  if (type == "Convolution" || type == "ConvolutionDepthwise") return isPacked ? convolution(site) : "";
  if (type == "Pooling") return pooling(site);
  // Python's builders turn integers into floats.
  if (type == "UnaryOp" && isReal && hasUnaryBuilder(kind) && count == 1 && !site.settings.holdsData) {
    const std::string lower = snakeCase(kind).substr(1);
    return syntax_.say({"F.$0($1)", "_$0($1)"},
                       {syntax_.isPython() ? snakeCase(kind) : kind.front() + lower, first.code});
  }
  if (type == "BinaryOp" && isReal && isTable(site.table, type) && site.table->integer("activationType") == 1) {
    const std::string code = fromPattern(site, builderOf(kind), "activationType");
    return code.empty() ? code : withRelu(code);
  }
  if (type == "ReLU" && count == 1 && site.settings.fields.empty()) return withRelu(first.code);
  if (type == "Reshape" && count == 2 && site.settings.fields.empty() && !last.integers.empty() &&
      last.plain == syntax_.list(last.integers))
    return syntax_.say({"F.reshape($0, $1)", "_Reshape($0, INTS$1)"}, {first.code, last.plain});
  if (type == "GatherV2" && count == 3 && site.settings.fields.empty() && last.integers == Ints{0})
    return syntax_.say({"F.gather($0, $1)", "_Gather($0, $1)"}, {first.code, argument(site, 1)});
  if (type == "Shape" && site.op.member("defaultDimentionFormat") == "NCHW")
    return fromPattern(site, {"", "_Shape($0, true)"});
  if (type == "MatMul" && site.settings.fields.empty())
    return fromPattern(site, {"F.matmul($0, $1)", "_MatMul($0, $1)"});
  if (type == "Permute" && isPacked) return "";
  if ((type == "ArgMax" || type == "ArgMin") && first.tag.layout == Layout::NCHW) {
    return fromPattern(site,
                       type == "ArgMax" ? Phrase{"F.argmax($0, $axis)", "_ArgMax($0, $axis)"}
                                        : Phrase{"F.argmin($0, $axis)", "_ArgMin($0, $axis)"},
                       "topK");
  }
  return fromPattern(site, builderOf(kind));
}

// The pattern must account for every operand, and for every field that is not at its default.
std::string Calls::fromPattern(const Site& site, Phrase pattern, std::string_view handled) const {
  Texts covered{"opType", "operation", "dstT", std::string(handled)};
  size_t operands = 0;
  bool fits = true;
  std::string code = fillBlanks(syntax_.pick(pattern), [&](const std::string& blank) -> std::string {
    if (blank == "all") {
      operands = site.operands.size();
      return syntax_.list(arguments(site));
    }
    if (blank.size() == 1) return operands++ < site.operands.size() ? argument(site, operands - 1) : "";
    covered.push_back(blank);
    const char* name = blank.c_str();
    const reflection::Field* field = site.table != nullptr ? site.table->table().fields()->LookupByKey(name) : nullptr;
    fits &= field != nullptr;
    switch (field != nullptr ? field->type()->base_type() : reflection::None) {
      case reflection::Vector: return syntax_.list(site.table->ints(name));
      case reflection::Float: return syntax_.real(site.table->real(name));
      case reflection::Bool: return syntax_.flag(site.table->integer(name) != 0);
      case reflection::Int: return cat(site.table->integer(name));
      case reflection::Byte: return syntax_.enumerator(site.table->member(name));
      default: return "";
    }
  });
  for (const std::string_view field : site.settings.fields) fits &= std::ranges::count(covered, field) > 0;
  return fits && operands == site.operands.size() ? code : "";
}

// The builder takes its weights as tensors, so it knows no groups and no quantisation.
std::string Calls::convolution(const Site& site) {
  if (!isTable(site.table, "Convolution2D") || site.operands.size() != 1) return "";
  const Record& common = *site.table->child("common");
  const Record* codes = site.table->child("quanParameter");
  const ConstantPtr weights = codes != nullptr ? codes->numbers("buffer") : site.table->numbers("weight");
  const ConstantPtr bias = site.table->numbers("bias");
  const bool isDepthwise = site.op.member("type") == "ConvolutionDepthwise";
  const int64_t channels = common.integer("outputCount");
  if (!weights || !bias || bias->count() != channels || common.numbers("pads") || site.table->has("symmetricQuan") ||
      site.table->has("sparseParameter") || (codes != nullptr && codes->integer("type") != kHalfWeights) ||
      (!isDepthwise && common.integer("group") != 1) || common.member("padMode").empty())
    return "";
  Ints dims{channels, weights->count() / (codes != nullptr ? 2 : 1), common.integer("kernelY"),
            common.integer("kernelX")};
  for (const int64_t factor : {dims[0], dims[2], dims[3]}) {
    if (factor <= 0 || dims[1] % factor != 0) return "";
    dims[1] /= factor;
  }

  const auto pair = [&](const char* x, const char* y) { return syntax_.list({common.integer(x), common.integer(y)}); };
  const std::string weightCode = weight(side_.addConstant(weights, dims, codes != nullptr, site.name + "_weight"));
  const std::string biasCode = weight(side_.addConstant(bias, {channels}, false, site.name + "_bias"));
  const std::string_view mode = common.member("padMode");
  const std::string stride = pair("strideX", "strideY");
  const std::string padding = pair("padX", "padY");
  const std::string dilation = pair("dilateX", "dilateY");
  const int64_t groups = isDepthwise ? channels : 1;
  // Python names those that differ from its defaults.
  std::string named;
  if (stride != "[1, 1]") named += cat(", stride=", stride);
  if (padding != "[0, 0]") named += cat(", padding=", padding);
  if (dilation != "[1, 1]") named += cat(", dilate=", dilation);
  if (groups != 1) named += cat(", group=", groups);
  if (mode == "SAME" || padding != "[0, 0]") named += cat(", padding_mode=F.", mode);
  std::string code =
      syntax_.say({"F.conv2d($0, $1, $2$3)", "_Conv($1, $2, $0, $4, $5, $6, $7, $8)"},
                  {site.operands.front().code, weightCode, biasCode, named, mode, stride, dilation, groups, padding});
  if (common.integer("relu6") != 0) return syntax_.say({"F.relu6($0)", "_Relu6($0)"}, {code});
  return common.integer("relu") != 0 ? syntax_.say({"F.relu($0)", "_Relu($0)"}, {code}) : code;
}

// With explicit pads, the builder rounds the size up and counts the padding in an average.
std::string Calls::pooling(const Site& site) const {
  if (!isTable(site.table, "Pool") || site.operands.size() != 1 || site.table->numbers("pads")) return "";
  const Record& pool = *site.table;
  const bool isMax = pool.member("type") == "MAXPOOL";
  const bool isGlobal = pool.integer("isGlobal") != 0;
  const Ints kernel = isGlobal ? Ints{-1, -1} : Ints{pool.integer("kernelX"), pool.integer("kernelY")};
  const Ints stride = isGlobal ? Ints{1, 1} : Ints{pool.integer("strideX"), pool.integer("strideY")};
  const Ints pads{pool.integer("padX"), pool.integer("padY")};
  std::string_view mode = pool.member("padType");
  const bool roundsDown = mode == "CAFFE" && pool.integer("ceilModel") == 0;
  if (pads == Ints{0, 0} && (isGlobal || roundsDown)) mode = "VALID";
  const std::string_view counts = pool.member("countType");
  if (mode.empty() || (mode == "CAFFE" && roundsDown && stride != Ints{1, 1}) ||
      (!isMax && mode != "VALID" && counts == (mode == "SAME" ? "INCLUDE_PADDING" : "EXCLUDE_PADDING")))
    return "";
  const std::string padding = mode == "VALID" ? "" : cat(", ", syntax_.enumerator(mode), ", ", syntax_.list(pads));
  return syntax_.say(isMax ? Phrase{"F.max_pool($0, $1, $2$3)", "_MaxPool($0, $1, $2$3)"}
                           : Phrase{"F.avg_pool($0, $1, $2$3)", "_AvePool($0, $1, $2$3)"},
                     {site.operands.front().code, syntax_.list(kernel), syntax_.list(stride), padding});
}

Call Calls::stored(const Site& site) {
  const std::string_view type = site.op.member("type");
  const std::string operands = syntax_.list(arguments(site));
  if (type == "NonMaxSuppressionV2")
    return {cat("file_op(", syntax_.quoted(side_.addModule(site.op)), ", ", operands, ")")};

  const bool hasOperation = type == "UnaryOp" || type == "BinaryOp";
  const std::string name = side_.addOp(site.op, site.settings.holdsData ? site.name
                                                : hasOperation          ? kindOf(site.op)
                                                                        : std::string(type));
  const size_t results = site.op.ints("outputIndexes").size();
  Texts remarks = site.settings.shown;
  if (hasOperation) std::erase(remarks, cat("opType=", kindOf(site.op)));
  if (site.settings.holdsData) remarks.insert(remarks.begin(), std::string(type));
  return {results == 1 ? cat("op(\"", name, "\", ", operands, ")")
                       : syntax_.say({"self.ops(\"$0\", $1, $2)", "ops(\"$0\", $1, $2)"}, {name, operands, results}),
          join(remarks, ", "), results != 1};
}

Call Calls::custom(const Site& site) {
  const std::string_view type = site.table->text("type");
  const std::string kind = site.table->type() == "Extra" ? cat(type, " (", site.table->text("engine"), ")") : cat(type);
  std::string& stub = stubByKind_[kind];
  if (stub.empty()) {
    stub = names_.claim(cat("custom_", type), "custom");
    stubs_ += syntax_.say(kStub, {stub, syntax_.quoted(cat("the custom op ", kind, " is not implemented"))});
  }
  Texts operands;
  for (const Operand& operand : site.operands) operands.push_back(operand.code);
  Texts attributes;
  for (const Record& entry : site.table->records("attr")) {
    attributes.push_back(
        syntax_.say({"$0: $1", "{$0, $1}"}, {syntax_.quoted(entry.text("key")), attribute(entry, site.name)}));
  }
  return {cat(stub, "(", syntax_.list(operands), ", {", join(attributes, ", "), "})"), "", true};
}

// A file leaves out a number that is 0, so an attribute with no value at all is 0.
std::string Calls::attribute(const Record& attribute, const std::string& name) {
  if (const Record* blob = attribute.child("tensor"))
    return syntax_.say({"$0", "tensor($0)"}, {constant(*blob, cat(name, "_", attribute.text("key"))).code});
  Texts items;
  const Record* list = attribute.child("list");
  const bool isText = list != nullptr ? !list->texts("s").empty() : attribute.has("s");
  if (list != nullptr) {
    for (const std::string& text : list->texts("s")) items.push_back(syntax_.quoted(text));
    for (const char* field : {"i", "b", "type"}) {
      for (const int64_t number : isText ? Ints() : list->ints(field)) items.push_back(cat(number));
    }
    for (const float number : !isText && list->numbers("f") ? toFloats(*list->numbers("f")) : Floats())
      items.push_back(syntax_.real(number));
  } else if (isText) {
    items.push_back(syntax_.quoted(attribute.text("s")));
  } else if (attribute.real("f") != 0) {
    items.push_back(syntax_.real(attribute.real("f")));
  } else {
    const int64_t number = attribute.integer("i") != 0 ? attribute.integer("i") : attribute.integer("b");
    items.push_back(cat(number != 0 ? number : attribute.integer("type")));
  }
  if (syntax_.isPython()) return list != nullptr ? syntax_.list(items) : items.front();
  return cat(isText ? "texts(" : "numbers(", syntax_.list(items), ")");
}

// Python takes a number or a list for a tensor, once the first operand has made it a call on tensors.
std::string Calls::argument(const Site& site, size_t index) const {
  const Operand& operand = site.operands[index];
  return syntax_.isPython() && index > 0 && !operand.plain.empty() ? operand.plain : operand.code;
}

std::vector<std::string> Calls::arguments(const Site& site) const {
  Texts items;
  for (size_t i = 0; i < site.operands.size(); ++i) items.push_back(argument(site, i));
  return items;
}

std::string Calls::weight(const std::string& name) const { return syntax_.say({"w[\"$0\"]", "w.at(\"$0\")"}, {name}); }

}  // namespace tomnn::code
