// A network's definition as inference sees it, whichever generation of the format it is written in.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "import/caffe/params.hpp"
#include "import/common/dataflow.hpp"

namespace tomnn::caffe {

// A blob that is written in place has several versions. The last has the blob's name, and each other a name of its own.
struct NetLayer {
  std::string_view name;
  std::string_view type;
  const TextField* message = nullptr;
  Names bottoms = {};
  Names tops = {};
  // By blob: the name under which the layer shares it, or nothing.
  Names sharedNames = {};
  // How many layers of this name and type come before it.
  size_t namesakes = 0;
};

struct NetInput {
  std::string_view name;
  std::string_view version;
  Type type;
  // A data layer's label, for example, is an input only if something needs it.
  bool isOptional = false;
};

// Keeps views of the parsed text.
class Net {
 public:
  explicit Net(const TextField& root);
  Net(const Net&) = delete;
  Net& operator=(const Net&) = delete;

  std::vector<NetInput> inputs;
  // Those of the TEST phase, without the ones that declare inputs.
  std::vector<NetLayer> layers;
  // Those that do, and that have a top.
  std::vector<NetLayer> dataLayers;
  // The blobs that no layer reads, in the order of their layers.
  Names outputs;

 private:
  void addLayer(const TextField& message);
  void nameVersions();

  ReadFields read_;
  std::deque<std::string> versionNames_;
};

}  // namespace tomnn::caffe
