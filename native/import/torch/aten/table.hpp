// The ops that are read of TorchScript and of exported programs.
#pragma once

#include <string_view>

#include "import/common/op_table.hpp"
#include "import/torch/aten/call.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::torch {

// Names are without "aten::". A function that returns a Value gives a new tensor, and also serves the op's in-place
// form and its `out` argument.
using Table = OpTable<AtenCall, Object>;
using OpRow = Table::Row;
using OpRows = Table::Rows;

OpRows languageOps();
OpRows containerOps();
OpRows arithmeticOps();
OpRows activationOps();
OpRows creationOps();
OpRows viewOps();
OpRows movementOps();
OpRows indexingOps();
OpRows reductionOps();
OpRows linearOps();
OpRows normalizationOps();
OpRows poolingOps();
OpRows resizeOps();
OpRows recurrentOps();
OpRows attentionOps();
OpRows spectralOps();
OpRows complexOps();
OpRows matrixOps();
OpRows orderOps();
OpRows segmentOps();
OpRows quantizedOps();
OpRows packedOps();

// Python's meaning of an op on numbers, strings or lists, which shares its name with one on tensors. Kind::Unset when
// the arguments are not of those types, or when the op on tensors does the job.
Object applyToNumbers(std::string_view name, AtenCall& call);
Object applyToContainers(std::string_view name, AtenCall& call);
// The same where a double is known only at run time.
Object applyToDoubles(std::string_view name, AtenCall& call);

// The same where an operand or the wanted type is complex.
Object applyToComplex(std::string_view name, AtenCall& call);
// Makes the new result of an op on a quantised tensor a quantised one too.
Object keepQuantized(AtenCall& call, Value* result);
// The linear layer or the convolution whose packed weights are the call's second argument, applied to x.
Object applyPacked(AtenCall& call, const Object& x);
// The floats that x has once it is quantised so.
Object onGrid(AtenCall& call, Value* x, const Grid& grid);

std::vector<ListedOp> listOps();
Object applyAten(std::string_view qualifiedName, AtenCall& call);
// Marks what a refused op would have changed.
void blockOperands(std::string_view qualifiedName, AtenCall& call);

// Shared by several families.
Value* linear(Builder& build, Value* x, Value* weight, Value* bias);
Value* vectorNorm(Builder& build, Value* x, float p, const Ints& axes, bool keepDims);
// x with the elements from `start` along an axis replaced by `part`.
Value* replaceRange(Builder& build, Value* x, int64_t axis, Operand start, Value* part);

}  // namespace tomnn::torch
