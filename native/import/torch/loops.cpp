#include <algorithm>
#include <iterator>
#include <set>

#include "import/torch/regions.hpp"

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

// The tensors that may share elements with this one, and itself, as they were before the cell `end` was made.
std::vector<Cell*> kinOf(Cell* cell, Heap& heap, uint32_t end = UINT32_MAX) {
  while (cell->parent != nullptr) cell = cell->parent;
  std::vector<Cell*> kin{cell};
  std::set<const Cell*> seen{cell};
  for (size_t i = 0; i < kin.size(); ++i) {
    heap.spend(1 + kin[i]->twins.size() / 8);
    for (Cell* twin : kin[i]->twins) {
      if (twin->id < end && seen.insert(twin).second) kin.push_back(twin);
    }
  }
  return kin;
}

// What a body changes is found by running it. Each discovery starts the loop afresh.
class LoopBuilder {
 public:
  LoopBuilder(Tensors& tensors, const LoopContext& context, const std::function<Value*(Value*)>& body)
      : tensors_(tensors), context_(context), body_(body) {}

  void run(Value* tripCount, Value* condition) {
    recall();
    for (;;) {
      Values initial;
      for (const Slot& slot : slots_) {
        for (const Object& leaf : slot.leaves) initial.push_back(tensors_.read(leaf));
      }
      try {
        const Values results =
            context_.findings.sizes.loop(tensors_.build, context_.site, tripCount, condition, initial,
                                         [&](Value* i, const Values& carried) { return iterate(i, carried); });
        if (isDeep_) remember();
        return assign(results, true);
      } catch (const Discovery&) {
        continue;
      }
    }
  }

 private:
  struct Discovery {};
  // A carried value as an iteration finds it. A number has no cell.
  struct Entry {
    Cell* cell;
    const Value* value;
  };
  struct Slot {
    Cell* cell;
    size_t index;
    Object before;
    Objects leaves;        // None when it cannot be carried.
    Objects sources = {};  // What the body left there, with which the next iteration's may share elements.
  };

  void recall() {
    const auto places = context_.findings.places.recall(tensors_.build, context_.site);
    for (const LoopFindings::Place& place : places.value_or(std::vector<LoopFindings::Place>())) {
      Cell* cell = cellAt(context_.variables, place.path);
      if (cell == nullptr || cell->parent != nullptr) continue;
      if (!place.index) {
        if (std::ranges::count(growing_, cell) == 0) growing_.push_back(cell);
      } else {
        addSlot(*cell, *place.index, place.isCarried);
      }
    }
    // A write to a tensor spoils its kin, most of which have no path.
    for (size_t i = 0, recalled = slots_.size(); i < recalled; ++i) {
      for (Cell* twin : kinOf(slots_[i].cell, tensors_.heap)) {
        if (twin != slots_[i].cell) addSlot(*twin, 0, false);
      }
    }
  }

  void remember() {
    std::vector<const Cell*> cells(growing_.begin(), growing_.end());
    for (const Slot& slot : slots_) cells.push_back(slot.cell);
    const std::map<const Cell*, CellPath> paths = pathsTo(cells, context_.variables, tensors_.heap);
    std::vector<LoopFindings::Place> places;
    for (const Slot& slot : slots_) {
      if (paths.contains(slot.cell)) places.push_back({paths.at(slot.cell), slot.index, !slot.leaves.empty()});
    }
    for (const Cell* list : growing_) {
      if (paths.contains(list)) places.push_back({paths.at(list), std::nullopt});
    }
    context_.findings.places.keep(context_.site, std::move(places));
  }

