// One TensorFlow node, as the function that imports it sees it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "import/tensorflow/item.hpp"
#include "import/tensorflow/model.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/inference.hpp"

namespace tomnn::tensorflow {

class Evaluator;
struct Scope;

class TfNode {
 public:
  // The node's inputs must be computed.
  TfNode(Evaluator& evaluator, const Scope& scope, uint32_t node);

  const NodeDef& def() const { return def_; }
  std::string_view op() const { return def_.op; }
  Evaluator& evaluator() const { return evaluator_; }
  Items call(std::string_view function, const Items& arguments) const;
  // The node that gives an input, behind any Identity, if it is one of these ops.
  std::optional<TfNode> producer(size_t index, std::initializer_list<std::string_view> ops) const;

  size_t inputCount() const { return items_.size(); }
  const Items& items() const { return items_; }
  void setItems(Items items) { items_ = std::move(items); }
  // All that follow fail when the input is absent or of another kind.
  const Item& item(size_t index) const;
  Value* input(size_t index) const;
  // For an input that the op wants of one rank, which it then is known to have.
  Value* input(size_t index, int64_t rank) const;
  Values inputs(size_t from, size_t to) const;
  // The two parts along a last axis, of a complex input.
  Value* pairs(size_t index) const;
  const TensorArray& array(size_t index) const;

  // These fail with Code::NeedsConstant when the input is computed at run time.
  Ints intsInput(size_t index) const;
  int64_t intInput(size_t index) const;
  float floatInput(size_t index) const;

  // Asking for an attribute marks it as read. Without a fallback, an absent one fails with Code::InvalidGraph.
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = {});
  bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback ? 1 : 0) != 0; }
  float real(std::string_view name, std::optional<float> fallback = {});
  std::string text(std::string_view name, std::optional<std::string_view> fallback = {});
  Element element(std::string_view name, std::optional<int64_t> fallback = {});
  // Empty when absent.
  Ints ints(std::string_view name);
  Floats floats(std::string_view name);
  std::vector<std::string> texts(std::string_view name);
  ShapeProto shape(std::string_view name);
  const TensorProto& tensor(std::string_view name);
  // Marks as read attributes that cannot change the result.
  void ignore(std::initializer_list<std::string_view> names);
  // Both fail with Code::UnsupportedAttribute.
  [[noreturn]] void refuse(std::string_view name, std::string_view reason = {}) const;
  void refuseUnread() const;

 private:
  const AttrValue* read(std::string_view name);
  [[noreturn]] static void failAttribute(std::string_view name);

  Evaluator& evaluator_;
  const Scope& scope_;
  uint32_t node_;
  const NodeDef& def_;
  Items items_;
  std::vector<bool> isRead_;
};

}  // namespace tomnn::tensorflow
