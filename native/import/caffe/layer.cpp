#include "import/caffe/layer.hpp"

#include <algorithm>
#include <cmath>

#include "ops/builders/shapes.hpp"
#include "ops/constants/recipes.hpp"
#include "support/bounds.hpp"
#include "support/checked.hpp"
#include "support/limits.hpp"

namespace tomnn::caffe {
namespace {

ConstantPtr inlineBlob(const Params& blob) {
  Ints dims = blob.child("shape").integers("dim");
  for (const std::string_view axis : {"num", "channels", "height", "width"}) {
    if (blob.has(axis)) dims.push_back(blob.positive(axis));
  }
  const Floats data = blob.reals("data");
  require(dims.size() <= limits::kRank && std::ranges::all_of(dims, [](int64_t size) { return size > 0; }) &&
              product(dims) == std::ssize(data),
          "a blob of the shape ", dims, " holds ", data.size(), " numbers");
  return floatConstant(dims, data);
}

Ints withoutOnes(Ints dims) {
  std::erase(dims, 1);
  return dims;
}

// Empty when the blob does not fit.
std::optional<Ints> fittedShape(const Constant& blob, const Dims& shape) {
  if (blob.count() > 0 && compatible({Element::F32, shape}, {Element::F32, toDims(blob.dims())})) return blob.dims();
  int64_t known = 1;
  for (const Dim& size : shape) known = checkedMul(known, size.isStatic() ? size.value() : 1);
  if (known <= 0 || blob.count() == 0) return std::nullopt;
  Ints dims;
  for (const Dim& size : shape) dims.push_back(size.isStatic() ? size.value() : blob.count() / known);
  const bool isFlat = blob.dims().size() == 1 && product(dims) == blob.count();
  return isFlat || withoutOnes(dims) == withoutOnes(blob.dims()) ? std::optional(dims) : std::nullopt;
}

// The kernel with which a deconvolution interpolates.
ConstantPtr bilinearBlob(const Ints& dims) {
  constexpr int64_t kWidestKernel = 1024;
  require(dims.size() == 4 && dims[2] == dims[3], "the bilinear filler cannot fill ", dims);
  requireAtMost(dims[3], kWidestKernel, "columns in a kernel that a bilinear filler fills");
  const int64_t size = dims[3];
  const auto factor = static_cast<float>(ceilDiv(size, 2));
  const auto tap = [&](int64_t i) { return 1 - std::abs(static_cast<float>(2 * i - size + 1)) / (2 * factor); };
  Floats kernel;
  for (int64_t i = 0; i < size * size; ++i) kernel.push_back(tap(i / size) * tap(i % size));
  return recipe::broadcasted(floatConstant({1, 1, size, size}, kernel), dims);
}

// Null for a random filler.
ConstantPtr filledBlob(const Params& filler, const Dims& shape) {
  const std::optional<Ints> dims = toNumbers(shape);
  const std::string_view type = filler.text("type", "constant");
  if (!dims || (type != "constant" && type != "bilinear")) return nullptr;
  requireAtMost(product(*dims), limits::kTensorBytes / 4, "elements in a blob that a filler fills");
  return type == "bilinear" ? bilinearBlob(*dims) : recipe::filled(*dims, filler.real("value", 0));
}

}  // namespace

Layer::Layer(const TextField& message, Values bottoms, size_t topCount, Constants blobs, Builder& build)
    : fields_(&message, read_),
      bottoms_(std::move(bottoms)),
      topCount_(topCount),
      blobs_(std::move(blobs)),
      build_(build) {
  if (blobs_.empty()) {
    for (const Params& blob : fields_.children("blobs")) blobs_.push_back(inlineBlob(blob));
  }
  fields_.ignore({"name", "type", "bottom", "top", "blobs", "phase", "include", "exclude", "param", "blob_share_mode",
                  "blobs_lr", "weight_decay", "loss_weight", "loss_param", "propagate_down", "transform_param"});
}

Value* Layer::bottom(size_t index) {
  require(index < bottoms_.size(), "the layer needs ", index + 1, " bottoms, and has ", bottoms_.size());
  bottomsUsed_ = std::max(bottomsUsed_, index + 1);
  return bottoms_[index];
}

Value* Layer::image(size_t index) {
  Value* x = bottom(index);
  require(x->type.rank() == 4, "the layer needs four axes, unlike ", describe(x->type));
  return x;
}

const Values& Layer::bottoms() {
  bottom(std::max<size_t>(bottoms_.size(), 1) - 1);
  return bottoms_;
}

Value* Layer::weight(const Dims& shape, const std::optional<Params>& filler) {
  const size_t index = blobsUsed_++;
  ConstantPtr blob = index < blobs_.size() ? blobs_[index] : nullptr;
  if (blob == nullptr) {
    require(index == 0 || isFilled_, "the layer needs more blobs than the ", index, " that are stored for it");
    // The default filler's zeros would hide that the two files do not belong together.
    if (filler && (filler->isPresent() || isFilled_)) blob = filledBlob(*filler, shape);
    if (blob == nullptr) throw MissingWeights{};
    isFilled_ = true;
    build_.remark(Severity::Warning, Code::MissingExternalData,
                  "A layer has no stored weights. As in Caffe, it has those of its filler.");
  }
  const std::optional<Ints> dims = fittedShape(*blob, shape);
  if (!dims) {
    fail(Code::InvalidGraph,
         cat("the layer needs blob ", index, " to be ", describe({Element::F32, shape}), ", but it is stored as ",
             describe({Element::F32, toDims(blob->dims())})),
         "Check that the two files belong together, and the input's shape.");
  }
  return build_.constant(recipe::reshaped(blob, *dims));
}

Value* Layer::bias(const Params& params, const Dims& shape, bool byDefault) {
  return params.flag("bias_term", byDefault) ? weight(shape, params.child("bias_filler")) : nullptr;
}

void Layer::requireAllUsed() const {
  fields_.requireAllRead();
  require(bottomsUsed_ == bottoms_.size(), "the layer takes ", bottomsUsed_, " bottoms, not ", bottoms_.size());
  // A layer without weights may have the name of one with.
  require(blobsUsed_ == 0 || blobsUsed_ >= blobs_.size(), "the layer takes ", blobsUsed_, " blobs, but ", blobs_.size(),
          " are stored for it");
}

Value* affine(Builder& build, Value* x, float scale, float shift) {
  if (scale != 1) x = build.mul(x, scale);
  return shift != 0 ? build.add(x, shift) : x;
}

Value* alignedAt(Builder& build, Value* value, int64_t axis, const Value* x) {
  const int64_t rank = value->type.rank();
  if (rank == 0) return value;
  require(axis + rank <= x->type.rank(), describe(value->type), " does not fit ", describe(x->type), " at axis ", axis);
  return build.unsqueeze(value, compose::axisRange(rank, x->type.rank() - axis));
}

}  // namespace tomnn::caffe
