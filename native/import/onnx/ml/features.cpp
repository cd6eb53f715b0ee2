// The ops of ai.onnx.ml that prepare features or arrange results.
#include <cmath>

#include "import/onnx/ml/numbers.hpp"
#include "ops/builders/arithmetic.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::onnx {
namespace {

Value* importScaler(OnnxNode& node, Builder& build) {
  Value* centred = build.sub(build.cast(node.input(0), Element::F32), vectorOf(build, realsOf(node, "offset", {0})));
  return build.mul(centred, vectorOf(build, realsOf(node, "scale", {1})));
}

Value* importNormalizer(OnnxNode& node, Builder& build) {
  const std::string norm = node.text("norm", "MAX");
  if (!isAmong(norm, {"MAX", "L1", "L2"})) node.refuse("norm");
  Value* x = build.cast(node.input(0), Element::F32);
  Value* size = norm == "MAX"
                    ? build.reduce(op::ReduceMax, x, {-1}, true)
                    : build.reduce(op::ReduceSum, norm == "L1" ? build.unary(op::Abs, x) : build.mul(x, x), {-1}, true);
  if (norm == "L2") size = build.unary(op::Sqrt, size);
  return build.div(x, build.select(build.notEqual(size, 0), size, 1));
}

Value* importBinarizer(OnnxNode& node, Builder& build) {
  return build.cast(build.greater(build.cast(node.input(0), Element::F32), node.real("threshold", 0)),
                    node.input(0)->type.element);
}

Value* importImputer(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  const float real = node.real("replaced_value_float", 0);
  const int64_t integer = node.integer("replaced_value_int64", 0);
  if (!isFloat(x->type.element)) {
    Value* fillers = build.cast(build.ints(node.ints("imputed_value_int64s")), x->type.element);
    return build.select(build.equal(x, integer), fillers, x);
  }
  Value* isMissing = std::isnan(real) ? compose::isNan(build, x) : build.equal(x, real);
  return build.select(isMissing, vectorOf(build, node.floats("imputed_value_floats")), x);
}

Value* importFeatureExtractor(OnnxNode& node, Builder& build) {
  Value* picked = build.gather(node.input(0), build.reshape(node.input(1), {-1}), -1);
  return picked->type.rank() == 1 ? build.unsqueeze(picked, {0}) : picked;
}

Value* importVectorizer(OnnxNode& node, Builder& build) {
  const Ints widths = node.ints("inputdimensions");
  if (widths.size() != node.inputCount()) node.refuse("inputdimensions");
  Values parts;
  for (size_t i = 0; i < widths.size(); ++i) {
    Value* rows = rowsOf(build, node.input(i));
    parts.push_back(padAxis(build, rows, 1, 0, build.sub(widths[i], build.dim(rows, 1)), 0));
  }
  return build.concat(parts, 1);
}

Value* importOneHotEncoder(OnnxNode& node, Builder& build) {
  refuseTexts(node, "cats_strings");
  node.ignore("zeros");  // An unknown category gives zeros, and is no error.
  Value* column = build.unsqueeze(build.cast(node.input(0), Element::I64), {-1});
  return build.cast(build.equal(column, build.ints(node.ints("cats_int64s"))), Element::F32);
}

Value* importLabelEncoder(OnnxNode& node, Builder& build) {
  for (const char* name : {"classes_strings", "keys_strings", "values_strings"}) refuseTexts(node, name);
  const auto side = [&](std::string_view prefix) {
    if (node.has(cat(prefix, "_tensor"))) return build.constant(tensorOf(node, cat(prefix, "_tensor")));
    return node.has(cat(prefix, "_floats")) ? vectorOf(build, node.floats(cat(prefix, "_floats")))
                                            : build.ints(node.ints(cat(prefix, "_int64s")));
  };
  Value* keys = build.cast(side("keys"), node.input(0)->type.element);
  Value* values = side("values");
  node.ignore("default_string");
  const Operands fallbacks{node.integer("default_int64", -1), node.real("default_float", 0)};
  Value* fallback = node.has("default_tensor")
                        ? build.constant(tensorOf(node, "default_tensor"))
                        : build.scalar(values->type.element, fallbacks[isFloat(values->type.element) ? 1 : 0]);
  Value* column = build.unsqueeze(node.input(0), {-1});
  Value* matches = build.equal(column, keys);
  if (isFloat(keys->type.element))
    matches = build.binary(op::Or, matches,
                           build.binary(op::And, compose::isNan(build, column), compose::isNan(build, keys)));
  Value* places = build.select(matches, build.add(build.iota(build.dim(keys, 0)), 1), 0);
  return build.gather(build.concat({build.reshape(fallback, {1}), values}, 0),
                      build.reduce(op::ReduceMax, places, {-1}, false), 0);
}

Value* importZipMap(OnnxNode& node, Builder& build) {
  node.ignore("classlabels_int64s");
  node.ignore("classlabels_strings");
  build.remark(Severity::Warning, Code::RuntimeLimit,
               "MNN has no maps, so the scores are a matrix with a column for each class.");
  return node.input(0);
}

}  // namespace

OpRows featureOps() {
  constexpr std::string_view kNumbers = "Without strings.";
  return {
      {"ai.onnx.ml.Scaler", importScaler},
      {"ai.onnx.ml.Normalizer", importNormalizer},
      {"ai.onnx.ml.Binarizer", importBinarizer},
      {"ai.onnx.ml.Imputer", importImputer},
      {"ai.onnx.ml.ArrayFeatureExtractor", importFeatureExtractor, kNumbers},
      {"ai.onnx.ml.FeatureVectorizer", importVectorizer},
      {"ai.onnx.ml.OneHotEncoder", importOneHotEncoder, kNumbers},
      {"ai.onnx.ml.LabelEncoder", importLabelEncoder, kNumbers},
      {"ai.onnx.ml.ZipMap", importZipMap, "Gives the matrix of scores as it is."},
  };
}

}  // namespace tomnn::onnx
