#include "import/caffe/custom_layer.hpp"

#include <algorithm>
#include <map>

#include "import/common/custom_op.hpp"
#include "support/text.hpp"

namespace tomnn::caffe {
namespace {

using Fields = std::vector<const TextField*>;

bool isNumber(const TextField* field) {
  return field->kind == TextField::Kind::Word && field->value.find_first_of("0123456789+-.") == 0;
}

void addValues(CustomOp& op, const Fields& fields) {
  const TextField& first = *fields[0];
  if (std::ranges::all_of(fields, isNumber)) {
    Floats reals;
    Ints integers;
    for (const TextField* field : fields) {
      reals.push_back(static_cast<float>(field->real()));
      if (field->value.find_first_not_of("0123456789+-") == std::string::npos) integers.push_back(field->integer());
    }
    if (fields.size() == 1) {
      op.number(first.real());
    } else {
      op.integers(integers.size() == reals.size() ? integers : Ints()).reals(reals);
    }
  } else if (fields.size() > 1) {
    for (const TextField* field : fields) op.appendText(field->value);
  } else if (first.kind == TextField::Kind::Word && (first.value == "true" || first.value == "false")) {
    op.flag(first.flag());
  } else {
    op.text(first.value);
  }
}

// Each setting under its path, such as "warp_param.scale". One that is repeated is a list.
void addSettings(CustomOp& op, const TextField& layer) {
  std::vector<std::pair<std::string, const TextField*>> pending;
  for (const TextField& field : layer.fields) {
    if (field.name.ends_with("_param")) pending.emplace_back(field.name, &field);
  }
  std::map<std::string, Fields> settings;
  for (size_t next = 0; next < pending.size(); ++next) {
    const auto [path, field] = pending[next];
    if (field->kind != TextField::Kind::Message) settings[path].push_back(field);
    for (const TextField& inner : field->fields) pending.emplace_back(cat(path, ".", inner.name), &inner);
  }
  for (const auto& [path, fields] : settings) addValues(op.attribute(path), fields);
}

}  // namespace

Values keepCustomLayer(const NetLayer& layer, const Values& bottoms, const Constants& blobs, Builder& build) {
  CustomOp op("Caffe", layer.type);
  addSettings(op, *layer.message);
  for (size_t i = 0; i < blobs.size(); ++i) {
    if (blobs[i]) op.attribute(cat("blob", i)).tensor(blobs[i]);
  }
  const int64_t rank = !bottoms.empty() && bottoms[0]->type.hasRank() ? bottoms[0]->type.rank() : 4;
  std::vector<std::optional<Type>> types(layer.tops.size());
  for (std::optional<Type>& type : types) type = {Element::F32, unknownDims(rank)};
  return op.build(build, bottoms, types);
}

}  // namespace tomnn::caffe
