
#include "import/common/invalid_branch.hpp"
#include "import/torch/regions.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn::torch {
namespace {

constexpr std::string_view kDiffers =
    "the value's type or length depends on a branch that is decided at run time, which is not supported";

// Joins what two branches left on the heap. Where they differ, it leaves a marker for a result of the If.
class Join {
 public:
  Join(Tensors& tensors, Heap::Changes first, Heap::Changes second, Node& firstEnd, Node& secondEnd)
      : tensors_(tensors), sides_{{{std::move(first), &firstEnd}, {std::move(second), &secondEnd}}} {}

  // Sets the first branch's results, and returns the second's.
  Values collect() {
    for (const Side& side : sides_) {
      for (const auto& [id, change] : side.changes) {
        // A view catches up with its parent when it is read.
        if (change.cell->parent == nullptr && !joined_.contains(id)) {
          joined_.emplace(id, Heap::Change{change.cell, joinItems(*change.cell, *change.cell, 0)});
        }
      }
    }
    sides_[0].end->setOperands(sides_[0].results);
    return sides_[1].results;
  }

  void apply(const Values& results) {
    const auto resolve = [&](Objects& items) {
      for (Object& item : items) {
        if (item.is(Kind::Number) && item.value == nullptr) {
          item = {.kind = Kind::Number, .value = results.at(static_cast<size_t>(item.integer))};
        }
      }
    };
    for (Cell* cell : made_) resolve(cell->items);
    for (auto& [id, change] : joined_) {
      resolve(change.items);
      tensors_.heap.edit(*change.cell) = std::move(change.items);
    }
  }

 private:
  struct Side {
    Heap::Changes changes;
    Node* end;
    Values results = {};

    const Objects& itemsOf(const Cell& cell) const {
      const auto found = changes.find(cell.id);
      return found == changes.end() ? cell.items : found->second.items;
    }
  };

  // As it is at the end of that branch. Null when it cannot be used.
  Value* read(const Side& side, const Object& object) {
    if (object.is(Kind::Placeholder)) return nullptr;
    tensors_.build.insertBefore(*side.end);
    const Heap::Trial trial(tensors_.heap);
    if (object.is(Kind::Tensor)) {
      Cell* cell = object.cell;
      for (;; cell = cell->parent) {
        if (side.changes.contains(cell->id)) tensors_.heap.edit(*cell) = side.itemsOf(*cell);
        if (cell->parent == nullptr) break;
      }
      if (!cell->items.empty() && !cell->items[0].is(Kind::Number)) return nullptr;
    }
    return tensors_.read(object);
  }

  Value* standIn(const Side& side, const Type& type) {
    tensors_.build.insertBefore(*side.end);
    Operands shape;
    for (const Dim& dim : type.shape.value_or(Dims{})) shape.emplace_back(dim.isStatic() ? dim.value() : 1);
    return tensors_.build.fill(shape, type.element, 0);
  }

  Object joinValues(const Object& a, const Object& b) {
    Value* first = read(sides_[0], a);
    Value* second = read(sides_[1], b);
    if (a.is(Kind::Placeholder) && second != nullptr) first = standIn(sides_[0], second->type);
    if (b.is(Kind::Placeholder) && first != nullptr) second = standIn(sides_[1], first->type);
    if (first == nullptr || second == nullptr || first->type.element != second->type.element) {
      return Object::lost(kDiffers);
    }
    const Object marker{Kind::Number, std::ssize(sides_[0].results)};
    sides_[0].results.push_back(first);
    sides_[1].results.push_back(second);
    if (!a.is(Kind::Tensor) && !b.is(Kind::Tensor)) return marker;
    const Object tensor = made(Kind::Tensor, {marker});
    tensors_.entangle(tensor, a);
    tensors_.entangle(tensor, b);
    return tensor;
  }

  Object made(Kind kind, Objects items) {
    const Object object = tensors_.heap.make(kind, std::move(items));
    made_.push_back(object.cell);
    return object;
  }

  Objects joinItems(const Cell& a, const Cell& b, int depth) {
    return joinLists(sides_[0].itemsOf(a), sides_[1].itemsOf(b), depth);
  }

