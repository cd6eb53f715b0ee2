// Diagonals, products other than the plain one, and small systems of equations.
#include "ops/builders/matrices.hpp"

#include <algorithm>

#include "import/torch/aten/table.hpp"
#include "ops/builders/indexing.hpp"

namespace tomnn::torch {
namespace {

// The other axes, then these.
Ints withAxesLast(const Ints& axes, int64_t rank) {
  checkedAxes(axes, rank);
  Ints perm = compose::axisRange(0, rank);
  for (const int64_t axis : axes) {
    std::erase(perm, checkedAxis(axis, rank));
    perm.push_back(checkedAxis(axis, rank));
  }
  return perm;
}

// (x, offset, first axis, second axis)
Object importDiagonal(AtenCall& call, Builder& build) {
  const int64_t offset = call.integer(1, 0);
  const Ints perm = withAxesLast({call.integer(2, 0), call.integer(3, 1)}, call.tensor(0)->type.rank());
  const auto put = [=, &build](Value* x, Value* part) {
    return build.transpose(compose::withDiagonal(build, build.transpose(x, perm), part, offset), inverted(perm));
  };
  return call.tensors.view(
      call.at(0), {[=, &build](Value* x) { return compose::diagonal(build, build.transpose(x, perm), offset); }, put},
      false);
}

Value* importDiagonalEmbed(AtenCall& call, Builder& build) {
  Value* y = compose::diagonalMatrix(build, call.tensor(0), call.integer(1, 0));
  return build.transpose(y, inverted(withAxesLast({call.integer(2, -2), call.integer(3, -1)}, y->type.rank())));
}

Value* importDiag(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  if (call.name == "diag" && x->type.rank() == 2) return compose::diagonal(build, x, call.integer(1, 0));
  return compose::diagonalMatrix(build, build.reshape(x, {-1}), call.integer(1, 0));
}

Object importTrace(AtenCall& call, Builder& /*build*/) {
  return call.apply("sum", {call.apply("diagonal", {call.at(0)})});
}

Value* contracted(Builder& build, const Values& x, const Ints& first, const Ints& second) {
  require(first.size() == second.size(), "the lists of axes differ in length");
  Values matrices;
  Operands sizes;
  for (size_t i = 0; i < 2; ++i) {
    const int64_t rank = x[i]->type.rank();
    const int64_t kept = rank - std::ssize(first);
    Value* moved = build.transpose(x[i], withAxesLast(i == 0 ? first : second, rank));
    matrices.push_back(
        build.reshape(moved, {compose::countOf(build, moved, 0, kept), compose::countOf(build, moved, kept, rank)}));
    sizes.emplace_back(build.shapeOf(moved, 0, kept));
  }
  return build.reshape(build.matMul(matrices[0], build.transpose(matrices[1], {1, 0})), sizes);
}

Value* importTensorDot(AtenCall& call, Builder& build) {
  return contracted(build, promotedOperands(call, {0, 1}), call.ints(2), call.ints(3));
}

Value* importInner(AtenCall& call, Builder& build) {
  return contracted(build, promotedOperands(call, {0, 1}), {-1}, {-1});
}

Value* importBilinear(AtenCall& call, Builder& build) {
  const bool isCore = call.name == "_trilinear";
  if (isCore && (call.ints(3) != Ints{1, 3} || call.ints(4) != Ints{0} || call.ints(5) != Ints{1, 2} ||
                 call.ints(6) != Ints{2, 3}))
    AtenCall::refuse("a product other than that of nn.Bilinear");
  Value* halves = contracted(build, {call.tensor(0), call.tensor(isCore ? 1 : 2)}, {-1}, {1});
  Value* y =
      build.reduce(op::ReduceSum, build.mul(halves, build.unsqueeze(call.tensor(isCore ? 2 : 1), {-2})), {-1}, false);
  return !isCore && call.has(3) ? build.add(y, call.tensor(3)) : y;
}

Value* importKronecker(AtenCall& call, Builder& build) {
  Values x = promotedOperands(call, {0, 1});
  const int64_t rank = std::max(x[0]->type.rank(), x[1]->type.rank());
  for (Value*& operand : x) operand = build.unsqueeze(operand, compose::axisRange(0, rank - operand->type.rank()));
  Operands sizes;
  std::array<Ints, 2> added;
  for (int64_t axis = 0; axis < rank; ++axis) {
    Value* outer = build.dim(x[0], axis);
    sizes.emplace_back(build.mul(outer, build.dim(x[1], axis)));
    added[0].push_back(2 * axis + 1);
    added[1].push_back(2 * axis);
  }
  Value* spread = build.unsqueeze(x[0], added[0]);
  return build.reshape(build.mul(spread, build.unsqueeze(x[1], added[1])), sizes);
}

Value* importCross(AtenCall& call, Builder& build) {
  const Values x = promotedOperands(call, {0, 1});
  const Object given = call.has(2) ? call.at(2) : call.keyword("dim");
  int64_t axis = given.is(Kind::Int) ? given.integer : -1;
  if (call.name == "cross" && given.is(Kind::None)) {
    // The first axis of size 3.
    for (axis = 0; x[0]->type.dim(axis) != 3; ++axis) {
      if (!x[0]->type.dim(axis).isStatic())
        fail(Code::NeedsShape, cat("it is not known whether axis ", axis, " has size 3"));
    }
  }
  return compose::cross(build, x[0], x[1], axis);
}

// The forms with `_ex` also say which matrices were singular, or give their factors.
Object importElimination(AtenCall& call, Builder& build) {
  call.keyword("check_errors");
  const std::string_view name = call.name;
  Value* a = call.tensor(0);
  Value* y = nullptr;
  if (name.ends_with("det")) {
    y = compose::determinant(build, a);
  } else if (name.find("cholesky") != std::string_view::npos) {
    const bool isUpper = call.keyword("upper").integer != 0;
    y = compose::cholesky(build, isUpper ? build.moveAxis(a, -1, -2) : a);
    if (isUpper) y = build.moveAxis(y, -1, -2);
  } else if (name.find("solve") == std::string_view::npos) {
    y = compose::inverse(build, a);
  } else {
    Value* b = call.tensor(1);
    bool isVector = b->type.rank() == 1;
    if (!isVector && b->type.rank() + 1 == a->type.rank()) {
      isVector = true;
      for (int64_t axis = 0; axis < b->type.rank(); ++axis) isVector &= !conflict(a->type.dim(axis), b->type.dim(axis));
      if (isVector && !(a->type.isStatic() && b->type.isStatic()) &&
          !std::equal(b->type.dims().begin(), b->type.dims().end(), a->type.dims().begin()))
        fail(Code::NeedsShape, "it is not known whether the right-hand side holds vectors or one matrix");
    }
    if (const Object left = call.keyword("left"); left == Object::ofBool(false)) AtenCall::refuse("left=False");
    y = isVector ? build.squeeze(compose::solve(build, a, build.unsqueeze(b, {-1})), {-1})
                 : compose::solve(build, a, b);
  }
  const size_t count = name == "_linalg_solve_ex" ? 4 : name == "_linalg_det" ? 3 : name.ends_with("_ex") ? 2 : 1;
  return count == 1 ? call.tensors.fresh(y, false) : call.firstOf(call.tensors.fresh(y, false), count);
}

}  // namespace

OpRows matrixOps() {
  return {
      {"diagonal", importDiagonal},
      {"diag_embed", importDiagonalEmbed},
      {"diag diagflat", importDiag},
      {"trace", importTrace},
      {"tensordot", importTensorDot},
      {"inner", importInner},
      {"bilinear _trilinear", importBilinear},
      {"kron", importKronecker},
      {"cross linalg_cross", importCross},
      {"inverse linalg_inv linalg_inv_ex det linalg_det _linalg_det linalg_solve _linalg_solve_ex linalg_cholesky "
       "linalg_cholesky_ex",
       importElimination, "Takes a step for each row, so it suits small matrices."},
  };
}

}  // namespace tomnn::torch
