#include <algorithm>
#include <set>

#include "import/torch/regions.hpp"
#include "ops/inference.hpp"

namespace tomnn::torch {
namespace {

constexpr std::string_view kNotCarried =
    "the value changes in a loop that is decided at run time, which can carry only tensors, numbers and tuples of them";

bool isValue(const Object& object) { return object.isNumber() || object.is(Kind::Tensor); }

// The tensors and numbers that make up an object; none when it has other parts.
Objects leavesOf(const Object& object) {
  if (isValue(object)) return {object};
  return object.isSequence() && std::ranges::all_of(object.cell->items, isValue) ? object.cell->items : Objects{};
}

// What a body changes is found by running it. Each discovery starts the loop afresh.
class LoopBuilder {
 public:
  LoopBuilder(Tensors& tensors, const std::function<Value*(Value*)>& body) : tensors_(tensors), body_(body) {}

  void run(Value* tripCount, Value* condition) {
    for (;;) {
      Values initial;
      for (const Slot& slot : slots_) {
        for (const Object& leaf : slot.leaves) initial.push_back(tensors_.read(leaf));
      }
      try {
        const Values results = tensors_.build.loop(
            tripCount, condition, initial, [&](Value* i, const Values& carried) { return iterate(i, carried); });
        return assign(results, true);
      } catch (const Discovery&) {
        continue;
      }
    }
  }

 private:
  struct Discovery {};
  struct Slot {
    Cell* cell;
    size_t index;
    Object before;
    Objects leaves;        // None when it cannot be carried.
    Objects sources = {};  // What the body left there, with which the next iteration's may share elements.
  };

  // Puts the carried values in their places. The stacked ones follow them once the loop is over.
  void assign(const Values& values, bool isOver) {
    Heap& heap = tensors_.heap;
    size_t next = 0;
    for (const Slot& slot : slots_) {
      Objects leaves;
      for (const Object& leaf : slot.leaves) {
        Value* value = values.at(next++);
        leaves.push_back(leaf.is(Kind::Tensor) ? tensors_.fresh(value, false)
                                               : Object{.kind = Kind::Number, .value = value});
        tensors_.entangle(leaves.back(), leaf);
        if (!slot.sources.empty()) tensors_.entangle(leaves.back(), slot.sources[leaves.size() - 1]);
      }
      Object carried = Object::lost(kNotCarried);
      if (!leaves.empty()) carried = isValue(slot.before) ? leaves[0] : heap.make(slot.before.kind, leaves);
      if (carried.is(Kind::List)) carried.cell->isFrozen = true;
      heap.edit(*slot.cell).at(slot.index) = carried;
    }
    for (Cell* list : growing_)
      heap.edit(*list).push_back({.kind = Kind::Rows, .value = isOver ? values.at(next++) : nullptr});
  }

  Values iterate(Value* iteration, const Values& carried) {
    Values results;
    Heap::Changes changes;
    bool isComplete = true;
    {
      const Heap::Trial trial(tensors_.heap);
      assign(carried, false);
      results.push_back(body_(iteration));
      for (Slot& slot : slots_) isComplete &= collect(slot, results);
      for (Cell* list : growing_) {
        const Objects& items = list->items;
        if (items.size() < 2 || !items[items.size() - 2].is(Kind::Rows) || !items.back().is(Kind::Tensor)) failList();
        results.push_back(tensors_.read(items.back()));
      }
      changes = trial.changes();
    }
    for (const auto& [id, change] : changes) isComplete &= !discover(*change.cell, change.items);
    if (!isComplete) throw Discovery();
    return results;
  }

  // False when the body has to be run again with what is now known of the slot.
  bool collect(Slot& slot, Values& results) {
    if (slot.leaves.empty()) return true;
    const Object after = slot.cell->items.at(slot.index);
    if (after.is(Kind::Blocked)) throw UsesBlocked();
    const Objects leaves = leavesOf(after);
    if (leaves.size() != slot.leaves.size()) {
      slot.leaves.clear();
      return false;
    }
    slot.sources.resize(leaves.size());
    bool isComplete = true;
    for (size_t i = 0; i < leaves.size(); ++i) {
      isComplete &= !leaves[i].is(Kind::Tensor) || slot.sources[i].is(Kind::Tensor);
      slot.sources[i] = leaves[i];
      results.push_back(tensors_.read(leaves[i]));
    }
    return isComplete;
  }

  [[noreturn]] static void failList() {
    fail(Code::UnsupportedOp, "a loop that is decided at run time may only add one tensor to a list in each iteration");
  }

  bool discover(Cell& cell, const Objects& after) {
    if (cell.id >= firstInside_ || cell.parent != nullptr || std::ranges::count(growing_, &cell) > 0) return false;
    if (after.size() != cell.items.size()) {
      if (after.size() != cell.items.size() + 1) failList();
      growing_.push_back(&cell);
      return true;
    }
    bool isNew = false;
    for (size_t i = 0; i < after.size(); ++i) {
      const Object before = cell.items[i];
      if (before == after[i] || before.is(Kind::Unset) || !known_.emplace(cell.id, i).second) continue;
      slots_.push_back({&cell, i, before, leavesOf(before)});
      isNew = true;
    }

    return isNew;
  }

  Tensors& tensors_;
  const std::function<Value*(Value*)>& body_;
  uint32_t firstInside_ = tensors_.heap.make(Kind::Tuple, {}).cell->id;
  std::vector<Slot> slots_;
  std::set<std::pair<uint32_t, size_t>> known_;
  std::vector<Cell*> growing_;
};

}  // namespace

void runLoop(Tensors& tensors, Value* tripCount, Value* condition,
             const std::function<Value*(Value* iteration)>& body) {
  LoopBuilder(tensors, body).run(tripCount, condition);
}

}  // namespace tomnn::torch
