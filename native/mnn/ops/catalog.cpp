#include "mnn/ops/catalog.hpp"

#include <algorithm>

#include "mnn/ops/row.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/ops.hpp"
#include "ops/require.hpp"

namespace tomnn {

const OpDef* findOp(std::string_view name) {
  if (name.starts_with("mnn.")) {
    const OpDef* op = rowOf(name.substr(name.find('.') + 1)).def;
    return op->name == name ? op : nullptr;
  }
  const auto found = std::ranges::find(neutralOps(), name, &OpDef::name);
  return found == neutralOps().end() ? nullptr : *found;
}

}  // namespace tomnn
