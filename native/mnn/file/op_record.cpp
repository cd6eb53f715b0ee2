#include "mnn/file/op_record.hpp"

#include "mnn/ops/ops.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

using reflection::Field;

void requireKind(bool fits, const Field& field) {
  if (!fits)
    fail(Code::Internal, cat("the field '", field.name()->string_view(), "' was given a value of another kind"));
}

void requireRange(const Field& field, int64_t number) {
  if (!net_schema::canHold(field, number))
    fail(Code::ValueOutOfRange, cat("MNN's '", field.name()->string_view(), "' cannot hold ", number));
}

RecordValue valueFor(const Field& field, float number) {
  requireKind(field.type()->base_type() == reflection::Float, field);
  return number;
}

RecordValue valueFor(const Field& field, int64_t number) {
  if (field.type()->base_type() >= reflection::Float) return valueFor(field, static_cast<float>(number));
  requireRange(field, number);
  return number;
}

// A string, or the name of an enum's member.
RecordValue valueFor(const Field& field, const std::string& text) {
  if (field.type()->base_type() == reflection::String) return text;
  requireKind(field.type()->base_type() < reflection::Float && net_schema::enumerationOf(field) != nullptr, field);
  return net_schema::memberNamed(*net_schema::enumerationOf(field), text);
}

RecordValue valueFor(const Field& field, const ConstantPtr& numbers) {
  const Element stored = net_schema::elementOf(field);
  const Element given = numbers->element();
  requireKind(field.type()->base_type() == reflection::Vector && isFloat(stored) == isFloat(given), field);
  if (stored == Element::I32 && given != stored) return recipe::saturatedToInt32(numbers);
  requireKind(sizeOf(stored) == sizeOf(given), field);
  return numbers;
}

RecordValue valueFor(const Field& field, const Floats& numbers) {
  return valueFor(field, floatConstant({std::ssize(numbers)}, numbers));
}

RecordValue valueFor(const Field& field, const Ints& numbers) {
  requireKind(field.type()->element() != reflection::Float, field);
  for (const int64_t number : numbers) requireRange(field, number);
  return valueFor(field, intConstant(net_schema::elementOf(field), {std::ssize(numbers)}, numbers));
}

bool isEmpty(const RecordValue& value) {
  const auto* numbers = std::get_if<ConstantPtr>(&value);
  const auto* text = std::get_if<std::string>(&value);
  return (numbers != nullptr && (*numbers)->count() == 0) || (text != nullptr && text->empty());
}

void describeConstant(Record& blob, const Value& value) {
  if (value.layout == Layout::NC4HW4) fail(Code::Internal, "a constant is tagged as packed, but its elements are not");
  const ConstantPtr elements = value.constant();
  setField(blob, "dims", elements->dims());
  blob.setMember("dataFormat", nameOf(value.layout));
  blob.setMember("dataType", dataTypeFor(elements->element()));
  setField(blob, dataFieldOf(blob), elements);
}

}  // namespace

void setField(Record& table, std::string_view path, const AttributeValue& attribute, bool keepsEmpty) {
  const std::string name(path.substr(0, path.find('.')));
  const Field& field = table.field(name.c_str());
  if (name == path) {
    RecordValue value = std::visit([&](const auto& given) { return valueFor(field, given); }, attribute);
    if (keepsEmpty || !isEmpty(value)) table.set(name.c_str(), std::move(value));
    return;
  }
  path.remove_prefix(name.size() + 1);
  if (field.type()->base_type() == reflection::Obj)
    return setField(table.nested(name.c_str()), path, attribute, keepsEmpty);
  if (field.type()->element() == reflection::String)
    return table.list<Texts>(name.c_str()).push_back(std::get<std::string>(attribute));
  requireKind(field.type()->element() == reflection::Obj, field);
  Records& items = table.list<Records>(name.c_str());
  if (items.empty() || path.starts_with(cat(items.size(), "."))) items.emplace_back(net_schema::tableOf(field));
  setField(items.back(), path.substr(path.find('.') + 1), attribute, keepsEmpty);
}

Record recordOf(const Node& node) {
  const bool wasRead = node.record != nullptr;
  Record op = wasRead ? *node.record : newOp(node.is(op::Constant) ? mnn_op::Const : *node.op);
  if (!wasRead) op.setMember("defaultDimentionFormat", "NCHW");
  if (node.is(op::Constant)) describeConstant(*op.child("main"), *node.result());
  if (isOneOf(node, {&op::Constant, &mnn_op::Opaque, &mnn_op::If, &mnn_op::While})) return op;

  if (op.has("main")) op.child("main")->entries.clear();
  for (const auto& [name, value] : node.attributes) {
    // These are about the node's place in the graph, and for the storage of its weights.
    if (isAmong(name, {"place", "holdsVocabulary", "hasHalfScales"})) continue;
    Record* table = isAmong(name, {"defaultDimentionFormat", "externalPath"}) ? &op : op.child("main");
    if (table == nullptr) fail(Code::Internal, cat(node.op->name, " has attributes but no table for them"));
    setField(*table, name, value, wasRead);
  }
  return op;
}

bool addFields(const Record& table, Attributes& attributes, const std::string& prefix) {
  for (const auto& [field, value] : table.entries) {
    const std::string path = cat(prefix, field->name()->string_view());
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      const std::string_view member = net_schema::memberName(*field, *integer);
      attributes.set(member.empty() ? Attribute(path, *integer) : Attribute(path, std::string(member)));
    } else if (const auto* real = std::get_if<float>(&value)) {
      attributes.set({path, AttributeValue(*real)});
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      attributes.set({path, *text});
    } else if (const auto* numbers = std::get_if<ConstantPtr>(&value)) {
      attributes.set({path, net_schema::holdsData(*field) ? AttributeValue(*numbers) : toInts(**numbers)});
    } else {
      const Record* inner = field->type()->base_type() == reflection::Obj ? std::get<Records>(value).data() : nullptr;
      if (inner == nullptr || inner->entries.empty() || !addFields(*inner, attributes, path + ".")) return false;
    }
  }
  return true;
}

}  // namespace tomnn
