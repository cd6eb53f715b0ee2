// A format of models, and telling it from a file's content.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "import/common/import.hpp"
#include "import/common/model_files.hpp"
#include "reports.generated.hpp"

namespace tomnn {

// What shows a file to be of a format, from the weakest.
enum class Evidence : uint8_t {
  None,
  Fields,  // The outermost fields of a protobuf message.
  Layout,  // Offsets that make sense.
  Words,   // The first name in a text.
  // It holds even for a file that also looks like something else, such as an archive.
  Signature,
};

struct Format {
  std::string_view flag;         // As -f spells it.
  std::string_view description;  // Such as "an ONNX model".
  // `head` is the file's first 512 bytes.
  Evidence (*recognize)(const File& file, std::string_view head);
  // Fills in all but the format and the size.
  ImportedModel (*import)(ModelFiles& files, const Options& options, const ImportProgress& progress);
  std::vector<ListedOp> (*listOps)() = nullptr;
};

// Fails, saying what the file is instead, when it is no model or not of the format that `framework` names. An empty
// `framework` accepts any.
const Format& recognizeFormat(const File& file, std::span<const Format* const> formats, std::string_view framework);

bool hasAt(std::string_view head, size_t offset, std::string_view magic);
// Protobuf files have no signature, so the formats that use it are told from each other. Returns the flag, if any.
std::string_view protobufFormatOf(const File& file);

// Fails for what a download leaves in a file's place: a Git LFS pointer or a web page.
void refusePlaceholder(const File& file);
// Fails for text in UTF-16 or UTF-32. Not for raw weights, which may look like that.
void refuseWideText(const File& file);

}  // namespace tomnn
