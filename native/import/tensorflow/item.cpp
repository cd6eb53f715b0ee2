#include "import/tensorflow/item.hpp"

#include <set>

#include "support/text.hpp"

namespace tomnn::tensorflow {

Item Faults::add(std::vector<Diagnostic> diagnostics, const Items& causes) {
  Fault fault{std::move(diagnostics)};
  for (const Item& cause : causes) {
    if (cause.fault != 0) fault.causes.push_back(cause.fault);
  }
  Item item;
  if (fault.diagnostics.empty() && fault.causes.empty()) return item;
  item.fault = static_cast<uint32_t>(faults_.size());
  faults_.push_back(std::move(fault));
  return item;
}

std::vector<Diagnostic> Faults::behind(const Items& items, size_t since) const {
  std::vector<bool> matters(faults_.size());
  for (const Item& item : items) matters[item.fault] = true;
  for (size_t i = faults_.size(); i-- > since;) {
    for (const uint32_t cause : faults_[i].causes) matters[cause] = matters[cause] || matters[i];
  }
  std::vector<Diagnostic> diagnostics;
  std::set<std::string> seen;
  for (size_t i = since; i < faults_.size(); ++i) {
    for (const Diagnostic& found : faults_[i].diagnostics) {
      // One message for a file or an unfrozen graph, not one for each variable.
      const bool isGeneral = found.op.starts_with("Var");
      if (matters[i] && seen.insert(cat(isGeneral ? "" : found.node, "\n", found.message)).second)
        diagnostics.push_back(found);
    }
  }
  return diagnostics;
}

}  // namespace tomnn::tensorflow
