// What the GPU backends of MNN 3.6.1 accept and then compute wrongly. Lowering asks `Target::suffers` before it works
// around one. OpenCL's are those of either of its modes, and so are Vulkan's.
#pragma once

#include "mnn/ops/row.hpp"

namespace tomnn {

struct Fault {
  Backends backends;
};

namespace fault {

// ReLU6's bounds are printed into the kernel's source with six decimals. An infinite one does not compile.
inline constexpr Fault kPrintedClipBounds{kOpenCl};
// RSQRT raises its operand to 1e-6.
inline constexpr Fault kFlooredRsqrt{kOpenCl};
// LOG raises its operand, and REALDIV its divisor, to 1e-7.
inline constexpr Fault kFlooredLogAndDivisor{kOpenCl | kVulkan};
// REALDIV by 0 gives 0.
inline constexpr Fault kDivisionByZero{kGpus};
// POW is the shading language's, which is undefined for a negative base, and for 0 to the power of 0.
inline constexpr Fault kPowOfNegatives{kVulkan | kMetal};
// MOD of floats has the divisor's sign.
inline constexpr Fault kFlooredMod{kOpenCl};
// ATAN2 is 0 on the negative real axis.
inline constexpr Fault kAngleOfNegatives{kOpenCl};
// MatMul takes a vector beside a matrix for a matrix too. OpenCL's does so in images.
inline constexpr Fault kVectorProduct{kGpus};
// Beside an operand of one element, a BinaryOp reads the other as if it had the result's rank.
inline constexpr Fault kRankOfSingle{kOpenCl | kVulkan};

// Select copies its operands as the backend's floats, which are halves by default.
inline constexpr Fault kIntegerSelect{kOpenCl};
// A BinaryOp converts integers to float32 and back, but for MOD. It leaves bitwise ops and shifts to the CPU.
inline constexpr Fault kIntegersThroughFloats{kOpenCl};
// The minimum and the maximum of integers start from FLT_MAX cast to an integer, which is undefined.
inline constexpr Fault kIntegerExtremes{kOpenCl};

// ArgMax and ArgMin reduce as a tree, in which any of several equal elements may win.
inline constexpr Fault kArgMaxTies{kOpenCl | kMetal};
// In buffers they compute only a quarter of their result, if the axes after theirs have a multiple of four elements.
inline constexpr Fault kArgMaxVectors{kOpenCl};
// Attention is wrong for a size of head that is no multiple of four.
inline constexpr Fault kHeadSize{kOpenCl};
// TopKV2 keeps 8 candidates for each of 128 threads, and the first k that it sees. Vulkan's takes only matrices of
// floats. All backends leave a packed operand to the CPU.
inline constexpr Fault kNarrowTopK{kOpenCl | kVulkan};
// GatherElements and ScatterElements crash.
inline constexpr Fault kElementIndexing{kOpenCl | kVulkan};
// A scatter stores in parallel, so that any update of an element may be its last.
inline constexpr Fault kUnorderedScatter{kOpenCl | kMetal};
// A scatter that accumulates stages each update at its target's offset, in a buffer for twice the updates. In images
// it is for four.
inline constexpr Fault kShortScatterBuffer{kOpenCl};

// Pools read padX and padY and never `pads`, do not count padding, and cut a window down to the image before they
// place it.
inline constexpr Fault kPoolPadding{kVulkan | kMetal};
// Pools take SAME for no padding.
inline constexpr Fault kPoolSame{kMetal};
// Transposed convolutions ignore their dilation.
inline constexpr Fault kDilatedDeconvolution{kOpenCl};
// In buffers they read the weights of four input channels at a time, also past the last. A NaN there spoils the result.
inline constexpr Fault kDeconvolutionBlocks{kOpenCl};
// A depthwise transposed convolution computes only the first of a batch. It leaves computed weights to the CPU.
inline constexpr Fault kDepthwiseDeconvolutionBatch{kVulkan};
// In images, one with computed weights reads padX and padY, and never `pads`.
inline constexpr Fault kDepthwiseDeconvolutionPadding{kOpenCl};
// A CumSum of two floats loses the first.
inline constexpr Fault kCumSumOfTwo{kVulkan};
// A 1x1 convolution covers no more pixels than at its first run, and a 3x3 one stays at a first batch of 1.
inline constexpr Fault kFirstConvolutionSize{kVulkan};
// A 1x1 convolution reads its bias in fours, also past the end. A NaN there spoils the next layer.
inline constexpr Fault kPointwiseBiasBlocks{kVulkan};
// A 1x1 convolution reads padX and padY, and never `pads`.
inline constexpr Fault kPointwisePadding{kGpus};
// A cubic Interp takes the nearest pixel.
inline constexpr Fault kCubicResize{kVulkan};
// GridSample takes a volume for an image.
inline constexpr Fault kVolumeSampling{kVulkan};
// ROIPooling misreads its boxes.
inline constexpr Fault kRoiPooling{kVulkan};
// Softmax lacks a barrier, so a thread may take a sum for the maximum. It leaves five axes to the CPU.
inline constexpr Fault kSoftmaxRace{kVulkan};
// In images, LayerNorm is right only over the axes after the second, of at most four.
inline constexpr Fault kLayerNormAxes{kOpenCl};
// In images, a reduction over one axis is right only for at most four, and if the others stay in their places.
inline constexpr Fault kReductionAxes{kOpenCl};
// The product inside LSTM and RNN ignores its strides, and so mixes the sequences of a batch.
inline constexpr Fault kRecurrentBatch{kOpenCl};
// In images, the last c of an LSTM is that of its first step.
inline constexpr Fault kLastCell{kOpenCl};
// A Module copies each constant to the GPU as it loads, and crashes on an empty one.
inline constexpr Fault kEmptyConstants{kOpenCl | kVulkan};
// That copy garbles bytes.
inline constexpr Fault kByteConstants{kVulkan};
// A loop stacks its iterations' results on the CPU, and misreads those that lie on a GPU.
inline constexpr Fault kStacking{kGpus};
// A session that was skipped while the one before it changed its sizes and back still reads that one's freed images.
inline constexpr Fault kStaleImages{kVulkan};
// There are no int8 kernels, so layers with a `quantInfo` neither round nor saturate.
inline constexpr Fault kNoInt8{kGpus};
// An op that is too large for an image goes to the CPU, which takes a layer's or a table's floats for codes.
inline constexpr Fault kInt8Fallback{kOpenCl | kVulkan};

}  // namespace fault
}  // namespace tomnn
