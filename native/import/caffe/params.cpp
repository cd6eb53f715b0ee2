#include "import/caffe/params.hpp"

#include "ops/inference.hpp"

namespace tomnn::caffe {
namespace {

int64_t smallInteger(const TextField& field) {
  const int64_t value = field.integer();
  if (value != static_cast<int32_t>(value)) field.refuse("does not fit in 32 bits");
  return value;
}

}  // namespace

std::vector<const TextField*> Params::all(std::string_view name) const {
  std::vector<const TextField*> found;
  if (message_ == nullptr) return found;
  for (const TextField& field : message_->message()) {
    if (field.name != name) continue;
    found.push_back(&field);
    read_->insert(&field);
  }
  return found;
}

const TextField* Params::one(std::string_view name) const {
  const std::vector<const TextField*> found = all(name);
  for (const TextField* field : found) {
    const bool agrees = field->kind != TextField::Kind::Message && field->value == found[0]->value;
    if (field != found[0] && !agrees) field->refuse("is given twice");
  }
  return found.empty() ? nullptr : found[0];
}

const TextField* Params::given(std::string_view name, bool isRequired) const {
  const TextField* field = one(name);
  require(field != nullptr || !isRequired, "'", name, "' is missing");
  return field;
}

int64_t Params::integer(std::string_view name, std::optional<int64_t> fallback) const {
  const TextField* field = given(name, !fallback);
  return field != nullptr ? smallInteger(*field) : fallback.value_or(0);
}

int64_t Params::positive(std::string_view name, std::optional<int64_t> fallback) const {
  const int64_t value = integer(name, fallback);
  require(value > 0, "'", name, "' must be positive, not ", value);
  return value;
}

float Params::real(std::string_view name, std::optional<float> fallback) const {
  const TextField* field = given(name, !fallback);
  return field != nullptr ? static_cast<float>(field->real()) : fallback.value_or(0);
}

bool Params::flag(std::string_view name, bool fallback) const {
  const TextField* field = one(name);
  return field != nullptr ? field->flag() : fallback;
}

std::string_view Params::text(std::string_view name, std::string_view fallback) const {
  const TextField* field = one(name);
  return field != nullptr ? field->text() : fallback;
}

std::string_view Params::choice(std::string_view name, std::initializer_list<std::string_view> names, int first) const {
  const TextField* field = one(name);
  if (field == nullptr) return *names.begin();
  for (const std::string_view candidate : names) {
    if (field->word() == candidate || field->word() == cat(first++)) return candidate;
  }
  refuseSetting(cat("line ", field->line, ": '", name, ": ", field->value, "'"));
}

Ints Params::integers(std::string_view name) const {
  Ints values;
  for (const TextField* field : all(name)) values.push_back(smallInteger(*field));
  return values;
}

Floats Params::reals(std::string_view name) const {
  Floats values;
  for (const TextField* field : all(name)) values.push_back(static_cast<float>(field->real()));
  return values;
}

std::vector<std::string_view> Params::texts(std::string_view name) const {
  std::vector<std::string_view> values;
  for (const TextField* field : all(name)) values.emplace_back(field->text());
  return values;
}

std::vector<Params> Params::children(std::string_view name) const {
  std::vector<Params> messages;
  for (const TextField* field : all(name)) messages.emplace_back(field, *read_);
  return messages;
}

void Params::ignore(std::initializer_list<std::string_view> names) const {
  std::vector<const TextField*> pending;
  for (const std::string_view name : names) {
    for (const TextField* field : all(name)) pending.push_back(field);
  }
  while (!pending.empty()) {
    const TextField* field = pending.back();
    pending.pop_back();
    read_->insert(field);
    for (const TextField& inner : field->fields) pending.push_back(&inner);
  }
}

// The parser bounds the nesting. An engine only picks an implementation, and a filler the weights before training.
void Params::collectUnread(const TextField& message, std::vector<const TextField*>& unread) const {
  for (const TextField& field : message.fields) {
    if (field.name == "engine" || field.name.ends_with("filler")) continue;
    if (read_->contains(&field)) {
      collectUnread(field, unread);
    } else if (field.kind != TextField::Kind::Message || !field.fields.empty()) {
      unread.push_back(&field);
    }
  }
}

void Params::requireAllRead() const {
  std::vector<const TextField*> unread;
  if (message_ != nullptr) collectUnread(*message_, unread);
  std::vector<Diagnostic> found;
  for (const TextField* field : unread) {
    found.push_back({Code::UnsupportedAttribute,
                     cat("line ", field->line, ": the parameter '", field->name, "' is not supported here")});
  }
  if (!found.empty()) throw Failure(std::move(found));
}

void refuseSetting(std::string_view what) { fail(Code::UnsupportedAttribute, cat(what, " is not supported")); }

}  // namespace tomnn::caffe
