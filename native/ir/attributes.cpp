#include "ir/attributes.hpp"

#include <algorithm>
#include <bit>

#include "support/diagnostic.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

void addTo(Hash& hash, int64_t value) { hash.add(static_cast<uint64_t>(value)); }
void addTo(Hash& hash, float value) { hash.add(std::bit_cast<uint32_t>(value)); }
void addTo(Hash& hash, const std::string& value) { hash.add(value); }
void addTo(Hash& hash, const Ints& value) { hash.add(value); }
void addTo(Hash& hash, const Floats& value) { hash.add(std::as_bytes(std::span(value))); }
void addTo(Hash& hash, const ConstantPtr& value) { hash.add(value->dims()).add(value->identity()); }

bool sameValue(const AttributeValue& a, const AttributeValue& b) {
  const auto* left = std::get_if<ConstantPtr>(&a);
  const auto* right = std::get_if<ConstantPtr>(&b);
  if (left == nullptr || right == nullptr) return a == b;
  return (*left)->dims() == (*right)->dims() && (*left)->identity() == (*right)->identity();
}

}  // namespace

const AttributeValue* Attributes::find(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Attribute::name);
  return found == entries_.end() ? nullptr : &found->value;
}

bool Attributes::has(const AttributeDef& key) const {
  const AttributeValue* given = find(key.name);
  return given != nullptr && given->index() == key.kind;
}

void Attributes::refuse(std::string_view name) {
  fail(Code::Internal, cat("the attribute '", name, "' is absent or of another kind"));
}

template <class T>
const T& Attributes::field(std::string_view name) const {
  const T* value = std::get_if<T>(find(name));
  if (value == nullptr) refuse(name);
  return *value;
}

int64_t Attributes::integer(std::string_view name) const { return field<int64_t>(name); }
float Attributes::real(std::string_view name) const {
  const auto* whole = std::get_if<int64_t>(find(name));
  return whole != nullptr ? static_cast<float>(*whole) : field<float>(name);
}
const std::string& Attributes::text(std::string_view name) const { return field<std::string>(name); }
const Ints& Attributes::ints(std::string_view name) const { return field<Ints>(name); }
const ConstantPtr& Attributes::constant(std::string_view name) const { return field<ConstantPtr>(name); }

void Attributes::set(Attribute attribute) {
  const auto found = std::ranges::find(entries_, attribute.name, &Attribute::name);
  if (found == entries_.end()) {
    entries_.push_back(std::move(attribute));
  } else {
    found->value = std::move(attribute.value);
  }
}

void Attributes::remove(std::string_view name) {
  std::erase_if(entries_, [&](const Attribute& entry) { return entry.name == name; });
}

uint64_t Attributes::hash() const {
  uint64_t sum = 0;
  for (const Attribute& entry : entries_) {
    Hash hash(entry.name);
    std::visit([&](const auto& value) { addTo(hash, value); }, entry.value);
    sum += hash.value();
  }
  return sum;
}

bool Attributes::operator==(const Attributes& other) const {
  return entries_.size() == other.entries_.size() && std::ranges::all_of(entries_, [&](const Attribute& entry) {
           const AttributeValue* theirs = other.find(entry.name);
           return theirs != nullptr && sameValue(entry.value, *theirs);
         });
}

}  // namespace tomnn
