#include "mnn/ops/catalog.hpp"

#include <algorithm>
#include <vector>

#include "mnn/ops/row.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/ops.hpp"
#include "ops/require.hpp"

namespace tomnn {
namespace {

std::vector<const OpDef*> neutralOps() {
  using namespace op;  // NOLINT(google-build-using-namespace): the list is all of them.
  // clang-format off
  std::vector<const OpDef*> ops{
      &Abs, &Neg, &Sign, &Floor, &Ceil, &Round, &Sqrt, &Rsqrt, &Reciprocal, &Exp, &Log, &Sin, &Cos, &Tan, &Asin,
      &Acos, &Atan, &Sinh, &Cosh, &Tanh, &Asinh, &Acosh, &Atanh, &Erf, &Sigmoid, &Softplus, &Relu, &Gelu, &GeluTanh,
      &Silu, &HardSwish, &LeakyRelu, &Clip, &Not, &Cast, &Identity, &Dropout, &Add, &Sub, &Mul, &Div, &Pow, &Min,
      &Max, &FloorMod, &Mod, &Atan2, &PRelu, &Equal, &NotEqual, &Greater, &GreaterOrEqual, &And, &Or, &Xor, &BitAnd,
      &BitOr, &BitXor, &ShiftLeft, &ShiftRight, &Select, &Shape, &Reshape, &Squeeze, &Unsqueeze, &Transpose, &Concat,
      &Slice, &Expand, &Tile, &Pad, &Gather, &GatherElements, &GatherND, &ScatterND, &ScatterElements, &NonZero,
      &Range, &ReduceSum, &ReduceMean, &ReduceProd, &ReduceMin, &ReduceMax, &ArgMin, &ArgMax, &CumSum, &TopK,
      &Softmax, &LayerNorm, &BatchNorm, &MatMul, &Conv, &ConvTranspose, &Quantize, &Dequantize, &RandomUniform,
      &RandomNormal, &If, &Loop, &Require};
  // clang-format on
  ops.insert(ops.end(), compositeOps().begin(), compositeOps().end());
  return ops;
}

}  // namespace

const OpDef* findOp(std::string_view name) {
  static const std::vector<const OpDef*> kOps = neutralOps();
  if (name.starts_with("mnn.")) {
    const OpDef* op = rowOf(name.substr(name.find('.') + 1)).def;
    return op->name == name ? op : nullptr;
  }
  const auto found = std::ranges::find(kOps, name, &OpDef::name);
  return found == kOps.end() ? nullptr : *found;
}

}  // namespace tomnn
