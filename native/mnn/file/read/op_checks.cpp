#include "mnn/file/read/op_checks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "mnn/ops/row.hpp"
#include "support/checked.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn::mnn_file {
namespace {

template <class... Parts>
void expect(bool holds, const Parts&... problem) {
  if (!holds) fail(Code::DamagedFile, cat(problem...));
}

int64_t lengthOf(const Record& table, const char* field) {
  const ConstantPtr numbers = table.numbers(field);
  return numbers ? numbers->count() : 0;
}

// The runtime's verifier refuses a file without a required field. Most enums it looks up in tables, and in switches
// without a default.
void checkFields(const Record& table, bool checksEnums) {
  for (const reflection::Field* field : *table.table().fields()) {
    if (field->required() && table.find(*field) == nullptr)
      expect(false, "one of its ", table.type(), " tables has no ", field->name()->string_view());
  }
  for (const auto& [field, value] : table.entries) {
    if (const auto* children = std::get_if<Records>(&value)) {
      for (const Record& child : *children) checkFields(child, checksEnums);
    }
    const auto* number = checksEnums ? std::get_if<int64_t>(&value) : nullptr;
    const reflection::Enum* enumeration = number != nullptr ? net_schema::enumerationOf(*field) : nullptr;
    if (enumeration != nullptr && net_schema::memberName(*field, *number).empty())
      expect(false, "its ", field->name()->string_view(), " cannot be ", *number);
  }
}

void expectBetween(const Record& table, std::initializer_list<const char*> fields, int64_t lowest, int64_t highest) {
  for (const char* field : fields) {
    const int64_t number = table.integer(field);
    expect(number >= lowest && number <= highest, "its ", field, " cannot be ", number);
  }
}

void expectAxes(const Record& table, const char* field) {
  const Ints axes = table.ints(field);
  const auto isAxis = [](int64_t axis) { return axis >= -limits::kRuntimeRank && axis < limits::kRuntimeRank; };
  expect(axes.size() <= limits::kRuntimeRank && std::ranges::all_of(axes, isAxis), "its axes cannot be ", axes);
}

// Of an Input, whose open sizes are negative, or of a Blob.
int64_t checkedCount(const Record& tensor, const char* typeField) {
  const Ints dims = tensor.ints("dims");
  const bool isInput = tensor.type() == "Input";
  int64_t count = 1;
  for (const int64_t size : dims) {
    count *= size < 0 ? 1 : size;
    expect(dims.size() <= limits::kRuntimeRank && (size >= 0 || isInput) && count <= INT32_MAX,
           "a tensor cannot have the shape ", dims);
  }
  constexpr std::string_view kTypes =
      " DT_FLOAT DT_DOUBLE DT_HALF DT_BFLOAT16 DT_INT32 DT_INT64 DT_BOOL DT_INT8 DT_UINT8 DT_INT16 DT_UINT16 DT_QINT8 "
      "DT_QUINT8 DT_QINT16 DT_QUINT16 DT_QINT32 ";
  expect(kTypes.find(cat(" ", tensor.member(typeField), " ")) != std::string_view::npos,
         "the runtime has no tensors of ", tensor.member(typeField));
  return count;
}

void checkConstant(const Record& blob) {
  const int64_t count = checkedCount(blob, "dataType");
  if (count == 0 || lengthOf(blob, "external") > 1) return;
  const std::string_view type = blob.member("dataType");
  const char* field = type == "DT_QUINT8" ? "uint8s" : dataFieldOf(blob);
  const bool isHalf = type == "DT_HALF" || type == "DT_BFLOAT16";
  const int64_t stored = isHalf ? lengthOf(blob, "uint8s") / 2 : field != nullptr ? lengthOf(blob, field) : 0;
  expect(stored >= count, "a constant of the shape ", blob.ints("dims"), " has ", stored, " elements");
}

// Returns the number of weights. The header is: a rank, the sizes, and a table of the codes' values with its length.
int64_t checkCodedWeights(const Record& coded, int64_t outputs) {
  const int64_t bytes = lengthOf(coded, "buffer");
  if (coded.integer("type") == 3) return bytes / 2;
  if (coded.integer("type") == 4) return bytes;
  expectBetween(coded, {"type"}, 1, 2);
  std::array<uint8_t, 18> header{};
  coded.numbers("buffer")->read(0, std::min<int64_t>(bytes, std::ssize(header)), header.data());
  const size_t width = coded.integer("shapeInt32") != 0 ? 4 : 2;
  expect(header[0] >= 1 && header[0] <= 4, "its quantised weights have no valid shape");
  int64_t count = 1;
  for (size_t axis = 0; axis < header[0]; ++axis) {
    uint32_t size = 0;
    std::memcpy(&size, &header[1 + axis * width], width);
    count *= size;
    expect(count <= INT32_MAX, "its quantised weights have no valid shape");
  }
  if (coded.integer("type") == 2 || coded.has("index")) return 0;  // Sparse.
  const size_t tableAt = 1 + header[0] * width;
  const unsigned entries = header[tableAt] != 0 ? header[tableAt] : 256;
  const int64_t bits = std::max<int64_t>(std::bit_width(entries - 1), 1);
  expect(bytes >= static_cast<int64_t>(tableAt + 1 + entries) + ceilDiv(count * bits, 8), "its weights are cut short");
  const int64_t scales = lengthOf(coded, scalesFieldOf(coded));
  expect(scales >= outputs && scales % outputs == 0, "it has ", scales, " scales for ", outputs, " channels");
  return count;
}

void checkConvolution(const Record& op, const Record& parameter) {
  expect(parameter.has("common"), "its parameters are missing");
  const Record& common = *parameter.child("common");
  expectBetween(common, {"kernelX", "kernelY", "strideX", "strideY", "dilateX", "dilateY", "group"}, 1, 1 << 24);
  // Weights may be operands, in another file, or left out for a benchmark.
  if (lengthOf(op, "inputIndexes") > 1 || parameter.has("external") || parameter.has("sparseParameter")) return;
  expectBetween(common, {"outputCount"}, 1, INT32_MAX);
  const int64_t outputs = common.integer("outputCount");
  const Record* coded = parameter.child("quanParameter");
  const bool isCoded = coded != nullptr && lengthOf(*coded, "buffer") > 0;
  const int64_t weights = isCoded ? checkCodedWeights(*coded, outputs) : lengthOf(parameter, "weight");
  if (weights == 0) return;
  const int64_t taps = common.integer("kernelX") * common.integer("kernelY");
  expect(weights % taps == 0 && weights / taps % outputs == 0, "its ", weights, " weights do not fit ", outputs,
         " kernels of ", taps);
  if (!parameter.has("symmetricQuan"))
    expect(lengthOf(parameter, "bias") >= outputs, "it has too few biases for ", outputs, " channels");
}

void checkTable(const Record& op, const Record& parameter) {
  const std::string_view table = parameter.type();
  if (table == "Input") checkedCount(parameter, "dtype");
  if (table == "Blob") checkConstant(parameter);
  if (table == "Convolution2D") checkConvolution(op, parameter);
  if (table == "Pool" && parameter.integer("isGlobal") == 0)
    expectBetween(parameter, {"kernelX", "kernelY", "strideX", "strideY"}, 1, INT32_MAX);
  if (table == "Axis" || table == "Slice" || table == "PackParam")
    expectBetween(parameter, {"axis"}, -limits::kRuntimeRank, limits::kRuntimeRank - 1);
  if (table == "SqueezeParam") expectAxes(parameter, "squeezeDims");
  if (table == "ReductionParam") expectAxes(parameter, "dim");
  if (table == "LayerNorm") expectAxes(parameter, "axis");
  if (table == "Permute") {
    const Ints order = parameter.ints("dims");
    expectAxes(parameter, "dims");
    for (int64_t axis = 0; axis < std::ssize(order); ++axis)
      expect(std::ranges::count(order, axis) == 1, "its axes cannot be ", order);
  }
  if (table == "PRelu") expectBetween(parameter, {"slopeCount"}, 1, lengthOf(parameter, "slope"));
  if (table == "Scale" && !parameter.has("external")) expect(parameter.has("scaleData"), "its factors are missing");
}

}  // namespace

void checkParameters(const Record& op) {
  const RuntimeOp& row = rowOf(op.member("type"));
  const Record* parameter = op.child("main");
  const Record* own = parametersIf(op, *row.def);
  // A scatter's BinaryOp table has the opType -1 when it only assigns.
  checkFields(op, own == nullptr || !op.member("type").starts_with("Scatter") || own->integer("opType") != -1);
  expect(parameter != nullptr || op.integer("main_type") == 0, "its parameters are missing");
  expect(own != nullptr || row.def->table.empty() || row.mayLackTable, "its parameters are missing");
  const int64_t inputs = lengthOf(op, "inputIndexes");
  expect(inputs >= row.def->minOperands, "it has ", inputs, " inputs, and needs ", row.def->minOperands);
  if (row.def->maxOperands == 0) expect(lengthOf(op, "outputIndexes") == 1, "it must have one output");
  expect(lengthOf(op, "outputIndexes") > 0, "it has no output");
  if (parameter != nullptr) checkTable(op, *parameter);
}

}  // namespace tomnn::mnn_file
