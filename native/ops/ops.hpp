// The framework-neutral op set. Conventions are ONNX's: channels first, NumPy broadcasting, 64-bit sizes and indexes.
// Each comment gives (operands){attributes}. An axis attribute may be negative only while the rank is unknown.
#pragma once

#include "ops/declaration.hpp"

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
TOMNN_OPS(Abs, Neg, Sign, Floor, Ceil, Round, Sqrt, Rsqrt, Reciprocal, Exp, Log, Sin, Cos, Tan, Asin, Acos, Atan, Sinh,
          Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Sigmoid, Softplus, Relu, Gelu, GeluTanh, Silu, HardSwish);
TOMNN_OPS(LeakyRelu);  // (x){alpha}
TOMNN_OPS(Clip);       // (x){min, max}, for floats. A bound may be infinite.
TOMNN_OPS(Not);
TOMNN_OPS(Cast);  // (x){to}, an Element's name. Floats are rounded towards zero, and integers wrap.
TOMNN_OPS(Identity);
TOMNN_OPS(Dropout);  // (x){ratio}. The identity, except to MNN's training tools.

// binary.cpp. Both operands have one element type. Integer Div rounds towards zero; FloorMod has the divisor's sign,
// and Mod the dividend's. Pow, Atan2 and PRelu (x, slope) take floats only.
TOMNN_OPS(Add, Sub, Mul, Div, Pow, Min, Max, FloorMod, Mod, Atan2, PRelu);
TOMNN_OPS(Equal, NotEqual, Greater, GreaterOrEqual);
TOMNN_OPS(And, Or, Xor);
TOMNN_OPS(BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight);
TOMNN_OPS(Select);  // (condition, a, b)

// reshape.cpp
TOMNN_OPS(Shape);
// (x, shape){allowZero}. One -1 takes what is left; a 0 copies x's dimension unless `allowZero` is set.
TOMNN_OPS(Reshape);
TOMNN_OPS(Squeeze, Unsqueeze);  // (x){axes}

// movement.cpp
TOMNN_OPS(Transpose);  // (x){perm}
TOMNN_OPS(Concat);     // (x...){axis}
// (x, starts, ends){axes, steps}. Negative bounds count from the end, and all are clamped.
TOMNN_OPS(Slice);
TOMNN_OPS(Expand);  // (x, shape). Broadcasts both ways.
TOMNN_OPS(Tile);    // (x, repeats)
// (x, pads, value){mode}: "constant", "reflect", "symmetric", "edge" or "wrap". The pads are all the beginnings, then
// all the ends; a negative one crops. The value is a scalar.
TOMNN_OPS(Pad);

// indexing.cpp. Negative indexes count from the end, unless the flag `nonNegative` promises that there is none.
TOMNN_OPS(Gather);          // (x, indexes){axis, nonNegative}
TOMNN_OPS(GatherElements);  // (x, indexes){axis, nonNegative}
TOMNN_OPS(GatherND);        // (x, indexes){nonNegative}
// (x, indexes, updates){reduction, nonNegative}: "none", "add", "mul", "min" or "max".
TOMNN_OPS(ScatterND);
TOMNN_OPS(ScatterElements);  // The same, with {axis}.
TOMNN_OPS(NonZero);          // (x) -> i64[count, rank]
TOMNN_OPS(Range);            // (start, limit, step), all scalars.

// reduce.cpp. A reduction takes no booleans.
TOMNN_OPS(ReduceSum, ReduceMean, ReduceProd, ReduceMin, ReduceMax);  // (x){axes, keepDims, zeroIfEmpty}
TOMNN_OPS(ArgMin, ArgMax);  // (x){axis}. Drops the axis; the first of equals wins.
TOMNN_OPS(CumSum);          // (x){axis}. Inclusive, from the front.
// (x, k){axis, largest} -> values, indexes. Sorted; the first of equals comes first.
TOMNN_OPS(TopK);

// normalization.cpp
TOMNN_OPS(Softmax);  // (x){axis}
// (x[, scale, bias]){normalizedAxes, epsilon, rms}. That many of the last axes are normalised, and the scale and bias
// broadcast to them. With `rms` the mean is not subtracted.
TOMNN_OPS(LayerNorm);
TOMNN_OPS(BatchNorm);  // (x, scale, bias, mean, variance){epsilon}, along axis 1.

// matmul.cpp
TOMNN_OPS(MatMul);  // (a, b), with NumPy's rules.

// convolution.cpp, over any number of spatial axes. window.hpp makes the attributes.
TOMNN_OPS(Conv);           // (x, w[O, I/group, ...][, bias]){strides, dilations, pads, same, group}
TOMNN_OPS(ConvTranspose);  // (x, w[I, O/group, ...][, bias]){strides, dilations, pads, outputPads, group}

// quantization.cpp. `scale` and `zero` are floats of one shape: scalars, or of x's rank with dimensions that divide
// x's, so that an entry serves one block.
// (x, scale, zero){to, lowestCode, highestCode, halfUp}: clamp(round(x / scale) + zero)
TOMNN_OPS(Quantize);
TOMNN_OPS(Dequantize);  // (q, scale, zero){bits}: (q - zero) * scale. `bits` is how many q really uses.

// random.cpp
TOMNN_OPS(RandomUniform);  // (shape){low, high}
TOMNN_OPS(RandomNormal);   // (shape){mean, scale}

// control_flow.cpp
// (condition), with a then and an else region that have no arguments.
TOMNN_OPS(If);
// (trip count, condition, carried...) -> carried..., stacked.... The body takes (iteration, carried...) and returns
// (condition, carried..., stacked...); a stacked result gains a first axis, with one entry for each iteration.
TOMNN_OPS(Loop);

}  // namespace tomnn::op
