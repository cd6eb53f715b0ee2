#include "import/common/format.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "support/diagnostic.hpp"
#include "support/protobuf.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

using namespace std::string_view_literals;
using protobuf::Wire;

using Formats = std::span<const Format* const>;

constexpr uint64_t kHeadBytes = 512;

// Files that people take for models.
struct Mistake {
  size_t offset;
  std::string_view magic;
  std::string_view description;
  std::string_view hint;
};

constexpr std::string_view kUnpack = "Unpack it first.";
constexpr std::string_view kExport = "Export the model to ONNX from its framework.";
constexpr std::string_view kTrace =
    "Load the weights into their model, and run: torch.jit.trace(model.eval(), example).save(\"model.pt\")";
constexpr std::array<Mistake, 10> kMistakes{{
    {0, "\x1f\x8b", "compressed with gzip", kUnpack},
    {0, "\xfd\x37zXZ", "compressed with xz", kUnpack},
    {0, "BZh", "compressed with bzip2", kUnpack},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd", kUnpack},
    {0, "7z\xbc\xaf", "a 7z archive", kUnpack},
    {257, "ustar", "a tar archive", kUnpack},
    {0, "PK\x03\x04", "a zip archive", kUnpack},
    {0, "\x80\x02\x8a\x0a", "a PyTorch checkpoint", kTrace},
    {6, "\0\0{\""sv, "a safetensors file of weights", kTrace},
    {4, "ORTM", "in ONNX Runtime's own .ort format", "Use the .onnx file that it was made from."},
}};

// The openings are long enough that no file of raw weights has one by chance.
bool isMarkup(std::string_view head) {
  const size_t first = head.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  constexpr std::array kOpenings{"<!DOCTYPE", "<!doctype", "<!-- ", "<html", "<HTML", "<?xml"};
  return std::ranges::any_of(kOpenings, [&](const char* opening) { return hasAt(head, first, opening); });
}

// With a byte order mark, or with ASCII letters that each have a zero byte beside them.
bool isUtf16(std::string_view head) {
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) return true;
  constexpr size_t kSample = 16;
  const auto hasLettersFrom = [&](size_t first) {
    for (size_t at = first; at < kSample; at += 2) {
      const bool isText = (head[at] >= ' ' && head[at] <= '~') || (head[at] >= '\t' && head[at] <= '\r');
      if (!isText || head[at ^ 1U] != '\0') return false;
    }
    return true;
  };
  return head.size() >= kSample && (hasLettersFrom(0) || hasLettersFrom(1));
}

const Format* formatNamed(Formats formats, std::string_view framework) {
  std::string upper(framework);
  for (char& letter : upper) letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  std::vector<std::string> flags;
  for (const Format* format : formats) {
    if (format->flag == upper) return format;
    flags.emplace_back(format->flag);
  }
  fail(Code::InvalidOption, cat("-f does not know the format '", framework, "'"),
       cat("The formats are ", join(flags, ", "), "."));
}

const Format* recognize(const File& file, Formats formats) {
  refusePlaceholder(file);
  const std::string head = file.head(kHeadBytes);
  const Format* best = nullptr;
  Evidence strongest = Evidence::None;
  for (const Format* format : formats) {
    const Evidence evidence = format->recognize(file, head);
    if (evidence == Evidence::Signature) return format;
    if (evidence <= strongest) continue;
    best = format;
    strongest = evidence;
  }
  for (const Mistake& mistake : kMistakes) {
    // An ONNX model opens with its version field, and may hold any bytes further on.
    if (!hasAt(head, mistake.offset, mistake.magic) || (mistake.offset > 8 && head[0] == '\x08')) continue;
    fail(Code::UnknownFormat,
         cat("'", file.path(), "' is ", mistake.description, ", not a model that can be converted"),
         std::string(mistake.hint));
  }
  refuseWideText(file);
  return best;
}

}  // namespace

bool hasAt(std::string_view head, size_t offset, std::string_view magic) {
  return offset <= head.size() && head.substr(offset).starts_with(magic);
}

// By the numbers and types of the outermost fields. A truncated file is judged by those that are there.
std::string_view protobufFormatOf(const File& file) {
  protobuf::Window window = file.window();
  protobuf::Reader reader(window);
  const auto is = [&](uint32_t field, Wire wire) { return reader.field() == field && reader.wire() == wire; };
  int64_t version = 0;
  int named = 0;
  bool hasSecond = false;
  try {
    for (int i = 0; i < 32 && named < 2 && reader.next(); ++i) {
      if (is(100, Wire::Bytes)) return "CAFFE";
      if (is(7, Wire::Bytes) && named == 0) return "ONNX";
      if (is(1, Wire::Varint)) version = reader.integer();
      named += is(1, Wire::Bytes) ? 1 : 0;
      hasSecond |= is(2, Wire::Bytes);
    }
  } catch (const Failure&) {
    if (is(100, Wire::Bytes)) return "CAFFE";
    return named == 0 && version > 1 && version < 64 ? "ONNX" : "";
  }
  if (named > 0) return hasSecond && named == 1 ? "CAFFE" : "TF";
  if (version == 1 && hasSecond) return "TF";     // A SavedModel.
  if (version == 0 && hasSecond) return "CAFFE";  // Old layers, in a network without a name.
  return version > 1 && version < 64 ? "ONNX" : "";
}

void refusePlaceholder(const File& file) {
  const std::string head = file.head(kHeadBytes);
  if (head.starts_with("version https://git-lfs")) {
    fail(Code::UnknownFormat, cat("'", file.path(), "' is a Git LFS pointer, not the file itself"),
         "Fetch the real file with `git lfs pull`.");
  }
  if (isMarkup(head)) {
    fail(Code::UnknownFormat, cat("'", file.path(), "' is a saved web page, not the file itself"),
         "Download it through the page's download or raw link.");
  }
}

void refuseWideText(const File& file) {
  const std::string head = file.head(kHeadBytes);
  const bool isUtf32 = head.starts_with("\xff\xfe\0\0"sv) || head.starts_with("\0\0\xfe\xff"sv);
  if (!isUtf32 && !isUtf16(head)) return;
  fail(Code::DamagedFile, cat("'", file.path(), "' is text in ", isUtf32 ? "UTF-32" : "UTF-16", ", and not in UTF-8"),
       "Save it again as UTF-8. Windows PowerShell writes UTF-16 with >, and UTF-8 with | Out-File -Encoding utf8.");
}

const Format& recognizeFormat(const File& file, Formats formats, std::string_view framework) {
  const Format* claimed = framework.empty() ? nullptr : formatNamed(formats, framework);
  if (file.size() == 0) fail(Code::EmptyFile, cat("'", file.path(), "' is empty"), "Copy or download the file again.");
  const Format* found = recognize(file, formats);
  if (found == nullptr) {
    fail(Code::UnknownFormat,
         cat("'", file.path(), "' is not ", claimed != nullptr ? claimed->description : "a model in a known format"));
  }
  if (claimed != nullptr && claimed != found) {
    fail(Code::UnknownFormat, cat("'", file.path(), "' is ", found->description, ", but -f says ", claimed->flag),
         "Leave -f out: the format is recognised from the content.");
  }
  return *found;
}

}  // namespace tomnn
