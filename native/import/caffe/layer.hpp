// What a layer's importer sees: its parameters, its bottoms and its weights.
#pragma once

#include <optional>
#include <string_view>

#include "import/caffe/params.hpp"
#include "ops/builder.hpp"
#include "ops/inference.hpp"

namespace tomnn::caffe {

class Layer {
 public:
  // `blobs` has null for those that are not stored.
  Layer(const TextField& message, Values bottoms, size_t topCount, Constants blobs, Builder& build);

  // A message such as "convolution_param".
  Params params(std::string_view name) { return fields_.child(name); }
  bool isInTraining() const { return fields_.has("phase") && fields_.choice("phase", {"TRAIN", "TEST"}) == "TRAIN"; }

  size_t bottomCount() const { return bottoms_.size(); }
  size_t topCount() const { return topCount_; }
  Value* bottom(size_t index = 0);
  Value* input(size_t index) { return bottom(index); }
  // A bottom that must have four axes.
  Value* image(size_t index = 0);
  const Values& bottoms();

  // The layer's next blob, in this shape; axes of size 1 make no difference. An open size is the
  // blob's. `filler` gives a blob that is not stored, unless it is random.
  Value* weight(const Dims& shape, const std::optional<Params>& filler = {});
  // The next blob if `bias_term` asks for it, else null.
  Value* bias(const Params& params, const Dims& shape, bool byDefault = true);

  // Fails when a parameter, a bottom or a blob was not used.
  void requireAllUsed() const;

  // Thrown by `weight` for a blob that is neither stored nor filled.
  struct MissingWeights {};

 private:
  ReadFields read_;
  Params fields_;
  Values bottoms_;
  size_t bottomsUsed_ = 0;
  size_t topCount_;
  Constants blobs_;
  size_t blobsUsed_ = 0;
  bool isFilled_ = false;
  Builder& build_;
};

// x * scale + shift, without the steps that change nothing.
Value* affine(Builder& build, Value* x, float scale, float shift);
// Pads a value's shape with ones, so that it broadcasts against x from `axis` on.
Value* alignedAt(Builder& build, Value* value, int64_t axis, const Value* x);

}  // namespace tomnn::caffe
