#include "mnn/file/write/net_survey.hpp"

#include <flatbuffers/reflection.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "mnn/file/record.hpp"
#include "mnn_generated.h"
#include "support/text.hpp"

namespace tomnn {
namespace {

namespace wire = ::mnn;
using flatbuffers::Table;
using flatbuffers::uoffset_t;
using Ops = flatbuffers::Vector<flatbuffers::Offset<wire::Op>>;

class Surveyor {
 public:
  Surveyor(std::span<const uint8_t> structure, const PayloadStream& tail)
      : structure_(structure),
        tail_(tail),
        opTable_(net_schema::tableNamed("Op")),
        opTypes_(*net_schema::enumerationOf(*opTable_.fields()->LookupByKey("type"))) {}

  NetSurvey run() {
    const auto& net = *flatbuffers::GetRoot<wire::Net>(structure_.data());
    visitOps(net.oplists(), false);
    if (net.subgraphs() != nullptr) {
      for (const wire::SubGraphProto* body : *net.subgraphs()) visitOps(body->nodes(), true);
    }
    type_ = "Net";
    name_ = {};
    if (net.extraTensorDescribe() != nullptr) {
      for (const wire::TensorDescribe* entry : *net.extraTensorDescribe()) {
        if (entry->quantInfo() != nullptr) note("TensorDescribe.quantInfo=");
      }
    }
    return std::move(survey_);
  }

 private:
  void note(std::string fact) { survey_.facts.try_emplace({type_, std::move(fact)}, name_); }

  // What no single field tells.
  void noteCombinations(const wire::Op& op) {
    const wire::Convolution2D* convolution = op.main_as_Convolution2D();
    if (convolution != nullptr && convolution->quanParameter() != nullptr && convolution->external() != nullptr)
      note("compressed=external");
    const auto* pads = op.main_as_Pool() != nullptr ? op.main_as_Pool()->pads() : nullptr;
    // Only a short vector is in the structure.
    const bool isHere =
        pads != nullptr && reinterpret_cast<const uint8_t*>(pads) < structure_.data() + structure_.size();
    if (isHere && pads->size() == 4 && (pads->Get(0) != pads->Get(2) || pads->Get(1) != pads->Get(3)))
      note("padding=uneven");
  }

  void visitOps(const Ops* ops, bool areInBody) {
    if (ops == nullptr) return;
    std::unordered_map<int64_t, int64_t> unreadConstants;  // Their bytes, by tensor.
    for (const wire::Op* op : *ops) {
      type_ = net_schema::memberName(opTypes_, op->type());
      name_ = flatbuffers::GetStringView(op->name());
      const uoffset_t inputs = flatbuffers::VectorLength(op->inputIndexes());
      note(cat("inputs=", inputs));
      note(cat("outputs=", flatbuffers::VectorLength(op->outputIndexes())));
      noteCombinations(*op);
      if (areInBody) note("place=body");
      int64_t bytes = visitTable(*reinterpret_cast<const Table*>(op), opTable_);
      for (uoffset_t i = 0; i < inputs; ++i) bytes += std::exchange(unreadConstants[op->inputIndexes()->Get(i)], 0);
      if (op->type() == wire::OpType_Const && flatbuffers::VectorLength(op->outputIndexes()) == 1) {
        unreadConstants[op->outputIndexes()->Get(0)] += bytes;
      } else if (bytes > 0) {
        survey_.bytesByOp[std::string(type_)] += bytes;
      }
    }
    for (const auto& [tensor, bytes] : unreadConstants) {
      if (bytes > 0) survey_.bytesByOp["Const"] += bytes;
    }
  }

