#include "mnn/code/builders.hpp"

#include <algorithm>
#include <array>

namespace tomnn::code {
namespace {

struct Builder {
  const char* kind;
  Phrase pattern;
};

// Python's broadcast_to refuses some valid shapes, and its shape gives a tensor in which a Reshape reads 0 otherwise.
constexpr auto kBuilders = std::to_array<Builder>({
    {"ADD", {"$0 + $1", "$0 + $1"}},
    {"SUB", {"$0 - $1", "$0 - $1"}},
    {"MUL", {"$0 * $1", "$0 * $1"}},
    {"REALDIV", {"$0 / $1", "$0 / $1"}},
    {"POW", {"F.pow($0, $1)", "_Pow($0, $1)"}},
    {"MOD", {"F.mod($0, $1)", "_Mod($0, $1)"}},
    {"ATAN2", {"F.atan2($0, $1)", "_Atan2($0, $1)"}},
    {"MINIMUM", {"F.minimum($0, $1)", "_Minimum($0, $1)"}},
    {"MAXIMUM", {"F.maximum($0, $1)", "_Maximum($0, $1)"}},
    {"EQUAL", {"F.equal($0, $1)", "_Equal($0, $1)"}},
    {"NOTEQUAL", {"F.not_equal($0, $1)", "_NotEqual($0, $1)"}},
    {"GREATER", {"F.greater($0, $1)", "_Greater($0, $1)"}},
    {"GREATER_EQUAL", {"F.greater_equal($0, $1)", "_GreaterEqual($0, $1)"}},
    {"LESS", {"F.less($0, $1)", "_Less($0, $1)"}},
    {"LESS_EQUAL", {"F.less_equal($0, $1)", "_LessEqual($0, $1)"}},
    {"BITWISE_AND", {"F.bitwise_and($0, $1)", "_BitwiseAnd($0, $1)"}},
    {"BITWISE_OR", {"F.bitwise_or($0, $1)", "_BitwiseOr($0, $1)"}},
    {"BITWISE_XOR", {"F.bitwise_xor($0, $1)", "_BitwiseXor($0, $1)"}},
    {"NEG", {"-$0", "_Negative($0)"}},
    {"SILU", {"", "_Silu($0)"}},
    {"HARDSWISH", {"", "_Hardswish($0)"}},
    {"ReduceSUM", {"F.reduce_sum($0, $dim, $keepDims)", "_ReduceSum($0, $dim, $keepDims)"}},
    {"ReduceMEAN", {"F.reduce_mean($0, $dim, $keepDims)", "_ReduceMean($0, $dim, $keepDims)"}},
    {"ReducePROD", {"F.reduce_prod($0, $dim, $keepDims)", "_ReduceProd($0, $dim, $keepDims)"}},
    {"ReduceMINIMUM", {"F.reduce_min($0, $dim, $keepDims)", "_ReduceMin($0, $dim, $keepDims)"}},
    {"ReduceMAXIMUM", {"F.reduce_max($0, $dim, $keepDims)", "_ReduceMax($0, $dim, $keepDims)"}},
    {"DT_FLOAT", {"F.cast($0, F.float)", "_Cast<float>($0)"}},
    {"DT_INT32", {"F.cast($0, F.int)", "_Cast<int>($0)"}},
    {"DT_INT8", {"F.cast($0, F.int8)", "_Cast<int8_t>($0)"}},
    {"DT_UINT8", {"F.cast($0, F.uint8)", "_Cast<uint8_t>($0)"}},
    {"BroadcastTo", {"", "_BroadcastTo($0, $1)"}},
    {"Concat", {"F.concat($all, $axis)", "_Concat($all, $axis)"}},
    {"ConvertTensor", {"F.convert($0, $dest)", "_Convert($0, $dest)"}},
    {"GatherElements", {"", "_GatherElements($0, $1, $2)"}},
    {"GatherND", {"F.gather_nd($0, $1)", "_GatherND($0, $1)"}},
    {"GatherV2", {"", "_GatherV2($0, $1, $2)"}},
    {"MatMul", {"F.matmul($0, $1, $transposeA, $transposeB)", "_MatMul($0, $1, $transposeA, $transposeB)"}},
    {"Permute", {"F.transpose($0, $dims)", "_Permute($0, $dims)"}},
    {"MatrixBandPart", {"F.matrix_band_part($0, $1, $2)", "_MatrixBandPart($0, $1, $2)"}},
    {"Range", {"F.range($0, $1, $2)", "_Range($0, $1, $2)"}},
    {"ReLU", {"F.relu($0, $slope)", "_Relu($0, $slope)"}},
    {"ReLU6", {"F.relu6($0, $minValue, $maxValue)", "_Relu6($0, $minValue, $maxValue)"}},
    {"Reshape", {"F.reshape($0, $dims)", "_Reshape($0, INTS$dims)"}},
    {"Select", {"F.select($0, $1, $2)", "_Select($0, $1, $2)"}},
    {"Sigmoid", {"F.sigmoid($0)", "_Sigmoid($0)"}},
    {"Softmax", {"F.softmax($0, $axis)", "_Softmax($0, $axis)"}},
    {"Squeeze", {"F.squeeze($0, $squeezeDims)", "_Squeeze($0, $squeezeDims)"}},
    {"TanH", {"F.tanh($0)", "_Tanh($0)"}},
    {"Tile", {"F.tile($0, $1)", "_Tile($0, $1)"}},
    {"Unsqueeze", {"F.unsqueeze($0, $squeezeDims)", "_Unsqueeze($0, $squeezeDims)"}},
});

constexpr std::string_view kUnaryBuilders =
    " ABS ACOS ACOSH ASIN ASINH ATAN ATANH CEIL COS COSH ERF ERFC ERFINV EXP EXPM1 FLOOR GELU LOG LOG1P RECIPROCAL "
    "ROUND RSQRT SIGMOID SIGN SIN SINH SQRT SQUARE TAN TANH ";

}  // namespace

Phrase builderOf(std::string_view kind) {
  const auto found = std::ranges::find_if(kBuilders, [&](const Builder& builder) { return builder.kind == kind; });
  return found != kBuilders.end() ? found->pattern : Phrase{"", ""};
}

bool hasUnaryBuilder(std::string_view operation) {
  return kUnaryBuilders.find(cat(" ", operation, " ")) != std::string_view::npos;
}

}  // namespace tomnn::code
