// The framework-neutral op set. Conventions are ONNX's: channels first, NumPy broadcasting, 64-bit sizes and indexes.
// Each comment gives (operands){attributes}. An axis attribute may be negative only while the rank is unknown.
#pragma once

#include "ir/op.hpp"

// Ops whose attributes mean the same share their keys.
namespace tomnn::attr {
inline constexpr Key<int64_t> axis{"axis"}, normalizedAxes{"axes"}, group{"group", 1};
inline constexpr Key<int64_t> lowestCode{"min"}, highestCode{"max"}, bits{"bits", 8};
inline constexpr Key<Ints> axes{"axes"}, perm{"perm"}, steps{"steps"}, outputPads{"outputPads", {}};
inline constexpr Key<float> alpha{"alpha"}, min{"min"}, max{"max"}, ratio{"ratio"}, epsilon{"epsilon"};
inline constexpr Key<float> low{"low"}, high{"high"}, mean{"mean"}, scale{"scale"};
inline constexpr Key<std::string> to{"to"}, mode{"mode"}, reduction{"reduction"};
inline constexpr Key<bool> allowZero{"allowZero"}, nonNegative{"nonNegative"}, keepDims{"keepDims"};
inline constexpr Key<bool> largest{"largest"}, rms{"rms"};
inline constexpr Key<bool> zeroIfEmpty{"zeroIfEmpty"};  // The mean of no elements is 0.
inline constexpr Key<bool> halfUp{"halfUp"};            // Ties are rounded up, and not to even.
}  // namespace tomnn::attr

namespace tomnn::op {

// unary.cpp. All take floats; Abs, Neg, Sign and Relu take integers too. Round goes to the nearest even integer.
extern const OpDef Abs, Neg, Sign, Floor, Ceil, Round, Sqrt, Rsqrt, Reciprocal, Exp, Log, Sin, Cos, Tan, Asin, Acos,
    Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Sigmoid, Softplus, Relu, Gelu, GeluTanh, Silu, HardSwish;
extern const OpDef LeakyRelu;  // (x){alpha}
extern const OpDef Clip;       // (x){min, max}, for floats. A bound may be infinite.
extern const OpDef Not;
extern const OpDef Cast;  // (x){to}, an Element's name. Floats are rounded towards zero, and integers wrap.
extern const OpDef Identity;
extern const OpDef Dropout;  // (x){ratio}. The identity, except to MNN's training tools.

// binary.cpp. Both operands have one element type. Integer Div rounds towards zero; FloorMod has the divisor's sign,
// and Mod the dividend's. Pow, Atan2 and PRelu (x, slope) take floats only.
extern const OpDef Add, Sub, Mul, Div, Pow, Min, Max, FloorMod, Mod, Atan2, PRelu;
extern const OpDef Equal, NotEqual, Greater, GreaterOrEqual;
extern const OpDef And, Or, Xor;
extern const OpDef BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight;
extern const OpDef Select;  // (condition, a, b)

// reshape.cpp
extern const OpDef Shape;
// (x, shape){allowZero}. One -1 takes what is left; a 0 copies x's dimension unless `allowZero` is set.
extern const OpDef Reshape;
extern const OpDef Squeeze, Unsqueeze;  // (x){axes}

// movement.cpp
extern const OpDef Transpose;  // (x){perm}
extern const OpDef Concat;     // (x...){axis}
// (x, starts, ends){axes, steps}. Negative bounds count from the end, and all are clamped.
extern const OpDef Slice;
extern const OpDef Expand;  // (x, shape). Broadcasts both ways.
extern const OpDef Tile;    // (x, repeats)
// (x, pads, value){mode}: "constant", "reflect", "symmetric", "edge" or "wrap". The pads are all the beginnings, then
// all the ends; a negative one crops. The value is a scalar.
extern const OpDef Pad;

// indexing.cpp. Negative indexes count from the end, unless the flag `nonNegative` promises that there is none.
extern const OpDef Gather;          // (x, indexes){axis, nonNegative}
extern const OpDef GatherElements;  // (x, indexes){axis, nonNegative}
extern const OpDef GatherND;        // (x, indexes){nonNegative}
// (x, indexes, updates){reduction, nonNegative}: "none", "add", "mul", "min" or "max".
extern const OpDef ScatterND;
extern const OpDef ScatterElements;  // The same, with {axis}.
extern const OpDef NonZero;          // (x) -> i64[count, rank]
extern const OpDef Range;            // (start, limit, step), all scalars.

// reduce.cpp. A reduction takes no booleans.
extern const OpDef ReduceSum, ReduceMean, ReduceProd, ReduceMin, ReduceMax;  // (x){axes, keepDims, zeroIfEmpty}
extern const OpDef ArgMin, ArgMax;  // (x){axis}. Drops the axis; the first of equals wins.
extern const OpDef CumSum;          // (x){axis}. Inclusive, from the front.
// (x, k){axis, largest} -> values, indexes. Sorted; the first of equals comes first.
extern const OpDef TopK;

// normalization.cpp
extern const OpDef Softmax;  // (x){axis}
// (x[, scale, bias]){normalizedAxes, epsilon, rms}. That many of the last axes are normalised, and the scale and bias
// broadcast to them. With `rms` the mean is not subtracted.
extern const OpDef LayerNorm;
extern const OpDef BatchNorm;  // (x, scale, bias, mean, variance){epsilon}, along axis 1.

// matmul.cpp
extern const OpDef MatMul;  // (a, b), with NumPy's rules.

// convolution.cpp, over any number of spatial axes. window.hpp makes the attributes.
extern const OpDef Conv;           // (x, w[O, I/group, ...][, bias]){strides, dilations, pads, same, group}
extern const OpDef ConvTranspose;  // (x, w[I, O/group, ...][, bias]){strides, dilations, pads, outputPads, group}

// quantization.cpp. `scale` and `zero` are floats of one shape: scalars, or of x's rank with dimensions that divide
// x's, so that an entry serves one block.
// (x, scale, zero){to, lowestCode, highestCode, halfUp}: clamp(round(x / scale) + zero)
extern const OpDef Quantize;
extern const OpDef Dequantize;  // (q, scale, zero){bits}: (q - zero) * scale. `bits` is how many q really uses.

// random.cpp
extern const OpDef RandomUniform;  // (shape){low, high}
extern const OpDef RandomNormal;   // (shape){mean, scale}

// control_flow.cpp
// (condition), with a then and an else region that have no arguments.
extern const OpDef If;
// (trip count, condition, carried...) -> carried..., stacked.... The body takes (iteration, carried...) and returns
// (condition, carried..., stacked...); a stacked result gains a first axis, with one entry for each iteration.
extern const OpDef Loop;

}  // namespace tomnn::op
