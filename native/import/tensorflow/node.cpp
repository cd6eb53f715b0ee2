#include "import/tensorflow/node.hpp"

#include <algorithm>
#include <array>

#include "import/tensorflow/evaluator.hpp"
#include "import/tensorflow/tensors.hpp"

namespace tomnn::tensorflow {
namespace {

// On any op, these only count its inputs, or steer checks, gradients and devices.
constexpr auto kHarmless = std::to_array<std::string_view>(
    {"N", "bad_indices_policy", "grad_a", "grad_b", "grad_x", "grad_y", "incompatible_shape_error", "output_shapes",
     "parallel_iterations", "use_cudnn_on_gpu", "validate_indices"});

[[noreturn]] void failNotConstant(size_t index) {
  fail(Code::NeedsConstant, cat("input ", index, " must be a constant, but is computed at run time"),
       "If it comes from an input's shape, fix that with --inputShape.");
}

}  // namespace

TfNode::TfNode(Evaluator& evaluator, const Scope& scope, uint32_t node)
    : evaluator_(evaluator),
      scope_(scope),
      node_(node),
      def_(*scope.body[node].def),
      items_(evaluator.itemsOf(scope, scope.body[node].inputs)),
      isRead_(def_.attributes.size()) {}

Items TfNode::call(std::string_view function, const Items& arguments) const {
  // A SavedModel wraps all in calls whose names say nothing.
  const bool isWrapper = def_.name.starts_with("StatefulPartitionedCall") || def_.name.starts_with("PartitionedCall");
  return evaluator_.call(function, arguments, isWrapper ? scope_.prefix : cat(scope_.prefix, def_.name, "/"));
}

std::optional<TfNode> TfNode::producer(size_t index, std::initializer_list<std::string_view> ops) const {
  if (index >= items_.size() || evaluator_.cuts.contains(items_[index].tensor)) return std::nullopt;
  const uint32_t node = scope_.body.behindIdentities(scope_.body[node_].inputs[index]).node;
  if (std::ranges::count(ops, scope_.body[node].def->op) == 0) return std::nullopt;
  return TfNode(evaluator_, scope_, node);
}

const Item& TfNode::item(size_t index) const {
  require(index < items_.size(), "input ", index, " is missing");
  return items_[index];
}

Value* TfNode::input(size_t index) const {
  const Item& given = item(index);
  if (given.isComplex) fail(Code::UnsupportedType, "the op is not supported on complex numbers");
  if (given.tensor == nullptr) fail(Code::UnsupportedType, cat("input ", index, " is a list, and not a tensor"));
  return given.tensor;
}

Value* TfNode::input(size_t index, int64_t rank) const {
  Value* value = input(index);
  if (!value->type.hasRank()) value->type.shape = unknownDims(rank);
  require(value->type.rank() == rank, "input ", index, " must have ", rank, " dimensions, but is ",
          describe(value->type));
  return value;
}

Values TfNode::inputs(size_t from, size_t to) const {
  require(from < to, "an input is missing");
  Values values;
  for (size_t index = from; index < to; ++index) values.push_back(input(index));
  return values;
}

Value* TfNode::pairs(size_t index) const {
  require(item(index).isComplex, "input ", index, " must be complex");
  return item(index).tensor;
}

const TensorArray& TfNode::array(size_t index) const {
  const Item& given = item(index);
  if (!given.array) fail(Code::UnsupportedType, cat("input ", index, " is not a list that the model itself made"));
  return *given.array;
}

Ints TfNode::intsInput(size_t index) const {
  const std::optional<Ints> known = compose::knownInts(input(index));
  if (!known) failNotConstant(index);
  return *known;
}

int64_t TfNode::intInput(size_t index) const {
  const Ints values = intsInput(index);
  require(values.size() == 1, "input ", index, " must be one number");
  return values[0];
}

float TfNode::floatInput(size_t index) const {
  const ConstantPtr known = input(index)->constant();
  if (!known) failNotConstant(index);
  require(known->count() == 1, "input ", index, " must be one number");
  return toFloats(*known)[0];
}

const AttrValue* TfNode::read(std::string_view name) {
  const AttrValue* found = def_.find(name);
  if (found != nullptr) isRead_[static_cast<size_t>(found - def_.attributes.data())] = true;
  return found;
}

void TfNode::failAttribute(std::string_view name) {
  fail(Code::InvalidGraph, cat("the attribute '", name, "' is missing, or of the wrong kind"));
}

int64_t TfNode::integer(std::string_view name, std::optional<int64_t> fallback) {
  const AttrValue* found = read(name);
  if (found != nullptr ? found->integers.size() != 1 : !fallback) failAttribute(name);
  return found != nullptr ? found->integers[0] : *fallback;
}

float TfNode::real(std::string_view name, std::optional<float> fallback) {
  const AttrValue* found = read(name);
  if (found != nullptr ? found->reals.size() != 1 : !fallback) failAttribute(name);
  return found != nullptr ? found->reals[0] : *fallback;
}

std::string TfNode::text(std::string_view name, std::optional<std::string_view> fallback) {
  const AttrValue* found = read(name);
  if (found != nullptr ? found->texts.size() != 1 : !fallback) failAttribute(name);
  return found != nullptr ? found->texts[0] : std::string(*fallback);
}

Element TfNode::element(std::string_view name, std::optional<int64_t> fallback) {
  return elementOf(integer(name, fallback));
}

Ints TfNode::ints(std::string_view name) {
  const AttrValue* found = read(name);
  return found != nullptr ? found->integers : Ints{};
}

Floats TfNode::floats(std::string_view name) {
  const AttrValue* found = read(name);
  return found != nullptr ? found->reals : Floats{};
}

std::vector<std::string> TfNode::texts(std::string_view name) {
  const AttrValue* found = read(name);
  return found != nullptr ? found->texts : std::vector<std::string>{};
}

ShapeProto TfNode::shape(std::string_view name) {
  const AttrValue* found = read(name);
  return found != nullptr ? found->shape : std::nullopt;
}

const TensorProto& TfNode::tensor(std::string_view name) {
  const AttrValue* found = read(name);
  if (found == nullptr || !found->tensor) failAttribute(name);
  return *found->tensor;
}

void TfNode::ignore(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) read(name);
}

void TfNode::refuse(std::string_view name, std::string_view reason) const {
  std::string value;
  if (const AttrValue* found = def_.find(name)) {
    value = found->integers.size() == 1 ? cat(found->integers[0])
            : !found->integers.empty()  ? cat(found->integers)
            : !found->reals.empty()     ? cat(found->reals[0])
                                        : join(found->texts, ", ");
  }
  fail(Code::UnsupportedAttribute, cat("the attribute ", name, value.empty() ? "" : " = ", value, " is not supported",
                                       reason.empty() ? "" : ": ", reason));
}

void TfNode::refuseUnread() const {
  for (size_t i = 0; i < isRead_.size(); ++i) {
    const AttrValue& attribute = def_.attributes[i];
    // The inputs themselves say what their types are. An empty list may be one of types.
    const bool isType = attribute.kind == AttrValue::Kind::Type || attribute.name.starts_with('T');
    if (!isRead_[i] && !isType && std::ranges::count(kHarmless, attribute.name) == 0) refuse(attribute.name);
  }
}

}  // namespace tomnn::tensorflow
