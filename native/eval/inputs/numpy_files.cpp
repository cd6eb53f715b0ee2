#include "eval/inputs/numpy_files.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "eval/tensors.hpp"
#include "ops/constants/recipes.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "vfs/zip.hpp"

namespace tomnn::check {
namespace {

struct Array {
  std::string name;
  std::string origin;
  ConstantPtr tensor;
  // Among the named arrays of an archive, order means nothing.
  bool needsItsName = false;
};

// A magic word, a version, the header's length, and the header: a Python dict. The elements follow.
class NpyReader {
 public:
  NpyReader(std::shared_ptr<const File> file, const std::string& origin) : file_(std::move(file)), origin_(origin) {}

  ConstantPtr read() {
    constexpr uint64_t kLongestHeader = 1 << 16;
    if (take(6) != "\x93NUMPY") refuse("it does not start as one");
    const std::string bytes = take(take(2)[0] == 1 ? 2 : 4);
    uint64_t length = 0;
    for (size_t i = bytes.size(); i-- > 0;) length = length << 8 | static_cast<uint8_t>(bytes[i]);
    if (length > kLongestHeader) refuse("its header is too long");
    header_ = take(length);
    std::erase(header_, ' ');
    std::ranges::replace(header_, '"', '\'');

    const bool isColumnMajor = header_.find("'fortran_order':True") != std::string::npos;
    Ints dims = shape();
    if (!isColumnMajor) return elements(dims);
    std::ranges::reverse(dims);
    Ints order(dims.size());
    std::iota(order.rbegin(), order.rend(), 0);
    return recipe::transposed(elements(dims), order);
  }

 private:
  [[noreturn]] void refuse(std::string_view problem) const {
    fail(Code::DamagedFile, cat("'", origin_, "' is not a NumPy array: ", problem), "Write it with numpy.save.");
  }

  std::string take(uint64_t count) {
    if (count > file_->size() - position_) refuse("it ends too soon");
    std::string bytes(static_cast<size_t>(count), '\0');
    file_->read(position_, std::as_writable_bytes(std::span(bytes)));
    position_ += count;
    return bytes;
  }

  std::string_view between(std::string_view opening, char closing) const {
    const size_t key = header_.find(opening);
    const size_t end = key == std::string::npos ? key : header_.find(closing, key + opening.size());
    if (end == std::string::npos) refuse("its header has no shape, or no plain type");
    return std::string_view(header_).substr(0, end).substr(key + opening.size());
  }

  Ints shape() const {
    Ints dims;
    for (std::string_view list = between("'shape':(", ')'); !list.empty();) {
      const std::string_view entry = list.substr(0, list.find(','));
      uint32_t size = 0;
      const auto [end, error] = std::from_chars(entry.data(), entry.data() + entry.size(), size);
      if (error != std::errc() || end != entry.data() + entry.size() || dims.size() == limits::kRank)
        refuse("its shape is malformed");
      dims.push_back(size);
      list.remove_prefix(std::min(entry.size() + 1, list.size()));
    }
    return dims;
  }

  ConstantPtr elements(const Ints& dims) const {
    const std::string_view type = between("'descr':'", '\'');
    const std::string_view kind = type.starts_with('<') || type.starts_with('|') ? type.substr(1) : "";
    const auto stored = [&](Element element) { return fileConstant(element, dims, file_, position_); };
    if (kind == "f4") return stored(Element::F32);
    if (kind == "f2") return recipe::fromHalves(stored(Element::U16));
    if (kind == "f8") return recipe::fromDoubles(stored(Element::U64));
    if (kind == "b1") return stored(Element::U8);
    for (const int bytes : {1, 2, 4, 8}) {
      for (const char* sign : {"i", "u"}) {
        if (kind == cat(sign, bytes)) return stored(elementNamed(cat(sign, 8 * bytes)));
      }
    }
    fail(Code::UnsupportedType, cat("'", origin_, "' has elements of the type '", type, "'"),
         "Save little-endian floats, integers or booleans.");
  }

  std::shared_ptr<const File> file_;
  const std::string& origin_;
  uint64_t position_ = 0;
  std::string header_;
};

std::string withoutExtension(std::string name) {
  if (name.ends_with(".npy")) name.resize(name.size() - 4);
  return name;
}

void addArrays(FileSystem& files, const std::string& path, std::vector<Array>& arrays) {
  const std::shared_ptr<const File> file = files.open(path);
  if (file == nullptr) fail(Code::FileNotFound, cat("'", path, "' does not exist"));
  std::string start(static_cast<size_t>(std::min<uint64_t>(file->size(), 2)), '\0');
  file->read(0, std::as_writable_bytes(std::span(start)));
  if (start != "PK") {
    arrays.push_back({withoutExtension(path.substr(path.find_last_of('/') + 1)), path, NpyReader(file, path).read()});
    return;
  }
  ZipArchive archive(file);
  if (archive.names().empty())
    fail(Code::EmptyFile, cat("'", path, "' holds no array"),
         "Name each array after its input, as in numpy.savez(path, x=x).");
  // numpy.savez numbers the arrays that it is given without names.
  std::vector<std::string> names;
  while (archive.contains(cat("arr_", names.size(), ".npy"))) names.push_back(cat("arr_", names.size(), ".npy"));
  if (names.size() != archive.names().size()) names = archive.names();
  for (const std::string& name : names) {
    const std::string origin = cat(path, ": ", name);
    arrays.push_back({withoutExtension(name), origin, NpyReader(archive.open(name), origin).read()});
    if (names.size() > 1 && !name.starts_with("arr_")) arrays.back().needsItsName = true;
  }
}

}  // namespace

ConstantPtr fittedToInput(const ConstantPtr& tensor, const Graph& graph, size_t input, const std::string& origin) {
  const Value& argument = *graph.main().arguments()[input];
  const Type given{tensor->element(), toDims(tensor->dims())};
  if (!compatible(given.withElement(argument.type.element), argument.type) ||
      (isFloat(given.element) && !isFloat(argument.type.element))) {
    fail(Code::InvalidOption, cat("'", origin, "' has ", describe(given), ", and the input '", graph.inputs[input].name,
                                  "' takes ", describe(argument.type)));
  }
  return computed(recipe::cast(tensor, argument.type.element), argument.layout);
}

Constants readNumpyInputs(FileSystem& files, const std::vector<std::string>& paths, const Graph& graph) {
  std::vector<Array> arrays;
  for (const std::string& path : paths) addArrays(files, path, arrays);
  std::vector<std::string> names;
  for (const Port& input : graph.inputs) names.push_back(input.name);
  Constants inputs(names.size());
  for (const bool byName : {true, false}) {
    for (const Array& array : arrays) {
      auto place = static_cast<size_t>(std::ranges::find(names, array.name) - names.begin());
      if ((place < names.size()) != byName) continue;
      if (!byName) place = static_cast<size_t>(std::ranges::find(inputs, nullptr) - inputs.begin());
      // An archive may hold the answers too.
      if (!byName && array.needsItsName && place == names.size()) continue;
      if (place == names.size() || inputs[place] || (!byName && array.needsItsName)) {
        fail(Code::InvalidOption, cat("there is no input left for '", array.origin, "'"),
             cat("The model's inputs are ", join(names, ", "), "."));
      }
      inputs[place] = fittedToInput(array.tensor, graph, place, array.origin);
    }
  }
  return inputs;
}

}  // namespace tomnn::check
