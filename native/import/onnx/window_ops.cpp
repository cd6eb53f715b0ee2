#include "import/onnx/window_ops.hpp"

namespace tomnn::onnx {

Window readExplicitWindow(OnnxNode& node, int64_t axes) {
  const Window plain = Window::plain(axes);
  const Window given{node.ints("strides", plain.strides), node.ints("dilations", plain.dilations),
                     node.ints("pads", plain.pads)};
  return Window::of(given.attributes(), axes);
}

OpRows windowOps() { return joinRows({poolingOps(), resizeOps(), samplingOps(), recurrentOps(), detectionOps()}); }

}  // namespace tomnn::onnx
