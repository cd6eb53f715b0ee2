// The values of a PyTorch program while it is being imported, and the heap that holds those that can change.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "ops/builder.hpp"

namespace tomnn::torch {

struct Cell;

enum class Kind : uint8_t {
  Unset,        // A variable before its first assignment.
  Placeholder,  // Stands for a value on a path that never uses it.
  Blocked,      // Came from an op that was refused.
  Lost,         // Cannot be represented. `text` says why, and using it fails.
  None,
  Bool,
  Int,
  Float,
  Number,  // One of the three before, known only at run time.
  Text,
  Tensor,
  Complex,  // Its cell is that of a tensor with the two parts along a last axis.
  List,
  Tuple,
  Dict,      // Keys and values in turn.
  Instance,  // Of the class `text`; attribute names and values in turn.
  Name,      // Of a function, a class or a namespace.
  Rows,      // In a list: the tensors that a loop appended, stacked.
};

struct Object {
  Kind kind = Kind::Unset;
  int64_t integer = 0;
  double real = 0;
  std::string_view text = {};
  Value* value = nullptr;
  Cell* cell = nullptr;

  static Object none() { return {Kind::None}; }
  static Object ofBool(bool truth) { return ofInteger(Kind::Bool, truth ? 1 : 0); }
  static Object ofInt(int64_t number) { return ofInteger(Kind::Int, number); }
  static Object ofFloat(double number) { return {.kind = Kind::Float, .real = number}; }
  static Object ofText(std::string_view content) { return {.kind = Kind::Text, .text = content}; }
  static Object lost(std::string_view why) { return {.kind = Kind::Lost, .text = why}; }
  // A scalar value as a number, which is known if the value is.
  static Object ofNumber(Value* scalar);

  bool is(Kind other) const { return kind == other; }
  bool isKnownNumber() const { return is(Kind::Bool) || is(Kind::Int) || is(Kind::Float); }
  bool isNumber() const { return isKnownNumber() || is(Kind::Number); }
  bool isSequence() const { return is(Kind::List) || is(Kind::Tuple); }
  bool isTensor() const { return is(Kind::Tensor) || is(Kind::Complex); }
  // A complex tensor as its pairs, or the reverse. Anything else stays as it is.
  Object viewedAs(Kind other) const { return isTensor() ? Object{.kind = other, .cell = cell} : *this; }
  bool operator==(const Object&) const = default;

 private:
  static Object ofInteger(Kind type, int64_t number) { return {type, number, static_cast<double>(number)}; }
};

using Objects = std::vector<Object>;

// How a view comes from the tensor that it shares its elements with.
struct Lens {
  std::function<Value*(Value* parent)> get;
  // The parent, with the view's elements replaced. When empty, they are scattered into it.
  std::function<Value*(Value* parent, Value* part)> put = {};
};

// Of a quantised tensor, which holds the floats that its codes stand for.
struct Grid {
  float scale = 1;
  int64_t zero = 0;
  Element codes = Element::U8;
};

struct Cell {
  uint32_t id = 0;
  // Changed through Heap::edit alone. A tensor has its value here; a view also the parent's value that it came from.
  Objects items;
  std::string_view path = {};  // Of an instance, from the root module.
  bool isSaved = false;        // It comes from the archive, so it outlives a call.
  bool isFrozen = false;       // A list that stands for one of two.

  // Of tensors.
  ConstantPtr stored = {};
  Cell* parent = nullptr;
  Lens lens = {};
  std::vector<Cell*> twins = {};  // Those that may or may not share its elements.
  Cell* successor = nullptr;      // The view that it has become, through an op such as `unsqueeze_`.
  std::optional<Grid> grid = {};
  bool isContiguous = false;  // For certain.
  bool wasRead = false;
};

class Heap {
 public:
  Object make(Kind kind, Objects items);
  Objects& edit(Cell& cell);
  std::string_view keep(std::string text);
  // Counts work and memory, and fails with Code::LimitExceeded when there has been too much.
  void spend(size_t units);
  size_t spent() const { return spent_; }
  // Whether it was made outside the body that is being tried.
  bool outlivesTrial(const Cell& cell) const { return trial_ != nullptr && cell.id < trial_->firstNew_; }

  // Unpickled objects that are still to be given their state by their own __setstate__, which is their one item.
  Objects unrestored;

  struct Change {
    Cell* cell;
    Objects items;
  };
  using Changes = std::map<uint32_t, Change>;

  // Undoes, when it ends, what was done meanwhile to the cells that were there before it.
  class Trial {
   public:
    explicit Trial(Heap& heap);
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;
    ~Trial();
    // What those cells hold now.
    Changes changes() const;

   private:
    friend Heap;
    Heap& heap_;
    Trial* outer_;
    size_t firstNew_;
    Changes originals_;
  };

 private:
  std::deque<Cell> cells_;
  std::deque<std::string> texts_;
  Trial* trial_ = nullptr;
  size_t spent_ = 0;
};

// Thrown on using the result of a refused op, which has been reported already.
struct UsesBlocked {};

// Fails, saying that `wanted` was expected, or why the object is lost.
[[noreturn]] void failKind(const Object& object, std::string_view wanted);
// Of a list, a tuple or a dict.
const Objects& itemsOf(const Object& container);
// Where a dict's or an instance's value for that key is among its items; 0 when there is none.
size_t findEntry(const Objects& items, const Object& key);

}  // namespace tomnn::torch
