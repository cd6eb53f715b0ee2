#include "mnn/emulate/op_call.hpp"

#include <algorithm>

#include "ops/constants/recipes.hpp"

namespace tomnn::check {
namespace {

const Kernel& kernelOf(std::string_view type) {
  for (const auto family : {binaryKernels, unaryKernels, channelKernels, movementKernels, convolutionKernels,
                            imageKernels, indexingKernels, layerKernels}) {
    const std::span<const Kernel> kernels = family();
    const auto found = std::ranges::find(kernels, type, &Kernel::type);
    if (found != kernels.end()) return *found;
  }
  fail(Code::UnsupportedOp, cat("the check cannot evaluate MNN's ", type));
}

}  // namespace

OpCall::OpCall(const Record& record, Constants operands, RunState& runState)
    : op(record),
      type(record.member("type")),
      state(runState),
      operands_(std::move(operands)),
      build(scratch_, Builder::Folding::Forced) {
  if (!operands_.empty()) resultLayout = layout();
}

const ConstantPtr& OpCall::tensor(size_t operand) const {
  require(operand < operands_.size(), "MNN's ", type, " has too few inputs");
  return operands_[operand];
}

Values OpCall::inputs() {
  Values values{input()};
  while (values.size() < arity()) values.push_back(input(values.size()));
  return values;
}

int64_t OpCall::integerOr(size_t operand, int64_t fallback) const {
  if (operand >= arity()) return fallback;
  require(tensor(operand)->count() > 0, "MNN's ", type, " is given an empty tensor for a number");
  return ints(operand)[0];
}

const Record* OpCall::find(std::string_view table) const {
  const Record* main = op.child("main");
  return main != nullptr && main->type() == table ? main : nullptr;
}

const Record& OpCall::parameter(std::string_view table) const {
  const Record* main = find(table);
  if (main == nullptr) refuse(cat("no table of the kind ", table));
  return *main;
}

void OpCall::refuse(std::string_view feature) const {
  fail(Code::UnsupportedOp, cat("the check cannot evaluate MNN's ", type, " with ", feature));
}

// What the op would compute depends on the processor's block size, so it is not imitated.
void requireLayout(const OpCall& call, size_t operand, Packing packing) {
  const bool wantsPacked = packing == Packing::Packed;
  if (packsInPlace(*call.tensor(operand)) || (call.layout(operand) == Layout::NC4HW4) == wantsPacked) return;
  fail(Code::InvalidGraph, cat("a layout conversion is missing: MNN's ", call.type, " is given a ",
                               wantsPacked ? "plain tensor, and reads it as packed (NC4HW4)"
                                           : "packed (NC4HW4) tensor, and reads it as plain"));
}

Constants evaluateOp(const Record& op, Constants operands, Constants stored, std::optional<CodeCall> codes,
                     RunState& state) {
  const Kernel& kernel = kernelOf(op.member("type"));
  const bool isTurned = kernel.packing == Packing::Image && !operands.empty() && layoutOf(*operands[0]) == Layout::NHWC;
  if (isTurned) operands[0] = computed(channelsFirst(operands[0]), Layout::NHWC);
  OpCall call(op, std::move(operands), state);
  if (kernel.packing == Packing::Packed) requireLayout(call, 0, Packing::Packed);
  for (size_t i = 0; kernel.packing == Packing::Plain && i < call.arity(); ++i) requireLayout(call, i, Packing::Plain);
  call.stored = std::move(stored);
  call.codes = codes;
  Constants results;
  for (const Value* value : kernel.evaluate(call)) {
    ConstantPtr result = value->constant();
    if (result->element() == Element::I64 || result->element() == Element::Bool)
      result = recipe::cast(result, Element::I32);
    const Layout layout = results.empty() ? call.resultLayout : call.indexLayout.value_or(call.resultLayout);
    results.push_back(computed(isTurned ? channelsLast(result) : result, layout));
  }
  return results;
}

Layout layoutIn(const Record& table, const char* field) {
  const std::string_view name = table.member(field);
  if (name == "NCHW") return Layout::NCHW;
  if (name == "NHWC") return Layout::NHWC;
  if (name != "NC4HW4") fail(Code::UnsupportedOp, cat("the check does not know the layout ", name));
  return Layout::NC4HW4;
}

Element elementIn(const Record& table, const char* field) {
  const std::string_view name = table.member(field);
  if (name == "DT_FLOAT" || name == "DT_DOUBLE") return Element::F32;
  if (name == "DT_INT32" || name == "DT_INT64" || name == "DT_BOOL") return Element::I32;
  if (name == "DT_INT8") return Element::I8;
  if (name != "DT_UINT8") fail(Code::UnsupportedOp, cat("the check does not know the type ", name));
  return Element::U8;
}

}  // namespace tomnn::check
