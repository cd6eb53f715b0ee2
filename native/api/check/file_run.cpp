#include "api/check/file_run.hpp"

#include <algorithm>

#include "eval/tensors.hpp"
#include "eval/trouble.hpp"
#include "kernels/quantize.hpp"
#include "ops/constants/recipes.hpp"

namespace tomnn::check {
namespace {

bool isChannelsLast(const Graph& source) {
  return std::ranges::count(source.main().arguments(), Layout::NHWC, &Value::layout) > 0;
}

// A packed tensor has its channels first, whatever the source has.
bool isTurned(Layout layout, const Constant& tensor, const Graph& source) {
  return layout == Layout::NC4HW4 && tensor.dims().size() == 4 && isChannelsLast(source);
}

// Null for an input that the source lacks, which is a fault if it is read.
Constants argumentsOf(const Graph& file, const Graph& source, const Constants& inputs) {
  Constants arguments;
  for (const Value* argument : file.main().arguments()) {
    const auto place = std::ranges::find(source.inputs, argument->name, &Port::name) - source.inputs.begin();
    ConstantPtr tensor = place < std::ssize(inputs) ? inputs[place] : nullptr;
    if (tensor && isTurned(argument->layout, *tensor, source) && layoutOf(*tensor) == Layout::NHWC)
      tensor = channelsFirst(tensor);
    arguments.push_back(tensor ? computed(recipe::cast(tensor, argument->type.element), argument->layout) : nullptr);
  }
  return arguments;
}

// As in ELU, such a result is large where it is not selected, and the runtime ignores an infinity there.
bool onlyFeedsASelection(const Node& node, const NetProgram& file) {
  constexpr int kLongestWay = 3;
  const Value* value = node.result();
  for (int i = 0; i < kLongestWay && value->hasOneUse() && !value->uses()[0].node->results().empty(); ++i) {
    const auto [reader, operand] = value->uses()[0];
    const std::string_view type = file.recordOf(*reader).member("type");
    if (type != "BinaryOp" && type != "UnaryOp" && type != "ConvertTensor") return type == "Select" && operand > 0;
    value = reader->result();
  }
  return false;
}

}  // namespace

FileRun::FileRun(const NetProgram& file, const Graph& source, const Constants& inputs, FileRemarks& remarks,
                 uint64_t jitter, Observer observer)
    : file_(file),
      source_(source),
      remarks_(remarks),
      state_{.jitter = jitter},
      run_(file, argumentsOf(file.graph(), source, inputs), state_) {
  state_.observer = [this, observer = std::move(observer)](const Node& node, Constants& results) {
    noteOverflow(node);
    if (observer) observer(node, results);
  };
}

bool FileRun::step() {
  if (run_.isDone() || remarks_.obstacle || !attempt([&] { run_.step(); })) return false;
  remarks_.drewRandomNumbers = state_.drewRandomNumbers;
  return true;
}

Constants FileRun::outputs() {
  Constants results;
  if (!remarks_.obstacle) attempt([&] { results = run_.results(); });
  for (ConstantPtr& result : results) result = asOutput(result, source_);
  return results;
}

bool FileRun::attempt(const std::function<void()>& work) {
  const std::optional<Diagnostic> trouble = troubleIn(work);
  if (trouble) remarks_.obstacle = {state_.failedNode, *trouble};
  return !trouble;
}

// The runtime computes what follows from shapes and constants when it sizes the model, and then in float32.
bool FileRun::followsFromShapes(const Node& node) {
  const auto isOfShapes = [&](const Value* x) { return ofShapes_.contains(x->producer()); };
  const auto isKnown = [&](const Value* x) {
    return isOfShapes(x) || (x->producer() != nullptr && file_.recordOf(*x->producer()).member("type") == "Const");
  };
  const bool follows =
      file_.recordOf(node).member("type") == "Shape" ||
      (std::ranges::any_of(node.operands(), isOfShapes) && std::ranges::all_of(node.operands(), isKnown));
  if (follows) ofShapes_.insert(&node);
  return follows;
}

void FileRun::noteOverflow(const Node& node) {
  const float peak = std::exchange(state_.peak, 0);
  if (followsFromShapes(node) || peak <= kernels::kLargestHalf || onlyFeedsASelection(node, file_)) return;
  if (remarks_.overflowing.empty()) {
    remarks_.firstOverflowing = &node;
    remarks_.firstOverflow = peak;
  }
  remarks_.overflowing.insert(&node);
}

ConstantPtr asOutput(const ConstantPtr& tensor, const Graph& source) {
  const Layout layout = layoutOf(*tensor);
  return isTurned(layout, *tensor, source) ? computed(channelsLast(tensor), layout) : tensor;
}

}  // namespace tomnn::check
