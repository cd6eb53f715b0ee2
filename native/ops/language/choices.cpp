#include "ops/constants/recipes.hpp"
#include "ops/evaluation.hpp"
#include "ops/inference.hpp"
#include "ops/language/ops.hpp"

namespace tomnn::op {
namespace {

Types inferLastRows(const Call& call) {
  requireInteger(call, 1);
  require(call.type(0).rank() == 4 && call.type(1).count() == 1, "it takes rows and one index");
  Dims dims = call.type(0).dims();
  dims[0] = Dim::unknown();
  return {{call.type(0).element, dims}};
}

Constants evaluateLastRows(const Call& call, const Types& /*results*/) {
  const int64_t rows = call.constant(0)->dims()[0];
  const int64_t first = checkedAxis(toInts(*call.constant(1))[0], rows);
  return {recipe::sliced(call.constant(0), 0, first, rows - first)};
}

}  // namespace

const OpDef Experts{"Experts", 3, 3, inferLikeFloatOperand};
const OpDef LastRows{"LastRows", 2, 2, inferLastRows, evaluateLastRows};

}  // namespace tomnn::op