  // Returns the bytes of data that were not counted before.
  int64_t visitTable(const Table& table, const reflection::Object& kind) {
    const std::string_view fullName = kind.name()->string_view();
    const std::string_view kindName = fullName.substr(fullName.rfind('.') + 1);
    int64_t bytes = 0;
    for (const reflection::Field* field : *kind.fields()) {
      const uint8_t* place = table.GetAddressOf(field->offset());
      if (place == nullptr) continue;
      const std::string_view name = field->name()->string_view();
      const reflection::BaseType type = field->type()->base_type();
      if (type == reflection::Union || type == reflection::Obj) {
        // A union's tag is the field before it.
        const auto tag = [&] { return table.GetField<uint8_t>(field->offset() - sizeof(flatbuffers::voffset_t), 0); };
        const auto* inner =
            type == reflection::Obj ? &net_schema::tableOf(*field) : net_schema::unionMember(*field, tag());
        if (inner != nullptr) bytes += visitTable(*table.GetPointer<const Table*>(field->offset()), *inner);
      }
      if (&kind == &opTable_ && name != "externalPath") continue;
      note(cat(kindName, ".", name, "=", valueAt(place, *field)));
      if (type != reflection::Vector) continue;
      bytes += name == "external"
                   ? externalBytes(*table.GetPointer<const flatbuffers::Vector<int64_t>*>(field->offset()))
                   : dataBytes(place, *field, kindName == "Blob" && name != "dims");
    }
    return bytes;
  }

  // Empty but for enums, flags and small numbers.
  static std::string valueAt(const uint8_t* place, const reflection::Field& field) {
    constexpr int64_t kLargestMode = 8;
    const reflection::BaseType type = field.type()->base_type();
    if (type != reflection::Int && type != reflection::Byte && type != reflection::Bool) return {};
    const int64_t number =
        type == reflection::Int ? flatbuffers::ReadScalar<int32_t>(place) : flatbuffers::ReadScalar<int8_t>(place);
    if (const reflection::Enum* members = net_schema::enumerationOf(field))
      return std::string(net_schema::memberName(*members, number));
    return number >= 0 && number <= kLargestMode ? cat(number) : std::string();
  }

  int64_t externalBytes(const flatbuffers::Vector<int64_t>& offsetAndSizes) {
    if (offsetAndSizes.size() < 2 || !counted_.insert(~static_cast<uint64_t>(offsetAndSizes[0])).second) return 0;
    int64_t bytes = 0;
    // A stored model may claim any size.
    constexpr int64_t kLargestPart = int64_t{1} << 40;
    for (uoffset_t i = 1; i < std::min<uoffset_t>(offsetAndSizes.size(), 8); ++i)
      bytes += std::clamp<int64_t>(offsetAndSizes[i], 0, kLargestPart);
    return bytes;
  }

  // Lists of integers are sizes and axes, which are structure.
  int64_t dataBytes(const uint8_t* place, const reflection::Field& field, bool isContents) {
    const reflection::BaseType item = field.type()->element();
    if (!flatbuffers::IsScalar(item) || (item == reflection::Int && !isContents)) return 0;
    const uint64_t start = static_cast<uint64_t>(place - structure_.data()) + flatbuffers::ReadScalar<uoffset_t>(place);
    if (!counted_.insert(start).second) return 0;
    if (start >= structure_.size()) return static_cast<int64_t>(tail_.vectorBytesAt(start - structure_.size()));
    return static_cast<int64_t>(flatbuffers::GetTypeSize(item)) *
           flatbuffers::ReadScalar<uoffset_t>(&structure_[static_cast<size_t>(start)]);
  }

  std::span<const uint8_t> structure_;
  const PayloadStream& tail_;
  const reflection::Object& opTable_;
  const reflection::Enum& opTypes_;
  NetSurvey survey_;
  std::string_view type_;  // Of the op in hand.
  std::string_view name_;
  std::unordered_set<uint64_t> counted_;  // Positions in the model file, and inverted ones in the .weight file.
};

}  // namespace

NetSurvey surveyNet(std::span<const uint8_t> structure, const PayloadStream& tail) {
  return Surveyor(structure, tail).run();
}

}  // namespace tomnn
