#include "ops/folding_budget.hpp"

#include <algorithm>
#include <utility>

#include "ops/ops.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

constexpr int64_t kWorkOfAnyModel = int64_t{1} << 29;
constexpr int64_t kWorkPerSourceByte = 64;
// The SIMD kernels do about this many in the time that one element takes on its way to the file.
constexpr double kProductsPerElement = 16;

thread_local FoldingBudget* innermost = nullptr;

double countOf(const Type& type) { return static_cast<double>(type.count().value_or(0)); }

double productsOf(const Call& call, const Type& result) {
  if (call.node.is(op::MatMul)) return countOf(result) * static_cast<double>(call.constant(0)->dims().back());
  if (!call.node.is(op::Conv) && !call.node.is(op::ConvTranspose)) return 0;
  const double taps = countOf(call.type(1)) / static_cast<double>(std::max<int64_t>(call.constant(1)->dims()[0], 1));
  return taps * countOf(call.node.is(op::Conv) ? result : call.type(0));
}

}  // namespace

FoldingBudget::FoldingBudget(uint64_t sourceBytes)
    : outer_(std::exchange(innermost, this)),
      total_(kWorkOfAnyModel + kWorkPerSourceByte * static_cast<int64_t>(sourceBytes)) {}

FoldingBudget::~FoldingBudget() { innermost = outer_; }

void FoldingBudget::spend(int64_t work) {
  if (innermost == nullptr) return;
  innermost->isSpent_ = work > innermost->total_ - innermost->spent_;
  if (innermost->isSpent_) {
    fail(Code::LimitExceeded, cat("computing the model's constants takes more than ", innermost->total_,
                                  " elements, which is out of proportion to its size"));
  }
  innermost->spent_ += work;
}

bool FoldingBudget::isSpent() { return innermost != nullptr && innermost->isSpent_; }

bool FoldingBudget::isRepeated(const Constant& constant) {
  return innermost != nullptr && !innermost->counted_.insert(constant.identity()).second;
}

void FoldingBudget::spendOnConstantsOf(const Graph& graph) {
  for (const Node* node : allNodes(graph.main())) {
    const ConstantPtr constant = node->is(op::Constant) ? node->result()->constant() : nullptr;
    if (constant && constant->resident() == nullptr && !isRepeated(*constant)) spend(constant->count());
  }
}

int64_t workOf(const Call& call, const Types& results) {
  const Node& node = call.node;
  if (!node.regions().empty()) return 0;  // Its bodies count for it.
  if (node.is(op::Reshape) || node.is(op::Squeeze) || node.is(op::Unsqueeze) || node.is(op::Identity)) return 0;
  double work = 0;
  for (const Type& result : results) work += countOf(result) + productsOf(call, result) / kProductsPerElement;
  if (!node.is(op::Slice) && !node.is(op::Gather) && !node.is(op::Shape)) {
    for (const Type* operand : call.types) work = std::max(work, countOf(*operand));
  }
  return static_cast<int64_t>(std::min(work, 0x1p62));
}

}  // namespace tomnn
