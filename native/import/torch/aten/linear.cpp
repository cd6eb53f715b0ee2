// Matrix products and convolutions.
#include "import/torch/aten/table.hpp"
#include "ops/builders/einsum.hpp"
#include "support/checked.hpp"

namespace tomnn::torch {
namespace {

Value* importLinear(AtenCall& call, Builder& build) {
  return linear(build, call.tensor(0), call.tensor(1), call.optionalTensor(2));
}

// `rank` is what both operands must have, unless it is 0.
template <int64_t rank>
Value* productAt(AtenCall& call, Builder& build, size_t first) {
  for (const Value* x : {call.tensor(first), call.tensor(first + 1)}) {
    require(rank == 0 || !x->type.hasRank() || x->type.rank() == rank, describe(x->type), " does not have ", rank,
            " axes");
  }
  return build.matMul(call.tensor(first), call.tensor(first + 1));
}

template <int64_t rank>
Value* importProduct(AtenCall& call, Builder& build) {
  return productAt<rank>(call, build, 0);
}

template <int64_t rank>
Value* importAddProduct(AtenCall& call, Builder& build) {
  const float alpha = AtenCall::realOf(call.keyword("alpha"), 1);
  const float beta = AtenCall::realOf(call.keyword("beta"), 1);
  Value* addend = call.tensor(0);
  Value* y = productAt<rank>(call, build, 1);
  if (alpha != 1) y = build.mul(y, alpha);
  return beta == 0 ? y : build.add(y, beta == 1 ? addend : build.mul(addend, beta));
}

Value* importOuter(AtenCall& call, Builder& build) {
  const Values x = promotedOperands(call, {0, 1});
  return build.mul(build.unsqueeze(x[0], {1}), x[1]);
}

Value* importEinsum(AtenCall& call, Builder& build) {
  call.keyword("path");
  return compose::einsum(build, call.text(0), call.tensorList(1));
}

// Where the arguments after (x, weight, bias, strides, padding) are.
struct ConvolutionForm {
  size_t dilations;
  size_t groups;
  size_t outputPads = 0;  // 0 unless it is transposed.
};

Value* convolve(AtenCall& call, Builder& build, const ConvolutionForm& form) {
  call.tensor(0);
  Value* weight = call.tensor(1);
  const int64_t axes = weight->type.rank() - 2;
  require(axes > 0, "the weight has no spatial axis");
  Value* x = call.tensor(0)->type.hasRank() ? call.batch(axes) : call.tensor(0);
  Window window{call.perAxis(3, axes, {1}), call.perAxis(form.dilations, axes, {1})};
  if (call.peek(4).is(Kind::Text)) {
    for (const int64_t divisor : {0, 1}) {
      for (int64_t axis = 0; axis < axes; ++axis) {
        const int64_t reach = checkedMul(window.dilations[axis], weight->type.staticDims()[axis + 2] - 1);
        window.pads.push_back(call.text(4) == "same" ? (reach + divisor) / 2 : 0);
      }
    }
  } else {
    const Ints pads = window.pads = call.perAxis(4, axes, {0});
    window.pads.insert(window.pads.end(), pads.begin(), pads.end());
  }
  const int64_t groups = call.integer(form.groups, 1);
  if (form.outputPads == 0) return build.conv(x, weight, call.optionalTensor(2), window, groups);
  Attributes attributes = window.attributes();
  attributes.set({attr::outputPads, call.perAxis(form.outputPads, axes, {0})});
  if (groups != 1) attributes.set({attr::group, groups});
  return build.apply(op::ConvTranspose, call.has(2) ? Values{x, weight, call.tensor(2)} : Values{x, weight},
                     attributes);
}

Value* importConv(AtenCall& call, Builder& build) { return convolve(call, build, {5, 6}); }
Value* importConvTranspose(AtenCall& call, Builder& build) { return convolve(call, build, {7, 6, 5}); }

Value* importConvolution(AtenCall& call, Builder& build) {
  call.ignoreFrom(7);  // After the groups come hints for cuDNN.
  return convolve(call, build, {5, 8, call.flag(6) ? 7U : 0U});
}

}  // namespace

Value* linear(Builder& build, Value* x, Value* weight, Value* bias) {
  Value* matrix = weight->type.rank() == 1 ? weight : build.transpose(weight, {1, 0});
  if (!x->type.hasRank()) {
    Value* rows = linear(build, build.reshape(x, {-1, build.dim(matrix, 0)}), weight, bias);
    return build.reshape(rows,
                         {build.slice(build.shapeOf(x), 0, 0, -1), build.shapeOf(matrix, 1, matrix->type.rank())});
  }
  Value* y = build.matMul(x, matrix);
  return bias != nullptr ? build.add(y, bias) : y;
}

OpRows linearOps() {
  return {
      {"linear", importLinear},
      {"matmul mv", importProduct<0>},
      {"dot", importProduct<1>},
      {"mm", importProduct<2>},
      {"bmm", importProduct<3>},
      {"addmm", importAddProduct<2>},
      {"addmv", importAddProduct<0>},
      {"baddbmm", importAddProduct<3>},
      {"outer", importOuter},
      {"einsum", importEinsum},
      {"conv1d conv2d conv3d _convolution_mode", importConv},
      {"conv_transpose1d conv_transpose2d conv_transpose3d", importConvTranspose},
      {"_convolution convolution", importConvolution},
  };
}

}  // namespace tomnn::torch
