#include "mnn/file/write/net_survey.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "mnn/file/write/payload.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// Empty but for enums, flags and small numbers.
std::string shownValueOf(const Record::Entry& entry) {
  constexpr int64_t kLargestMode = 8;
  const auto* number = std::get_if<int64_t>(&entry.value);
  if (number == nullptr) return {};
  if (net_schema::enumerationOf(*entry.field) != nullptr)
    return std::string(net_schema::memberName(*entry.field, *number));
  return *number >= 0 && *number <= kLargestMode ? cat(*number) : std::string();
}

class Surveyor {
 public:
  NetSurvey run(const Record& net) {
    visitOps(net.records("oplists"), false);
    for (const Record& body : net.records("subgraphs")) visitOps(body.records("nodes"), true);
    type_ = "Net";
    name_ = {};
    visitDescriptions(net);
    for (const Record& body : net.records("subgraphs")) visitDescriptions(body);
    return std::move(survey_);
  }

 private:
  void visitDescriptions(const Record& body) {
    for (const Record& entry : body.records("extraTensorDescribe")) {
      if (entry.has("quantInfo")) note(describesCodes(entry) ? "TensorDescribe.quantInfo=" : "tensor=float32");
    }
  }

  void note(std::string fact) { survey_.facts.try_emplace({type_, std::move(fact)}, name_); }

  // What no single field tells.
  void noteCombinations(const Record& table) {
    if (table.type() == "Convolution2D" && table.has("quanParameter") && table.has("external"))
      note("compressed=external");
    const Ints pads = table.type() == "Pool" ? table.ints("pads") : Ints();
    if (pads.size() == 4 && (pads[0] != pads[2] || pads[1] != pads[3])) note("padding=uneven");
  }

  void visitOps(std::span<const Record> ops, bool areInBody) {
    std::unordered_map<int64_t, int64_t> unreadConstants;  // Their bytes, by tensor.
    for (const Record& op : ops) {
      type_ = op.member("type");
      name_ = op.text("name");
      ++survey_.ops[std::string(type_)];
      const Ints inputs = op.ints("inputIndexes");
      const Ints outputs = op.ints("outputIndexes");
      note(cat("inputs=", inputs.size()));
      note(cat("outputs=", outputs.size()));
      if (areInBody) note("place=body");
      if (op.has("externalPath")) note("Op.externalPath=");
      int64_t bytes = op.has("main") ? visitTable(*op.child("main")) : 0;
      for (const int64_t input : inputs) bytes += std::exchange(unreadConstants[input], 0);
      if (type_ == "Const" && outputs.size() == 1) {
        unreadConstants[outputs.front()] += bytes;
      } else if (bytes > 0) {
        survey_.bytesByOp[std::string(type_)] += bytes;
      }
    }
    for (const auto& [tensor, bytes] : unreadConstants) {
      if (bytes > 0) survey_.bytesByOp["Const"] += bytes;
    }
  }

  // Returns the bytes of data that were not counted before.
  int64_t visitTable(const Record& table) {
    noteCombinations(table);
    int64_t bytes = 0;
    for (const Record::Entry& entry : table.entries) {
      if (entry.isDefault()) continue;
      const std::string_view name = entry.field->name()->string_view();
      note(cat(table.type(), ".", name, "=", shownValueOf(entry)));
      if (name == "external") {
        bytes += externalBytes(table.ints("external"));
      } else if (entry.field->type()->base_type() == reflection::Obj) {
        bytes += visitTable(std::get<Records>(entry.value).front());
      } else if (net_schema::holdsData(*entry.field)) {
        const PayloadPtr data = payloadOf(table, entry.field->name()->c_str());
        if (counted_.insert(data->identity()).second) bytes += static_cast<int64_t>(data->byteSize());
      }
    }
    return bytes;
  }

  int64_t externalBytes(const Ints& offsetAndSizes) {
    if (offsetAndSizes.size() < 2 || !counted_.insert(static_cast<uint64_t>(offsetAndSizes[0])).second) return 0;
    int64_t bytes = 0;
    // A stored model may claim any size.
    constexpr int64_t kLargestPart = int64_t{1} << 40;
    for (size_t i = 1; i < std::min<size_t>(offsetAndSizes.size(), 8); ++i)
      bytes += std::clamp<int64_t>(offsetAndSizes[i], 0, kLargestPart);
    return bytes;
  }

  NetSurvey survey_;
  std::string_view type_;  // Of the op in hand.
  std::string_view name_;
  std::unordered_set<uint64_t> counted_;  // The identities of vectors, and positions in the .weight file.
};

}  // namespace

NetSurvey surveyNet(const Record& net) { return Surveyor().run(net); }

}  // namespace tomnn
