#include "import/caffe/weights.hpp"

#include <algorithm>

#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"
#include "support/limits.hpp"
#include "support/protobuf.hpp"
#include "support/text.hpp"

namespace tomnn::caffe {
namespace {

using protobuf::Range;
using protobuf::Reader;
using FilePtr = std::shared_ptr<const File>;

enum NetField : uint8_t { kOldLayer = 2, kLayer = 100 };
enum BlobField : uint8_t { kNum = 1, kWidth = 4, kData = 5, kShape = 7, kDoubles = 8, kRawType = 10, kRaw = 12 };
// As NVCaffe numbers them.
enum Precision : uint8_t { kDouble, kFloat, kHalf };

// The numbers of a layer's fields in each generation of the format; 0 for none.
struct LayerFields {
  uint32_t name;
  uint32_t type;
  uint32_t blobs;
  const LayerFields* older;  // Nested in field 1.
};
constexpr LayerFields kOldestFields{1, 0, 50, nullptr};
constexpr LayerFields kOldFields{4, 0, 6, &kOldestFields};
constexpr LayerFields kNewFields{1, 2, 7, nullptr};

ConstantPtr storedFloats(const FilePtr& file, Range range, int64_t precision) {
  if (precision < kDouble || precision > kHalf) fail(Code::UnsupportedType, "a blob holds integers");
  const Element element = precision == kFloat ? Element::F32 : precision == kHalf ? Element::U16 : Element::U64;
  if (range.size % sizeOf(element) != 0) fail(Code::DamagedFile, "a blob ends in the middle of a number");
  const ConstantPtr bits =
      fileConstant(element, {static_cast<int64_t>(range.size / sizeOf(element))}, file, range.offset);
  return precision == kFloat ? bits : precision == kHalf ? recipe::fromHalves(bits) : recipe::fromDoubles(bits);
}

ConstantPtr readBlob(const FilePtr& file, Reader blob) {
  Ints dims;
  Ints legacyDims;
  Constants runs;
  Floats loose;  // From a writer that did not pack them.
  Range raw;
  int64_t precision = kFloat;
  const auto endLooseRun = [&] {
    if (!loose.empty()) runs.push_back(floatConstant({std::ssize(loose)}, loose));
    loose.clear();
  };
  while (blob.next()) {
    const uint32_t field = blob.field();
    if (field >= kNum && field <= kWidth) {
      legacyDims.resize(kWidth);
      legacyDims[field - kNum] = blob.integer();
    } else if (field == kShape) {
      for (Reader shape = blob.message(); shape.next();) {
        if (shape.field() == 1) shape.appendTo(dims);
      }
    } else if (field == kData && blob.wire() != protobuf::Wire::Bytes) {
      blob.appendTo(loose);
    } else if (field == kData || field == kDoubles) {
      endLooseRun();
      runs.push_back(storedFloats(file, blob.bytes(), field == kData ? kFloat : kDouble));
    } else if (field == kRawType) {
      precision = blob.integer();
    } else if (field == kRaw) {
      raw = blob.bytes();
    }
  }
  endLooseRun();
  if (runs.empty()) runs.push_back(storedFloats(file, raw, precision));
  ConstantPtr elements = runs.size() == 1 ? runs[0] : recipe::concatenated(runs, 0);
  if (dims.empty()) dims = legacyDims;
  if (dims.empty() && elements->count() != 1) return elements;
  if (dims.size() > limits::kRank) fail(Code::DamagedFile, "a blob has too many axes");
  if (std::ranges::any_of(dims, [](int64_t size) { return size < 0; }) || product(dims) != elements->count()) {
    fail(Code::DamagedFile, cat("a blob of the shape ", dims, " holds ", elements->count(), " numbers"));
  }
  return recipe::reshaped(elements, dims);
}

void readLayer(const FilePtr& file, Reader reader, const LayerFields& fields, std::string& name, StoredLayer& layer) {
  while (reader.next()) {
    if (reader.field() == fields.name) name = reader.text();
    if (reader.field() == fields.type) layer.type = reader.text();
    if (reader.field() == fields.blobs) layer.blobs.push_back(readBlob(file, reader.message()));
    if (reader.field() == 1 && fields.older != nullptr) readLayer(file, reader.message(), *fields.older, name, layer);
  }
}

}  // namespace

Weights::Weights(const FilePtr& file) : path_(file->path()), hasFile_(true) {
  protobuf::Window window = file->window();
  std::string name;
  size_t position = 0;
  try {
    for (Reader net(window); net.next(); name.clear()) {
      if (net.field() != kLayer && net.field() != kOldLayer) continue;
      StoredLayer layer{.position = ++position};
      readLayer(file, net.message(), net.field() == kLayer ? kNewFields : kOldFields, name, layer);
      if (!layer.blobs.empty()) layers_[name].push_back(std::move(layer));
    }
  } catch (Failure& failure) {
    Diagnostic& problem = failure.diagnostics.front();
    problem.message = cat("'", path_, "': ", problem.message);
    problem.node = name;
    throw;
  }
}

const StoredLayer* Weights::find(std::string_view name, std::string_view type, size_t namesakes) const {
  const auto found = layers_.find(name);
  if (found == layers_.end()) return nullptr;
  // A fork's layer often runs on the weights of the standard one, so the type only tells namesakes apart.
  for (const StoredLayer& layer : found->second) {
    if ((found->second.size() == 1 || layer.type.empty() || layer.type == type) && namesakes-- == 0) return &layer;
  }
  return nullptr;
}

void Weights::failToFind(std::string_view name) const {
  if (!hasFile_) {
    fail(Code::MissingExternalData, cat("the network's weights, '", path_, "', are missing"),
         "Give the .caffemodel together with the .prototxt.");
  }
  fail(Code::InvalidGraph, cat("'", path_, "' has no weights for a layer named '", name, "'"),
       "Check that the two files belong together.");
}

ConstantPtr readBlobFile(const FilePtr& file) {
  protobuf::Window window = file->window();
  return readBlob(file, Reader(window));
}

}  // namespace tomnn::caffe
