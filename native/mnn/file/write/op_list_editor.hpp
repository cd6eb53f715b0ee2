// Replaces an op of a stored graph by several.
#pragma once

#include <string_view>

#include "mnn/file/net_editor.hpp"

namespace tomnn {

class OpListEditor {
 public:
  // Of a Net or a SubGraphProto.
  explicit OpListEditor(Record& body) : net_(body) {}

  // Offers each op. `rewrite` either adds ops, of which the last takes the op's name and result, or leaves it.
  template <class Rewrite>
  void run(const Rewrite& rewrite) {
    for (Record& op : net_.earlierOps()) {
      current_ = &op;
      const size_t before = net_.opCount();
      rewrite(op);
      finishOp(net_.opCount() > before);
    }
    net_.finish();
  }

  // Returns the index of the new op's result. The parameter lasts until the next op is added.
  int64_t add(const OpDef& kind, const Ints& inputs);
  Record& parameter() { return net_.lastParameters(); }

  int64_t constant(const ConstantPtr& value);
  int64_t unary(std::string_view function, int64_t x);
  int64_t binary(std::string_view function, int64_t a, int64_t b);

 private:
  void finishOp(bool isReplaced);

  mnn_file::NetEditor net_;
  Record* current_ = nullptr;
};

}  // namespace tomnn
