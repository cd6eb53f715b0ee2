// One op of a file with its operands. A kernel says what the runtime makes of it, in neutral ops that are evaluated
// as they are built. It fails with Code::UnsupportedOp at what it does not know, and with Code::InvalidGraph where the
// runtime would fail, crash or compute garbage.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "eval/run.hpp"
#include "eval/tensors.hpp"
#include "mnn/emulate/code_grids.hpp"
#include "mnn/file/record.hpp"
#include "ops/builder.hpp"
#include "ops/inference.hpp"

namespace tomnn::check {

class OpCall {
 public:
  OpCall(const Record& record, Constants operands, RunState& runState);

  size_t arity() const { return operands_.size(); }
  const ConstantPtr& tensor(size_t operand) const;
  Value* input(size_t operand = 0) { return build.constant(tensor(operand)); }
  Values inputs();
  const Ints& dims(size_t operand = 0) const { return tensor(operand)->dims(); }
  int64_t rank(size_t operand = 0) const { return std::ssize(dims(operand)); }
  Layout layout(size_t operand = 0) const { return layoutOf(*tensor(operand)); }
  Ints ints(size_t operand) const { return toInts(*tensor(operand)); }
  // The operand's first element, or `fallback` when the op has no such operand.
  int64_t integerOr(size_t operand, int64_t fallback) const;

  // The parameter table, if it is of that kind; else null.
  const Record* find(std::string_view table) const;
  const Record& parameter(std::string_view table) const;
  [[noreturn]] void refuse(std::string_view feature) const;

  const Record& op;
  const std::string_view type;
  RunState& state;

 private:
  Constants operands_;
  Graph scratch_;

 public:
  Builder build;
  // Of the results. It starts as the first operand's.
  Layout resultLayout = Layout::NCHW;
  // Of the results after the first, where it is another.
  std::optional<Layout> indexLayout;
  // What the op keeps in the file, decoded and flat: weights then bias, or scale then shift. Null where it has none.
  Constants stored;
  // Set when the runtime takes its int8 kernel.
  std::optional<CodeCall> codes;
};

// What an op does about the layout of its operands.
enum class Packing : uint8_t {
  Any,
  Image,   // Channels first; the runtime converts other tags on the way in and out.
  Packed,  // It reads the first operand's memory as NC4HW4, whatever the tag.
  Plain,   // It reads all memory as row-major, whatever the tag.
};

// `packing` is Packed or Plain.
void requireLayout(const OpCall& call, size_t operand, Packing packing);

struct Kernel {
  std::string_view type;
  Values (*evaluate)(OpCall& call);
  Packing packing = Packing::Any;
};

std::span<const Kernel> binaryKernels();
std::span<const Kernel> channelKernels();
std::span<const Kernel> convolutionKernels();
std::span<const Kernel> imageKernels();
std::span<const Kernel> indexingKernels();
std::span<const Kernel> layerKernels();
std::span<const Kernel> movementKernels();
std::span<const Kernel> unaryKernels();

// By the kernel of the op's type, under its rule for layouts. Integers and booleans come out as the runtime's int32.
Constants evaluateOp(const Record& op, Constants operands, Constants stored, std::optional<CodeCall> codes,
                     RunState& state);

// Of a field of the type MNN_DATA_FORMAT, and of the type DataType.
Layout layoutIn(const Record& table, const char* field);
Element elementIn(const Record& table, const char* field);

}  // namespace tomnn::check