  Objects joinLists(const Objects& first, const Objects& second, int depth) {
    if (first.size() != second.size() || depth > limits::kNesting) return {{.kind = Kind::Rows, .text = kDiffers}};
    Objects items;
    for (size_t i = 0; i < first.size(); ++i) items.push_back(join(first[i], second[i], depth));
    return items;
  }

  Object join(const Object& a, const Object& b, int depth) {
    if (a == b) return a;
    tensors_.heap.spend(1);
    const auto either = [&](Kind kind) { return a.is(kind) || b.is(kind); };
    if (either(Kind::Unset)) return {};
    if (either(Kind::Blocked)) return {Kind::Blocked};
    if (either(Kind::Rows)) return {.kind = Kind::Rows, .text = kDiffers};
    if (either(Kind::Lost)) return a.is(Kind::Lost) ? a : b;
    const auto isValue = [](const Object& x) { return x.isNumber() || x.is(Kind::Tensor) || x.is(Kind::Placeholder); };
    if (isValue(a) && isValue(b)) return joinValues(a, b);
    const Object& known = a.is(Kind::Placeholder) ? b : a;
    if (known.cell == nullptr && either(Kind::Placeholder)) return known;
    if (!known.isSequence() || (a.kind != b.kind && !either(Kind::Placeholder))) return Object::lost(kDiffers);
    const Objects blanks(sides_[&known == &a ? 0 : 1].itemsOf(*known.cell).size(), Object{Kind::Placeholder});
    const Object list = made(known.kind, joinLists(a.cell != nullptr ? sides_[0].itemsOf(*a.cell) : blanks,
                                                   b.cell != nullptr ? sides_[1].itemsOf(*b.cell) : blanks, depth + 1));
    for (Cell* cell : {a.cell, b.cell, list.cell}) {
      if (cell != nullptr) cell->isFrozen = true;
    }
    return list;
  }

  Tensors& tensors_;
  std::array<Side, 2> sides_;
  Heap::Changes joined_;
  std::vector<Cell*> made_;
};

// Runs the branch that is left, in place.
void runAlone(const std::function<void()>& branch, std::vector<Diagnostic> blockersOfOther) {
  try {
    return branch();
  } catch (const InvalidBranch& invalid) {
    blockersOfOther.insert(blockersOfOther.end(), invalid.blockers.begin(), invalid.blockers.end());
  } catch (const Raised&) {
    if (blockersOfOther.empty()) throw;
  }
  throw Failure(std::move(blockersOfOther));
}

}  // namespace

void runBranches(Tensors& tensors, Value* condition, const std::function<void()>& ifTrue,
                 const std::function<void()>& ifFalse) {
  Builder& build = tensors.build;
  Heap::Changes first;
  Node* firstEnd = nullptr;
  // In the main region the code runs again instead, so that its tensors can be cut at.
  const bool hoists = build.anchor().parent() != &build.graph().main();
  const auto attempt = [&](const std::function<void()>& body) {
    const Heap::Trial trial(tensors.heap);
    try {
      body();
    } catch (...) {
      if (hoists && firstEnd != nullptr) hoistBranch(*firstEnd->parent());
      throw;
    }
    return trial.changes();
  };
  const auto keepOther = [&](std::vector<Diagnostic> blockers) {
    if (firstEnd == nullptr || !hoists) return runAlone(firstEnd == nullptr ? ifFalse : ifTrue, std::move(blockers));
    for (auto& [id, change] : first) tensors.heap.edit(*change.cell) = std::move(change.items);
  };
  std::optional<Join> join;
  Values results;
  try {
    results = build.branch(
        condition,
        [&] {
          first = attempt(ifTrue);
          firstEnd = &build.anchor();
          return Values{};
        },
        [&] {
          Heap::Changes second = attempt(ifFalse);
          return join.emplace(tensors, std::move(first), std::move(second), *firstEnd, build.anchor()).collect();
        });
  } catch (const Raised& raised) {
    keepOther({});
    if (!raised.isIncidental) return;
    const Diagnostic cause{Code::InvalidGraph, cat("the model raises an exception: ", raised.message)};
    return requireWay(build, condition, firstEnd != nullptr, {{cause}});
  } catch (const InvalidBranch& invalid) {
    keepOther(invalid.blockers);
    return requireWay(build, condition, firstEnd != nullptr, invalid);
  }
  if (join) join->apply(results);
}

}  // namespace tomnn::torch
