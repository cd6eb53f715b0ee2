#include "eval/inputs/test_folder.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "eval/inputs/numpy_files.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/evaluation.hpp"
#include "support/checked.hpp"
#include "support/decimal.hpp"
#include "support/text.hpp"
#include "vfs/json_scanner.hpp"

namespace tomnn::check {
namespace {

using mnn_file::JsonScanner;

struct InputEntry {
  std::string name;
  std::optional<Ints> shape;
  std::optional<double> value;  // Of every element.
};

// Integers are read exactly, and 0 with its sign.
double numberIn(JsonScanner& text) {
  const std::string& word = text.word();
  int64_t integer = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), integer);
  if (error == std::errc() && end == word.data() + word.size() && integer != 0) return static_cast<double>(integer);
  const std::optional<float> real = parseDecimal(word);
  if (!real) text.refuse("expected a number");
  return *real;
}

void forEachItem(JsonScanner& json, const std::function<void()>& read) {
  json.expect('[');
  for (bool first = true; json.more(']', first);) read();
}

// `read` returns false for a member that it does not know.
void forEachMember(JsonScanner& json, const std::function<bool(const std::string&)>& read) {
  json.expect('{');
  for (bool first = true; json.more('}', first);) {
    const std::string key = json.text();
    json.expect(':');
    if (!read(key)) json.skipValue();
  }
}

InputEntry inputEntryIn(JsonScanner& json) {
  InputEntry entry;
  forEachMember(json, [&](const std::string& key) {
    if (key == "name") entry.name = json.text();
    if (key == "value") entry.value = numberIn(json);
    if (key != "shape") return key == "name" || key == "value";
    entry.shape.emplace();
    forEachItem(json, [&] {
      const double size = numberIn(json);
      if (!(size >= 0 && size <= INT32_MAX) || size != std::floor(size)) json.refuse("expected a size");
      entry.shape->push_back(static_cast<int64_t>(size));
    });
    return true;
  });
  return entry;
}

class FolderReader {
 public:
  FolderReader(FileSystem& files, const std::string& folder, const Graph& graph)
      : files_(files), prefix_(folder.ends_with('/') ? folder : folder + "/"), graph_(graph) {}

  TestFolder read() {
    TestFolder folder;
    scan("input.json", true, [&](JsonScanner& json) {
      forEachMember(json, [&](const std::string& key) {
        if (key == "inputs") forEachItem(json, [&] { entries_.push_back(inputEntryIn(json)); });
        if (key == "outputs") forEachItem(json, [&] { folder.outputs.push_back(json.text()); });
        return key == "inputs" || key == "outputs";
      });
    });
    for (const InputEntry& entry : entries_) {
      if (std::ranges::count(graph_.inputs, entry.name, &Port::name) == 0)
        fail(Code::InvalidOption, cat("'", prefix_, "input.json' names '", entry.name, "', which is no input"));
    }
    for (size_t i = 0; i < graph_.inputs.size(); ++i) folder.inputs.push_back(input(i));
    if (folder.outputs.empty()) {
      for (const Port& output : graph_.outputs) folder.outputs.push_back(output.name);
    }
    for (const std::string& name : folder.outputs) folder.answers.push_back(answer(name, folder.answers.size()));
    return folder;
  }

 private:
  // False when there is no such file, and none is needed.
  bool scan(const std::string& name, bool isNeeded, const std::function<void(JsonScanner&)>& read) {
    std::string parts = "/" + name;
    std::ranges::replace(parts, '\\', '/');
    const bool leavesFolder = parts.find("/../") != std::string::npos;
    if (leavesFolder && isNeeded) fail(Code::UnsafePath, cat("'", name, "' is outside the test folder"));
    const std::shared_ptr<const File> file = leavesFolder ? nullptr : files_.open(prefix_ + name);
    if (file == nullptr && !isNeeded) return false;
    if (file == nullptr) fail(Code::FileNotFound, cat("'", prefix_, name, "' does not exist"));
    try {
      JsonScanner text(*file);
      read(text);
      text.expectEnd();
    } catch (Failure& failure) {
      failure.diagnostics.front().message.insert(0, cat("'", prefix_, name, "': "));
      throw;
    }
    return true;
  }

  std::optional<std::vector<double>> numbers(const std::string& name, bool isNeeded) {
    std::vector<double> values;
    const bool exists = scan(name, isNeeded, [&](JsonScanner& text) {
      while (text.peek() != '\0') values.push_back(numberIn(text));
    });
    return exists ? std::optional(std::move(values)) : std::nullopt;
  }

  static ConstantPtr listOf(Element element, const std::vector<double>& values) {
    return fromNumbers(element, {std::ssize(values)}, values);
  }

  ConstantPtr answer(const std::string& name, size_t place) {
    std::optional<std::vector<double>> values = numbers(name + ".txt", false);
    if (!values) values = numbers(cat(place, ".txt"), false);
    if (!values) {
      fail(Code::FileNotFound, cat("the test folder has no answer for the output '", name, "'"),
           cat("Write it to '", prefix_, name, ".txt' or '", prefix_, place,
               ".txt', or list only the outputs that have answers in input.json."));
    }
    // A float would round a large integer.
    const auto isWhole = [](double value) { return value == std::floor(value) && std::abs(value) < 0x1p63; };
    return listOf(std::ranges::all_of(*values, isWhole) ? Element::I64 : Element::F32, *values);
  }

  ConstantPtr input(size_t index) {
    const std::string& name = graph_.inputs[index].name;
    const Type& type = graph_.main().arguments()[index]->type;
    const auto found = std::ranges::find(entries_, name, &InputEntry::name);
    const InputEntry entry = found != entries_.end() ? *found : InputEntry();
    if (!entry.shape && !type.isStatic())
      fail(Code::InvalidOption, cat("'", prefix_, "input.json' gives no shape for the input '", name, "'"));
    const Ints dims = entry.shape ? *entry.shape : type.staticDims();
    const ConstantPtr flat = entry.value
                                 ? recipe::broadcasted(fromNumbers(type.element, {}, {*entry.value}), {product(dims)})
                                 : listOf(type.element, *numbers(name + ".txt", true));
    if (flat->count() != product(dims)) {
      fail(Code::DamagedFile, cat("'", prefix_, name, ".txt' has ", flat->count(), " numbers, and the shape ", dims,
                                  " needs ", product(dims)));
    }
    // MNNConvert's scripts give a scalar the shape [1].
    const bool isScalar = type.shape == Dims{} && flat->count() == 1;
    return fittedToInput(recipe::reshaped(flat, isScalar ? Ints{} : dims), graph_, index, prefix_ + "input.json");
  }

  FileSystem& files_;
  std::string prefix_;
  const Graph& graph_;
  std::vector<InputEntry> entries_;
};

}  // namespace

TestFolder readTestFolder(FileSystem& files, const std::string& folder, const Graph& graph) {
  return FolderReader(files, folder, graph).read();
}

}  // namespace tomnn::check
