// What the views of the source's graph and of the converted one share: tensors, weights and attributes as JSON.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "import/common/import.hpp"
#include "ir/graph.hpp"
#include "support/json.hpp"

namespace tomnn::view {

class GraphJson {
 public:
  explicit GraphJson(const ImportedModel& model);
  virtual ~GraphJson() = default;

  // Lacks only the blockers.
  json::Object object();

 protected:
  virtual std::vector<std::string> nodesOf(const Region& region) = 0;
  // The values that are drawn in place of this one.
  virtual Values shownFor(Value* value) { return value->constant() ? Values{} : Values{value}; }

  std::string body(const Region& region);
  // As indexes into the list of tensors.
  std::string tensors(const Values& values);
  std::string weight(const std::string& name, const Constant& constant) const;
  // Without those that are weights.
  static void addAttributes(json::Object& object, std::span<const Attribute> all);
  static void addList(json::Object& object, std::string_view name, const std::vector<std::string>& items);

  const Graph& graph_;

 private:
  json::Object typeObject(const std::string& name, const Type& type) const;
  std::string extent(const Dim& dim) const;

  // A graph that was read from a .mnn file does not know the types of its elements.
  bool hasTypes_;
  std::vector<std::string> tensors_;
  std::vector<uint32_t> places_;  // By value id: one more than its index in `tensors_`, or 0.
};

// The source's own nodes, each in place of all the ops that it was imported as.
json::Object sourceGraph(const ImportedModel& model);
// One node for each op.
json::Object convertedGraph(const ImportedModel& model);

}  // namespace tomnn::view
