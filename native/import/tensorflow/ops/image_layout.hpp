// The attribute `data_format`.
#pragma once

#include "import/tensorflow/node.hpp"
#include "ops/builders/channels_last.hpp"

namespace tomnn::tensorflow {

// Lets an importer work channels last, whichever way the node does. The passes cancel the transposes.
class ImageLayout {
 public:
  ImageLayout(TfNode& node, size_t spatialAxes) : axes_(spatialAxes) {
    const std::string format = node.text("data_format", "NHWC");
    isChannelsFirst_ = format == "NCHW" || format == "NCDHW";
    if (!isChannelsFirst_ && format != "NHWC" && format != "NDHWC") node.refuse("data_format");
  }

  size_t axes() const { return axes_; }
  int64_t rank() const { return static_cast<int64_t>(axes_) + 2; }
  size_t firstSpatialAxis() const { return isChannelsFirst_ ? 2 : 1; }

  Value* input(TfNode& node, Builder& build, size_t index) const {
    Value* x = node.input(index, rank());
    return isChannelsFirst_ ? compose::toChannelsLast(build, x, axes_) : x;
  }
  Value* output(Builder& build, Value* y) const {
    return isChannelsFirst_ ? compose::toChannelsFirst(build, y, axes_) : y;
  }

 private:
  size_t axes_;
  bool isChannelsFirst_;
};

}  // namespace tomnn::tensorflow