  bool addSlot(Cell& cell, size_t index, bool isCarried) {
    if (index >= cell.items.size() || cell.items[index].is(Kind::Unset) || !known_.emplace(cell.id, index).second)
      return false;
    slots_.push_back({&cell, index, cell.items[index], isCarried ? leavesOf(cell.items[index]) : Objects{}});
    return true;
  }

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
        if (!isOver) entries_.push_back({leaves.back().cell, value});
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
      entries_.clear();
      hasNewSources_ = false;
      assign(carried, false);
      firstInBody_ = tensors_.heap.make(Kind::Tuple, {}).cell->id;
      results.push_back(body_(iteration));
      for (Slot& slot : slots_) isComplete &= collect(slot, results);
      for (Cell* list : growing_) {
        const Objects& items = list->items;
        if (items.size() < 2 || !items[items.size() - 2].is(Kind::Rows) || !items.back().is(Kind::Tensor)) failList();
        results.push_back(tensors_.read(items.back()));
      }
      changes = trial.changes();
    }
    // Only a write in place can tell what shares elements. Deep down, one more run is too dear to make regardless.
    if (isComplete && hasNewSources_) isComplete = isDeep_ && !(writesInPlace(changes) && passesElementsOn());
    for (const auto& [id, change] : changes) isComplete &= !discover(*change.cell, change.items);
    if (!isComplete) throw Discovery();
    return results;
  }

  // Of the tensors that were there when the iteration began.
  bool writesInPlace(const Heap::Changes& changes) const {
    const auto isWritten = [](const Entry& entry) {
      return entry.cell != nullptr && entry.cell->items[0].value != entry.value;
    };
    const auto mayBeTensor = [&](const auto& change) { return change.second.cell != &context_.variables; };
    return std::ranges::any_of(entries_, isWritten) || std::ranges::any_of(changes, mayBeTensor);
  }

  // Whether a carried tensor may share its elements with more in the second iteration than in the first.
  bool passesElementsOn() const {
    std::set<const Cell*> passed;
    size_t next = 0;
    for (const Slot& slot : slots_) {
      for (const Object& source : slot.sources) {
        const Entry& entry = entries_.at(next++);
        if (!source.is(Kind::Tensor)) continue;
        std::set<const Cell*> before;
        if (entry.cell != nullptr)
          std::ranges::copy(kinOf(entry.cell, tensors_.heap, firstInBody_), std::inserter(before, before.end()));
        for (const Cell* cell : kinOf(source.cell, tensors_.heap)) {
          if (!before.contains(cell) && (cell->id < firstInBody_ || !passed.insert(cell).second)) return true;
        }
      }
    }
    return false;
  }

  // False when the body has to be run again with what is now known of the slot.
  bool collect(Slot& slot, Values& results) {
    if (slot.leaves.empty()) return true;
    const Object after = slot.cell->items.at(slot.index);
    if (after.is(Kind::Blocked)) throw UsesBlocked();
    const Objects leaves = leavesOf(after);
    if (leaves.size() != slot.leaves.size()) {
      slot.leaves.clear();
      slot.sources.clear();
      return false;
    }
    slot.sources.resize(leaves.size());
    for (size_t i = 0; i < leaves.size(); ++i) {
      hasNewSources_ |= leaves[i].is(Kind::Tensor) && !slot.sources[i].is(Kind::Tensor);
      slot.sources[i] = leaves[i];
      results.push_back(tensors_.read(leaves[i]));
    }
    return true;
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
      if (cell.items[i] != after[i]) isNew |= addSlot(cell, i, true);
    }
    return isNew;
  }

  Tensors& tensors_;
  const LoopContext& context_;
  const std::function<Value*(Value*)>& body_;
  uint32_t firstInside_ = tensors_.heap.make(Kind::Tuple, {}).cell->id;
  bool isDeep_ = isNestedDeeply(tensors_.build);
  std::vector<Slot> slots_;
  std::vector<Entry> entries_;
  uint32_t firstInBody_ = 0;
  bool hasNewSources_ = false;
  std::set<std::pair<uint32_t, size_t>> known_;
  std::vector<Cell*> growing_;
};

}  // namespace

void runLoop(Tensors& tensors, const LoopContext& context, Value* tripCount, Value* condition,
             const std::function<Value*(Value* iteration)>& body) {
  LoopBuilder(tensors, context, body).run(tripCount, condition);
}

}  // namespace tomnn::torch
