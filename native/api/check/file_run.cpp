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

}  // namespace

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

FileRun::FileRun(const NetProgram& file, const Graph& source, const Constants& inputs, FileRemarks& remarks,
                 RunState state)
    : source_(source),
      remarks_(remarks),
      state_(std::move(state)),
      run_(file, argumentsOf(file.graph(), source, inputs), state_) {
  state_.observer = [this, observer = std::move(state_.observer)](const Node& node, Constants& results) {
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

void FileRun::noteOverflow(const Node& node) {
  const float peak = std::exchange(state_.peak, 0);
  if (peak > kernels::kLargestHalf && overflowing_.insert(&node).second) remarks_.overflows.push_back({&node, peak});
}

ConstantPtr asOutput(const ConstantPtr& tensor, const Graph& source) {
  const Layout layout = layoutOf(*tensor);
  return isTurned(layout, *tensor, source) ? computed(channelsLast(tensor), layout) : tensor;
}

}  // namespace tomnn::check
