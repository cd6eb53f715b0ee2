#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "mnn/file/read/readers.hpp"
#include "support/decimal.hpp"
#include "support/text.hpp"
#include "vfs/json_scanner.hpp"

namespace tomnn::mnn_file {
namespace {

template <class Item>
std::string suggestAmong(std::string_view name, const flatbuffers::Vector<flatbuffers::Offset<Item>>& items) {
  Texts names;
  for (const Item* item : items) names.push_back(item->name()->str());
  return suggestNearest(name, names);
}

class JsonReader {
 public:
  explicit JsonReader(const File& file) : scanner_(file) {}

  Record readRoot() {
    Record root = readTable(net_schema::net(), 1);
    scanner_.expectEnd();
    return root;
  }

 private:
  Record readTable(const reflection::Object& table, int depth) {
    scanner_.expect('{');
    if (depth > net_schema::kDeepestTable || ++tables_ > net_schema::kMostTables)
      scanner_.refuse("there are more or deeper tables than the runtime loads");
    Record record(table);
    // An op's parameters may come before their type.
    std::optional<uint64_t> postponed;
    for (bool isFirst = true; scanner_.more('}', isFirst);) {
      const reflection::Field& field = readKey(record);
      if (takeNull()) continue;
      if (field.type()->base_type() != reflection::Union) {
        record.entries.push_back({&field, readValue(field, depth)});
      } else if (record.has("main_type")) {
        readParameters(record, depth);
      } else {
        postponed = scanner_.position();
        scanner_.skipValue();
      }
    }
    if (postponed) {
      const uint64_t end = scanner_.position();
      scanner_.moveTo(*postponed);
      readParameters(record, depth);
      scanner_.moveTo(end);
    }
    // So that the order of the keys has no bearing on the file.
    std::ranges::sort(record.entries, {}, [](const Record::Entry& entry) { return entry.field->id(); });
    return record;
  }

  const reflection::Field& readKey(const Record& record) {
    const std::string key = scanner_.word();
    const reflection::Field* field = record.table().fields()->LookupByKey(key.c_str());
    if (field == nullptr)
      scanner_.refuse(cat(record.type(), " has no field '", key, "'"), suggestAmong(key, *record.table().fields()));
    if (record.find(*field) != nullptr) scanner_.refuse(cat("'", key, "' is given twice"));
    scanner_.expect(':');
    return *field;
  }

  bool takeNull() {
    if (scanner_.peek() != 'n') return false;
    const uint64_t start = scanner_.position();
    if (scanner_.word() == "null") return true;
    scanner_.moveTo(start);
    return false;
  }

  void readParameters(Record& op, int depth) {
    const reflection::Field& field = *op.table().fields()->LookupByKey("main");
    if (const reflection::Object* table = net_schema::unionMember(field, op.integer("main_type")))
      return op.set("main", nested(*table, depth));
    if (!scanner_.take('{') || !scanner_.take('}')) scanner_.refuse("'main' needs a 'main_type' that names its table");
  }

  Records nested(const reflection::Object& table, int depth) {
    Records one;
    one.push_back(readTable(table, depth + 1));
    return one;
  }

  RecordValue readValue(const reflection::Field& field, int depth) {
    switch (field.type()->base_type()) {
      case reflection::String: return scanner_.text();
      case reflection::Obj: return nested(net_schema::tableOf(field), depth);
      case reflection::Vector: return readVector(field, depth);
      case reflection::Float: return readReal();
      default: return readInteger(field);
    }
  }

  float readReal() {
    const std::string& word = scanner_.word();
    const std::optional<float> value = parseDecimal(word);
    if (!value) scanner_.refuse(cat("'", word, "' is not a number"));
    return *value;
  }

  int64_t readInteger(const reflection::Field& field) {
    std::string_view word = scanner_.word();
    if (word == "true" || word == "false") return word == "true" ? 1 : 0;
    if (word.ends_with(".0")) word.remove_suffix(2);
    int64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error == std::errc() && end == word.data() + word.size() && net_schema::canHold(field, number)) return number;
    const reflection::Enum* enumeration = net_schema::enumerationOf(field);
    if (enumeration != nullptr) {
      for (const reflection::EnumVal* member : *enumeration->values()) {
        if (member->name()->string_view() == word) return member->value();
      }
    }
    scanner_.refuse(cat("'", field.name()->string_view(), "' cannot be '", word, "'"),
                    enumeration != nullptr ? suggestAmong(word, *enumeration->values()) : "");
  }

  RecordValue readVector(const reflection::Field& field, int depth) {
    scanner_.expect('[');
    const reflection::BaseType type = field.type()->element();
    if (type != reflection::String && type != reflection::Obj) return readNumbers(field);
    Texts texts;
    Records records;
    for (bool isFirst = true; scanner_.more(']', isFirst);) {
      if (type == reflection::String) {
        texts.push_back(scanner_.text());
      } else {
        records.push_back(readTable(net_schema::tableOf(field), depth + 1));
      }
    }
    return type == reflection::String ? RecordValue(std::move(texts)) : RecordValue(std::move(records));
  }

  ConstantPtr readNumbers(const reflection::Field& field) {
    const Element element = net_schema::elementOf(field);
    const size_t width = sizeOf(element);
    std::string bytes;
    for (bool isFirst = true; scanner_.more(']', isFirst);) {
      const int64_t bits = isFloat(element) ? std::bit_cast<uint32_t>(readReal()) : readInteger(field);
      bytes.append(reinterpret_cast<const char*>(&bits), width);
    }
    const auto tensor = std::make_shared<Tensor>(element, Ints{static_cast<int64_t>(bytes.size() / width)});
    std::ranges::copy(bytes, tensor->elements<char>().begin());
    return tensor;
  }

  JsonScanner scanner_;
  int64_t tables_ = 0;
};

}  // namespace

Record readJson(const File& file) { return JsonReader(file).readRoot(); }

}  // namespace tomnn::mnn_file
