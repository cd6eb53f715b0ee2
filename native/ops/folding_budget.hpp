// Bounds the work on constants. A few bytes can describe a vast tensor, and each fold can double one, so without a
// bound over all of them a small file could keep the converter busy for hours or fill a disk.
#pragma once

#include <cstdint>
#include <unordered_set>

#include "ir/call.hpp"

namespace tomnn {

// Work is counted in elements, against the innermost budget that lives. Without one, it is free.
class FoldingBudget {
 public:
  explicit FoldingBudget(uint64_t sourceBytes);
  FoldingBudget(const FoldingBudget&) = delete;
  FoldingBudget& operator=(const FoldingBudget&) = delete;
  ~FoldingBudget();

  // Both fail with Code::LimitExceeded past the budget.
  static void spend(int64_t work);
  // Those in memory are bounded by it.
  static void spendOnConstantsOf(const Graph& graph);
  // Whether the last work that was asked for did not fit.
  static bool isSpent();
  // Whether an equal constant was asked about before.
  static bool isRepeated(const Constant& constant);

 private:
  FoldingBudget* outer_;
  int64_t total_;
  int64_t spent_ = 0;
  bool isSpent_ = false;
  std::unordered_set<uint64_t> counted_;
};

// Of evaluating a node to results of these types.
int64_t workOf(const Call& call, const Types& results);

}  // namespace tomnn
