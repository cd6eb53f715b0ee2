#include "mnn/file/write/json_form.hpp"

#include <algorithm>
#include <cmath>

#include "support/decimal.hpp"
#include "support/diagnostic.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

constexpr int64_t kNumbersPerTile = 1 << 16;
constexpr int64_t kLongestOnOneLine = 64;
// Ops may share a vector, so a small file can stand for any amount of text.
constexpr uint64_t kNumbersOfAnyModel = uint64_t{1} << 24;
constexpr uint64_t kNumbersPerSourceByte = 32;

uint64_t numbersIn(const Record& record) {
  uint64_t count = 0;
  for (const Record::Entry& entry : record.entries) {
    if (const auto* numbers = std::get_if<ConstantPtr>(&entry.value)) count += (*numbers)->count();
    if (const auto* children = std::get_if<Records>(&entry.value)) {
      for (const Record& child : *children) count += numbersIn(child);
    }
  }
  return count;
}

// JSON has no word for infinity, but any reader takes a number beyond a float's range for it.
void appendReal(std::string& out, float value) {
  if (std::isfinite(value)) return appendDecimal(out, value);
  out += std::isnan(value) ? "\"nan\"" : value > 0 ? "1e39" : "-1e39";
}

void appendText(std::string& out, std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  out += '"';
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < ' ') {
      out.append("\\u00").append(1, kDigits[code / 16]).append(1, kDigits[code % 16]);
      continue;
    }
    if (letter == '"' || letter == '\\') out += '\\';
    out += letter;
  }
  out += '"';
}

void appendInteger(std::string& out, const reflection::Field& field, int64_t number) {
  const std::string_view member = net_schema::memberName(field, number);
  if (!member.empty()) return appendText(out, member);
  if (net_schema::itemTypeOf(field) == reflection::Bool) {
    out += number != 0 ? "true" : "false";
  } else {
    out += std::to_string(number);
  }
}

void appendNumbers(std::string& out, const reflection::Field& field, const Constant& numbers, Tile tile) {
  if (tile.count == 0) return;
  Tensor part(numbers.element(), {tile.count});
  numbers.read(tile.first, tile.count, part.data());
  const Ints integers = isFloat(part.element()) ? Ints() : toInts(part);
  for (int64_t i = 0; i < tile.count; ++i) {
    if (tile.first + i > 0) out += ", ";
    if (integers.empty()) {
      appendReal(out, part.elements<float>()[i]);
    } else {
      appendInteger(out, field, integers[i]);
    }
  }
}

// Some text, and the numbers of a long vector after it.
class Passage final : public Payload {
 public:
  Passage(std::string text, const reflection::Field* field, ConstantPtr numbers)
      : Payload({text.size() + measure(field, numbers), Hash(text).value(), numbers ? numbers->count() : 0,
                 kNumbersPerTile}),
        text_(std::move(text)),
        field_(field),
        numbers_(std::move(numbers)) {}

  std::span<const std::byte> make(Tile tile, TileBuffers& buffers) override {
    std::string text = tile.first == 0 ? text_ : "";
    if (numbers_) appendNumbers(text, *field_, *numbers_, tile);
    const auto out = buffers.output.take<char>(std::ssize(text));
    std::ranges::copy(text, out.begin());
    return std::as_bytes(out);
  }
  void collectReads(Tile tile, std::vector<FileRange>& ranges) const override {
    if (numbers_) numbers_->collectReads(tile.first, tile.count, ranges);
  }

 private:
  static uint64_t measure(const reflection::Field* field, const ConstantPtr& numbers) {
    uint64_t size = 0;
    std::string text;
    for (int64_t first = 0; numbers && first < numbers->count(); first += kNumbersPerTile) {
      text.clear();
      appendNumbers(text, *field, *numbers, {first, std::min(kNumbersPerTile, numbers->count() - first)});
      size += text.size();
    }
    return size;
  }

  std::string text_;
  const reflection::Field* field_;
  ConstantPtr numbers_;
};

class JsonPrinter {
 public:
  std::vector<PayloadPtr> print(const Record& root) {
    printTable(root, 0);
    text_ += '\n';
    endPassage(nullptr, nullptr);
    return std::move(passages_);
  }

 private:
  void endPassage(const reflection::Field* field, ConstantPtr numbers) {
    passages_.push_back(std::make_shared<Passage>(std::exchange(text_, {}), field, std::move(numbers)));
  }

  void startLine(size_t depth) { text_.append("\n").append(2 * depth, ' '); }

  void printTable(const Record& record, size_t depth) {
    std::vector<const reflection::Field*> fields(record.table().fields()->size());
    for (const reflection::Field* field : *record.table().fields()) fields[field->id()] = field;
    text_ += '{';
    bool isFirst = true;
    for (const reflection::Field* field : fields) {
      const reflection::BaseType type = field->type()->base_type();
      const RecordValue usual = type == reflection::Float ? RecordValue(static_cast<float>(field->default_real()))
                                                          : RecordValue(field->default_integer());
      const RecordValue* value = record.find(*field);
      if (value == nullptr && type > reflection::Double) continue;
      if (!std::exchange(isFirst, false)) text_ += ',';
      startLine(depth + 1);
      appendText(text_, field->name()->string_view());
      text_ += ": ";
      printValue(*field, value != nullptr ? *value : usual, depth + 1);
    }
    if (!isFirst) startLine(depth);
    text_ += '}';
  }

  void printValue(const reflection::Field& field, const RecordValue& value, size_t depth) {
    if (const auto* integer = std::get_if<int64_t>(&value)) return appendInteger(text_, field, *integer);
    if (const auto* real = std::get_if<float>(&value)) return appendReal(text_, *real);
    if (const auto* text = std::get_if<std::string>(&value)) return appendText(text_, *text);
    if (field.type()->base_type() != reflection::Vector) return printTable(std::get<Records>(value).front(), depth);
    text_ += '[';
    if (const auto* numbers = std::get_if<ConstantPtr>(&value)) {
      printNumbers(field, *numbers);
    } else if (const auto* texts = std::get_if<Texts>(&value)) {
      printLines(*texts, depth, [&](const std::string& text) { appendText(text_, text); });
    } else {
      printLines(std::get<Records>(value), depth, [&](const Record& record) { printTable(record, depth + 1); });
    }
    text_ += ']';
  }

  void printNumbers(const reflection::Field& field, const ConstantPtr& numbers) {
    if (numbers->count() > kLongestOnOneLine) return endPassage(&field, numbers);
    appendNumbers(text_, field, *numbers, {0, numbers->count()});
  }

  template <class Item, class Print>
  void printLines(const std::vector<Item>& items, size_t depth, Print printItem) {
    for (const Item& item : items) {
      if (&item != items.data()) text_ += ',';
      startLine(depth + 1);
      printItem(item);
    }
    if (!items.empty()) startLine(depth);
  }

  std::vector<PayloadPtr> passages_;
  std::string text_;
};

}  // namespace

std::vector<PayloadPtr> jsonFormOf(const Record& root, uint64_t sourceBytes) {
  if (const uint64_t most = kNumbersOfAnyModel + kNumbersPerSourceByte * sourceBytes; numbersIn(root) > most) {
    fail(Code::LimitExceeded,
         cat("the JSON form would have more than ", most, " numbers, since ops share their weights and it cannot"));
  }
  return JsonPrinter().print(root);
}

}  // namespace tomnn
