#include "mnn/code/side_files.hpp"

#include <algorithm>

#include "mnn/file/write/serializer.hpp"
#include "mnn/ops/ops.hpp"
#include "support/diagnostic.hpp"

namespace tomnn::code {
namespace {

constexpr int64_t kLongestShownList = 9;
// Express holds a file three times over while it loads it, and cannot load 2 GiB.
constexpr int64_t kBytesPerFile = int64_t{1} << 29;
constexpr size_t kOpsPerFile = 100'000;
constexpr uint64_t kLargestFile = (uint64_t{1} << 31) - (uint64_t{1} << 20);

// Appends text that is equal only for equal tables, and returns the size of their vectors.
int64_t summarize(const Record& record, std::string& summary) {
  int64_t bytes = 0;
  for (const auto& [field, value] : record.entries) {
    summary += cat(" ", field->id(), "=");
    if (const auto* integer = std::get_if<int64_t>(&value)) summary += cat(*integer);
    if (const auto* real = std::get_if<float>(&value)) summary += cat(*real);
    if (const auto* text = std::get_if<std::string>(&value)) summary += cat(text->size(), ":", *text);
    if (const auto* texts = std::get_if<Texts>(&value)) {
      for (const std::string& text : *texts) summary += cat(text.size(), ":", text);
    } else if (const auto* numbers = std::get_if<ConstantPtr>(&value)) {
      summary += cat((*numbers)->identity());
      bytes += (*numbers)->byteSize();
    } else if (const auto* records = std::get_if<Records>(&value)) {
      for (const Record& nested : *records) bytes += summarize(nested, summary);
    }
  }
  summary += ';';
  return bytes;
}

// Only the number of its operands and results is left of its place in the graph.
Record detached(Record op) {
  op.remove("name");
  for (const char* list : {"inputIndexes", "outputIndexes"}) op.setInts(list, Ints(op.ints(list).size(), 0));
  return op;
}

}  // namespace

Settings::Settings(const Record* table) {
  if (table != nullptr) add(*table);
}

void Settings::add(const Record& table) {
  for (const auto& [field, value] : table.entries) {
    const std::string_view name = field->name()->string_view();
    std::string text;
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      // The runtime takes these types from the operands.
      const bool isAdvisory = name.starts_with('T') || name == "dType" || name == "srcT" || name == "source";
      if (*integer == field->default_integer() || isAdvisory) continue;
      text =
          net_schema::enumerationOf(*field) != nullptr ? cat(net_schema::memberName(*field, *integer)) : cat(*integer);
    } else if (const auto* real = std::get_if<float>(&value)) {
      if (*real == static_cast<float>(field->default_real())) continue;
      text = cat(*real);
    } else if (const auto* numbers = std::get_if<ConstantPtr>(&value)) {
      if ((*numbers)->count() == 0) continue;
      if ((*numbers)->element() == Element::I32 && (*numbers)->count() <= kLongestShownList)
        text = cat(toInts(**numbers));
    } else if (name == "common") {
      add(std::get<Records>(value).front());
      continue;
    }
    fields.push_back(name);
    holdsData |= text.empty();
    if (!text.empty()) shown.push_back(cat(name, "=", text));
  }
}

std::string SideFiles::addConstant(const Record& blob, std::string_view name) {
  Record op = newOp(mnn_op::Const);
  op.set("main", Records{blob});
  op.setInts("outputIndexes", {0});
  return store(op, name);
}

std::string SideFiles::addConstant(const ConstantPtr& data, const Ints& dims, bool isHalf, std::string_view name) {
  Record blob = *newOp(mnn_op::Const).child("main");
  blob.setInts("dims", dims);
  if (isHalf) blob.setMember("dataType", "DT_HALF");
  blob.set(isHalf ? "uint8s" : "float32s", data);
  return addConstant(blob, name);
}

std::string SideFiles::addOp(const Record& op, std::string_view name) { return store(detached(op), name); }

std::string SideFiles::addModule(const Record& op) {
  std::string summary;
  summarize(detached(op), summary);
  std::string& fileName = nameByContents_[summary];
  if (fileName.empty()) {
    fileName = cat(stem_, "_", names_.claim(op.member("type"), ""), ".mnn");
    append(modules_.emplace_back(Net{fileName}), op, "result");
  }
  return fileName;
}

std::string SideFiles::store(const Record& op, std::string_view name) {
  std::string summary;
  const int64_t bytes = summarize(op, summary);
  std::string& stored = nameByContents_[summary];
  if (!stored.empty()) return stored;
  stored = names_.claim(name, op.member("type"));
  if (weights_.empty() || weights_.back().bytes + bytes > kBytesPerFile || weights_.back().ops.size() > kOpsPerFile)
    weights_.push_back({cat(stem_, "_weights", weights_.empty() ? "" : cat("_", weights_.size() + 1), ".mnn")});
  weights_.back().bytes += bytes;
  append(weights_.back(), op, stored);
  return stored;
}

// The first result has the op's name, and the others "name:1" and so on.
void SideFiles::append(Net& net, Record op, const std::string& name) {
  const auto addTensor = [&](std::string tensor) {
    net.tensors.push_back(std::move(tensor));
    return std::ssize(net.tensors) - 1;
  };
  Ints operands = op.ints("inputIndexes");
  for (size_t i = 0; i < operands.size(); ++i) {
    operands[i] = addTensor(cat(name, ".", i));
    Record& input = net.ops.emplace_back(newOp(mnn_op::Input));
    input.child("main")->setMember("dformat", "NCHW");
    input.set("name", net.tensors.back());
    input.setInts("outputIndexes", {operands[i]});
  }
  Ints results = op.ints("outputIndexes");
  for (size_t i = 0; i < results.size(); ++i) results[i] = addTensor(i == 0 ? name : cat(name, ":", i));
  op.set("name", name);
  op.setInts("inputIndexes", operands);
  op.setInts("outputIndexes", results);
  net.ops.push_back(std::move(op));
}

std::vector<std::string> SideFiles::weightFileNames() const {
  std::vector<std::string> names;
  for (const Net& net : weights_) names.push_back(net.fileName);
  return names;
}

std::vector<GeneratedFile> SideFiles::finish() {
  struct Contents {
    flatbuffers::DetachedBuffer structure;
    PayloadStream tail;
  };
  std::vector<GeneratedFile> files;
  for (std::vector<Net>* nets : {&weights_, &modules_}) {
    for (Net& net : *nets) {
      Record root(net_schema::net());
      root.set("oplists", std::move(net.ops));
      root.set("tensorName", std::move(net.tensors));
      const auto contents = std::make_shared<Contents>();
      contents->structure = serialize(root, contents->tail);
      const uint64_t size = contents->structure.size() + contents->tail.size();
      if (size > kLargestFile) {
        fail(Code::LimitExceeded, "the model has a weight of 2 GiB or more, which Express cannot load",
             "Use --driver, or compress the weights.");
      }
      files.push_back({net.fileName, false, size, [contents](Sink& sink) {
                         const flatbuffers::DetachedBuffer& head = contents->structure;
                         sink.append(std::as_bytes(std::span(head.data(), head.size())));
                         TileBuffers buffers;
                         while (!contents->tail.finished()) contents->tail.step(sink, buffers);
                       }});
    }
  }
  return files;
}

}  // namespace tomnn::code
