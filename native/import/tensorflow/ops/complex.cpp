// Complex tensors. An op that is linear in its inputs is applied to their real and their imaginary parts in turn.
#include "ops/builders/complex.hpp"

#include <algorithm>

#include "import/tensorflow/table.hpp"
#include "import/tensorflow/tensors.hpp"

namespace tomnn::tensorflow {
namespace {

namespace complex = compose::complex;

Items onEachPart(const OpRow& row, TfNode& node, Builder& build) {
  const Items whole = node.items();
  std::vector<Items> results;
  for (const auto part : {complex::realPart, complex::imaginaryPart}) {
    Items parts = whole;
    for (Item& item : parts) item = item.isComplex ? Item(part(build, item.tensor)) : item;
    node.setItems(parts);
    results.push_back(row.import(node, build));
  }
  for (size_t i = 0; i < results[0].size(); ++i)
    results[0][i] = Item::complex(complex::of(build, results[0][i].tensor, results[1][i].tensor));
  return results[0];
}

Value* productOf(const OpRow& row, TfNode& node, Builder& build) {
  require(node.inputCount() == 2, "a complex product takes two inputs");
  Value* a = node.flag("adj_x") ? complex::conjugate(build, node.pairs(0)) : node.pairs(0);
  Value* b = node.flag("adj_y") ? complex::conjugate(build, node.pairs(1)) : node.pairs(1);
  return complex::bilinear(build, a, b, [&](Value* x, Value* y) {
    node.setItems({x, y});
    return row.import(node, build).at(0).tensor;
  });
}

Items importFromParts(TfNode& node, Builder& build) {
  return {Item::complex(complex::of(build, node.input(0), node.input(1)))};
}

Items importConjugate(TfNode& node, Builder& build) {
  return {Item::complex(complex::conjugate(build, node.pairs(0)))};
}

template <Value* (*measure)(Builder&, Value*)>
Value* importMeasure(TfNode& node, Builder& build) {
  return measure(build, node.pairs(0));
}

}  // namespace

std::optional<Items> applyToComplex(const OpRow& row, TfNode& node, Builder& build) {
  const std::string_view op = node.op();
  const auto pairs = [](Value* z) { return Items{Item::complex(z)}; };
  const bool takesComplex = std::ranges::any_of(node.items(), &Item::isComplex);
  if (const int64_t to = op == "Cast" ? node.integer("DstT") : 0; to == kComplex64 || to == kComplex128) {
    node.ignore({"Truncate"});
    return pairs(takesComplex ? node.pairs(0) : complex::ofReal(build, build.cast(node.input(0), Element::F32)));
  }
  if (!takesComplex) return std::nullopt;
  if (op == "Cast") node.setItems({complex::realPart(build, node.pairs(0))});
  if (op == "ConjugateTranspose")
    node.setItems({Item::complex(complex::conjugate(build, node.pairs(0))), node.item(1)});
  if (isAmong(op, {"Add",
                   "AddV2",
                   "AddN",
                   "Sub",
                   "Neg",
                   "Sum",
                   "Mean",
                   "Cumsum",
                   "Select",
                   "SelectV2",
                   "ZerosLike",
                   "Fill",
                   "Reshape",
                   "ExpandDims",
                   "Squeeze",
                   "Transpose",
                   "ConjugateTranspose",
                   "ConcatV2",
                   "Pack",
                   "Unpack",
                   "Split",
                   "SplitV",
                   "Slice",
                   "StridedSlice",
                   "ReverseV2",
                   "Roll",
                   "Tile",
                   "BroadcastTo",
                   "Pad",
                   "PadV2",
                   "MirrorPad",
                   "GatherV2",
                   "GatherNd"})) {
    return onEachPart(row, node, build);
  }
  if (isAmong(op, {"Mul", "MatMul", "BatchMatMul", "BatchMatMulV2", "Einsum"}))
    return pairs(productOf(row, node, build));
  if (op == "RealDiv" || op == "Div") return pairs(complex::divide(build, node.pairs(0), node.pairs(1)));
  if (op == "Square") return pairs(complex::multiply(build, node.pairs(0), node.pairs(0)));
  if (op == "Sqrt") return pairs(complex::power(build, node.pairs(0), build.floats({}, {0.5F})));
  if (op == "Exp" || op == "Log") return pairs((op == "Exp" ? complex::exp : complex::log)(build, node.pairs(0)));
  return std::nullopt;
}

OpRows complexOps() {
  return {
      {"Complex", importFromParts},
      {"Conj", importConjugate},
      {"Real", importMeasure<complex::realPart>},
      {"Imag", importMeasure<complex::imaginaryPart>},
      {"ComplexAbs", importMeasure<complex::magnitude>},
      {"Angle", importMeasure<complex::angle>},
  };
}

}  // namespace tomnn::tensorflow
