#include "api/view/graph_json.hpp"

#include "support/text.hpp"

namespace tomnn::view {
namespace {

constexpr int64_t kShownElements = 8;
constexpr size_t kShownListItems = 32;

template <class Numbers>
std::string listText(const Numbers& numbers) {
  std::string text;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (i == kShownListItems) return text + ", ...";
    text += cat(i == 0 ? "" : ", ", numbers[i]);
  }
  return text;
}

std::string attributeText(const AttributeValue& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return cat(*integer);
  if (const auto* real = std::get_if<float>(&value)) return cat(*real);
  if (const auto* integers = std::get_if<Ints>(&value)) return cat("[", listText(*integers), "]");
  if (const auto* reals = std::get_if<Floats>(&value)) return cat("[", listText(*reals), "]");
  return std::get<std::string>(value);
}

}  // namespace

GraphJson::GraphJson(const ImportedModel& model)
    : graph_(*model.graph), hasTypes_(model.net == nullptr), places_(graph_.valueIdLimit()) {}

json::Object GraphJson::object() {
  json::Object object;
  object.add("main", body(graph_.main()));
  object.add("tensors", json::array(tensors_));
  return object;
}

std::string GraphJson::body(const Region& region) {
  json::Object object;
  object.add("inputs", tensors(region.arguments())).add("nodes", json::array(nodesOf(region)));
  const bool hasPorts = region.owner() == nullptr && region.results().size() == graph_.outputs.size();
  std::vector<std::string> outputs;
  for (Value* result : region.results()) {
    json::Object output;
    if (hasPorts) output.addText("name", graph_.outputs[outputs.size()].name);
    outputs.push_back(output.add("tensors", tensors(shownFor(result))).text());
  }
  return object.add("outputs", json::array(outputs)).text();
}

std::string GraphJson::tensors(const Values& values) {
  std::vector<std::string> indexes;
  for (const Value* value : values) {
    uint32_t& place = places_[value->id()];
    if (place == 0) {
      json::Object object = typeObject(value->name, value->type);
      if (value->layout != Layout::NCHW) object.addText("layout", nameOf(value->layout));
      tensors_.push_back(object.text());
      place = static_cast<uint32_t>(tensors_.size());
    }
    indexes.push_back(cat(place - 1));
  }
  return json::array(indexes);
}

json::Object GraphJson::typeObject(const std::string& name, const Type& type) const {
  json::Object object;
  object.addIfAny("name", name);
  if (hasTypes_) object.addText("type", nameOf(type.element));
  if (type.hasRank()) object.add("shape", json::array(type.dims(), [&](const Dim& dim) { return extent(dim); }));
  return object;
}

// An open dimension that is an input's has that one's name.
std::string GraphJson::extent(const Dim& dim) const {
  if (dim.isStatic()) return cat(dim.value());
  const Values& inputs = graph_.main().arguments();
  for (size_t i = 0; i < inputs.size() && i < graph_.inputs.size(); ++i) {
    const std::vector<std::string>& names = graph_.inputs[i].dimNames;
    const std::optional<Dims>& shape = inputs[i]->type.shape;
    for (size_t axis = 0; shape && axis < shape->size() && axis < names.size(); ++axis) {
      if ((*shape)[axis] == dim && !names[axis].empty()) return json::quoted(names[axis]);
    }
  }
  return json::quoted("?");
}

std::string GraphJson::weight(const std::string& name, const Constant& constant) const {
  json::Object object = typeObject(name, {constant.element(), toDims(constant.dims())});
  if (const Encoding* encoding = constant.encoding()) object.add("bits", cat(encoding->bits));
  // A recipe for a few elements may still read a great many.
  if (constant.count() <= kShownElements && constant.cost() == 0)
    object.addText("values", isFloat(constant.element()) ? listText(toFloats(constant)) : listText(toInts(constant)));
  return object.text();
}

void GraphJson::addAttributes(json::Object& object, std::span<const Attribute> all) {
  if (all.empty()) return;
  json::Object attributes;
  for (const Attribute& attribute : all) {
    if (!std::holds_alternative<ConstantPtr>(attribute.value))
      attributes.addText(attribute.name, attributeText(attribute.value));
  }
  object.add("attributes", attributes.text());
}

void GraphJson::addList(json::Object& object, std::string_view name, const std::vector<std::string>& items) {
  if (!items.empty()) object.add(name, json::array(items));
}

}  // namespace tomnn::view
