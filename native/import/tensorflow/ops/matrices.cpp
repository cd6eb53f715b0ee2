// Diagonals and small systems of equations.
#include "ops/builders/matrices.hpp"

#include "import/tensorflow/table.hpp"
#include "ops/builders/indexing.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::tensorflow {
namespace {

// The input `k`, which the first version of each op lacks.
int64_t diagonalAt(TfNode& node, size_t index) {
  node.ignore({"align"});  // It arranges several.
  const Ints band = index < node.inputCount() ? node.intsInput(index) : Ints{0};
  if (band.empty() || band.front() != band.back() || std::abs(band[0]) > kEnd)
    fail(Code::UnsupportedAttribute, "a band of several diagonals is not supported");
  return band[0];
}

// (entries, k, rows, columns, filler), where a size of -1 is the least that will do, or the other's if both are.
Value* importMatrixDiag(TfNode& node, Builder& build) {
  const int64_t offset = diagonalAt(node, 1);
  Value* entries = node.input(0);
  if (node.inputCount() == 1) return compose::diagonalMatrix(build, entries, 0);
  const Ints given{node.intInput(2), node.intInput(3)};
  Operands sizes;
  for (const int64_t side : {0, 1}) {
    const int64_t more = given == Ints{-1, -1} ? std::abs(offset) : std::max<int64_t>(side == 0 ? -offset : offset, 0);
    sizes.push_back(given[side] != -1 ? Operand(given[side]) : build.add(build.dim(entries, -1), more));
  }
  return compose::withDiagonal(build, build.expand(node.input(4, 0), sizes), entries, offset);
}

Value* importDiagonalPart(TfNode& node, Builder& build) {
  return compose::diagonal(build, node.op() == "DiagPart" ? node.input(0, 2) : node.input(0), diagonalAt(node, 1));
}

Value* importSetDiagonal(TfNode& node, Builder& build) {
  return compose::withDiagonal(build, node.input(0), node.input(1), diagonalAt(node, 2));
}

Value* importDiag(TfNode& node, Builder& build) { return compose::diagonalMatrix(build, node.input(0, 1), 0); }

Value* importSolve(TfNode& node, Builder& build) {
  Value* a = node.input(0);
  if (node.op() == "MatrixTriangularSolve") a = compose::triangle(build, a, 0, !node.flag("lower", true));
  if (node.flag("adjoint")) a = build.moveAxis(a, -1, -2);
  return node.op() == "MatrixInverse" ? compose::inverse(build, a) : compose::solve(build, a, node.input(1));
}

Value* importCross(TfNode& node, Builder& build) { return compose::cross(build, node.input(0), node.input(1), -1); }

}  // namespace

OpRows matrixOps() {
  constexpr std::string_view kOne = "Of one diagonal.";
  constexpr std::string_view kSmall = "Takes a step for each row, so it suits small matrices.";
  return {
      {"MatrixDiag MatrixDiagV2 MatrixDiagV3", importMatrixDiag, kOne},
      {"MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3 DiagPart", importDiagonalPart, kOne},
      {"MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3", importSetDiagonal, kOne},
      {"Diag", importDiag, "Of a vector."},
      {"MatrixSolve MatrixTriangularSolve MatrixInverse", importSolve, kSmall},
      {"MatrixDeterminant", compose::determinant, kSmall},
      {"Cholesky", compose::cholesky, kSmall},
      {"Cross", importCross},
  };
}

}  // namespace tomnn::tensorflow
