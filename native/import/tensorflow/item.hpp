// What a TensorFlow tensor is while it is imported.
#pragma once

#include <optional>

#include "import/tensorflow/tensor_array.hpp"

namespace tomnn::tensorflow {

// A tensor, an array, or a fault in place of either. A variable is its value.
struct Item {
  Item() = default;
  Item(Value* value) : tensor(value) {}
  Item(TensorArray list) : array(std::move(list)) {}

  static Item complex(Value* pairs) {
    Item item(pairs);
    item.isComplex = true;
    return item;
  }

  Value* tensor = nullptr;
  // The tensor has one more axis, for the real and the imaginary part.
  bool isComplex = false;
  std::optional<TensorArray> array;
  // An entry of Faults, or 0.
  uint32_t fault = 0;
  // Where a fault is in the graph.
  Value* standIn = nullptr;
};

using Items = std::vector<Item>;

// Why tensors could not be computed. A fault flows on in place of its tensor, and blocks the conversion only if it
// reaches an output: functions return much that nobody reads.
class Faults {
 public:
  // An item whose fault has these diagnostics, and those of the causes. It has none if there are none.
  Item add(std::vector<Diagnostic> diagnostics, const Items& causes);
  // In the order in which they arose, without repeats. Those of the first `since` faults are left out.
  std::vector<Diagnostic> behind(const Items& items, size_t since = 0) const;
  size_t count() const { return faults_.size(); }

 private:
  struct Fault {
    std::vector<Diagnostic> diagnostics;
    std::vector<uint32_t> causes;
  };

  std::vector<Fault> faults_{1};
};

}  // namespace tomnn::tensorflow
