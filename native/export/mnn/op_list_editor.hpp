// Replaces an op of a stored graph by several.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "ops/mnn/enum_fields.hpp"

namespace tomnn {

class OpListEditor {
 public:
  // Of a Net or a SubGraphProto.
  explicit OpListEditor(Record& body);

  // Offers each op. `rewrite` either adds ops, of which the last takes the op's name and result, or leaves it.
  template <class Rewrite>
  void run(const Rewrite& rewrite) {
    for (Record& op : body_.records(opList_)) {
      current_ = &op;
      const size_t before = ops_.size();
      rewrite(op);
      finishOp(ops_.size() > before);
    }
    finish();
  }

  // Returns the index of the new op's result. The parameter lasts until the next op is added.
  int64_t add(std::string_view type, const Ints& inputs, std::string_view table = {});
  Record& parameter() { return *ops_.back().child("main"); }

  int64_t constant(const ConstantPtr& value);
  int64_t unary(std::string_view function, int64_t x);
  int64_t binary(std::string_view function, int64_t a, int64_t b);

 private:
  void finishOp(bool isReplaced);
  void finish();

  Record& body_;
  const char* opList_;
  const char* nameList_;
  Texts names_;
  std::unordered_set<std::string> takenNames_;
  Records ops_;
  Record* current_ = nullptr;
};

}  // namespace tomnn
