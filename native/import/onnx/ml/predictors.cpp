// The linear models and the tree ensembles of ai.onnx.ml.
#include <algorithm>
#include <cmath>

#include "import/onnx/ml/forest.hpp"
#include "import/onnx/ml/numbers.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/inference.hpp"
#include "support/checked.hpp"

namespace tomnn::onnx {
namespace {

// In the order of TreeEnsemble's numbers.
constexpr std::array kTransforms{"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"};
constexpr std::array kAggregates{"AVERAGE", "SUM", "MIN", "MAX"};
constexpr std::array kTests{"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"};

size_t placeAmong(OnnxNode& node, std::string_view attribute, std::string_view given,
                  std::span<const char* const> names) {
  const auto found = std::ranges::find(names, given);
  if (found == names.end()) node.refuse(attribute);
  return static_cast<size_t>(found - names.begin());
}

// The newest op numbers its choices, and the others name them.
size_t choiceOf(OnnxNode& node, std::string_view attribute, std::span<const char* const> names, int64_t fallback) {
  if (node.opType() != "TreeEnsemble") return placeAmong(node, attribute, node.text(attribute, names[fallback]), names);
  const int64_t number = node.integer(attribute, fallback);
  if (number < 0 || number >= std::ssize(names)) node.refuse(attribute);
  return static_cast<size_t>(number);
}

Value* transformed(OnnxNode& node, Builder& build, Value* scores) {
  const std::string_view name = kTransforms.at(choiceOf(node, "post_transform", kTransforms, 0));
  if (name == "NONE") return scores;
  if (name == "LOGISTIC") return build.unary(op::Sigmoid, scores);
  if (name == "SOFTMAX") return build.softmax(scores, 1);
  Value* kept = build.select(build.greater(build.unary(op::Abs, scores), 1e-7F), build.softmax(scores, 1), 0);
  return build.div(kept, build.reduce(op::ReduceSum, kept, {1}, true));
}

int64_t classCount(OnnxNode& node, std::string_view numbers) {
  return node.has(numbers) ? std::ssize(node.ints(numbers)) : std::ssize(node.texts("classlabels_strings"));
}

Value* labelsOf(OnnxNode& node, Builder& build, std::string_view numbers, Value* classes) {
  if (node.has(numbers)) return build.gather(build.ints(node.ints(numbers)), classes, 0);
  if (!node.wantsOutput(0)) return nullptr;
  fail(Code::UnsupportedType, "the labels are strings, and MNN has no string tensors",
       "Name the scores alone with --outputs.");
}

Value* bestOf(Builder& build, Value* scores) { return build.apply(op::ArgMax, {scores}, {{attr::axis, 1}}); }

Value* linearScores(OnnxNode& node, Builder& build, int64_t count) {
  const Floats weights = node.floats("coefficients");
  if (count < 1 || std::ssize(weights) % count != 0) node.refuse("coefficients");
  Value* matrix = build.transpose(build.floats({count, std::ssize(weights) / count}, weights), {1, 0});
  Value* products = build.matMul(rowsOf(build, node.input(0)), matrix);
  return build.add(products, vectorOf(build, node.floats("intercepts", {0})));
}

Value* importLinearRegressor(OnnxNode& node, Builder& build) {
  return transformed(node, build, linearScores(node, build, node.integer("targets", 1)));
}

Values importLinearClassifier(OnnxNode& node, Builder& build) {
  node.ignore("multi_class");
  const int64_t count = classCount(node, "classlabels_ints");
  if (node.has("intercepts") && std::ssize(node.floats("intercepts")) != count)
    node.refuse("intercepts", "each class needs one");
  Value* scores = linearScores(node, build, count);
  return {labelsOf(node, build, "classlabels_ints", bestOf(build, scores)), transformed(node, build, scores)};
}

// Each of the lists must have `count` entries. One that may be absent is zeros then.
Ints columnOf(OnnxNode& node, std::string_view name, size_t count, bool mayBeAbsent = false) {
  const Ints column = mayBeAbsent ? node.ints(name, Ints(count)) : node.ints(name);
  require(column.size() == count, "'", name, "' has ", column.size(), " entries, not ", count);
  return column;
}

// The older two ops number the nodes within each tree, and give the leaves' weights in lists that start with `prefix`.
Value* treeScores(OnnxNode& node, Builder& build, std::string_view prefix, int64_t targets, bool hasOneScore = false) {
  node.ignore("nodes_hitrates");
  node.ignore("nodes_hitrates_as_tensor");
  const std::vector<std::string> modes = node.texts("nodes_modes");
  const Floats thresholds = realsOf(node, "nodes_values");
  const size_t count = modes.size();
  require(thresholds.size() == count, "each node needs a value");
  std::vector<Ints> columns;
  for (const char* name : {"treeids", "nodeids", "featureids", "truenodeids", "falsenodeids"})
    columns.push_back(columnOf(node, cat("nodes_", name), count));
  const Ints nanIsTrue = columnOf(node, "nodes_missing_value_tracks_true", count, true);
  std::map<std::pair<int64_t, int64_t>, int64_t> places;
  std::map<int64_t, int64_t> firsts;
  for (size_t i = 0; i < count; ++i) {
    places[{columns[0][i], columns[1][i]}] = static_cast<int64_t>(i);
    firsts.emplace(columns[0][i], static_cast<int64_t>(i));
  }
  const auto placeOf = [&](int64_t tree, int64_t id) { return places.contains({tree, id}) ? places[{tree, id}] : -1; };
  Forest forest(count, targets);
  for (size_t i = 0; i < count; ++i) {
    if (modes[i] == "LEAF") continue;
    forest.setTest(static_cast<int64_t>(i),
                   static_cast<Forest::Test>(placeAmong(node, "nodes_modes", modes[i], kTests)), columns[2][i],
                   thresholds[i], placeOf(columns[0][i], columns[3][i]), placeOf(columns[0][i], columns[4][i]),
                   nanIsTrue[i] != 0);
  }
  const Floats weights = realsOf(node, cat(prefix, "weights"));
  columns.clear();
  for (const char* name : {"treeids", "nodeids", "ids"})
    columns.push_back(columnOf(node, cat(prefix, name), weights.size()));
  for (size_t i = 0; i < weights.size(); ++i)
    forest.addWeight(placeOf(columns[0][i], columns[1][i]), hasOneScore ? 0 : columns[2][i], weights[i]);
  Ints roots;
  for (const auto& [tree, first] : firsts) roots.push_back(first);
  const auto aggregate = static_cast<Forest::Aggregate>(choiceOf(node, "aggregate_function", kAggregates, 1));
  Value* scores = forest.apply(build, rowsOf(build, node.input(0)), roots, aggregate);
  const Floats base = realsOf(node, "base_values");
  if (!base.empty() && std::ssize(base) != targets) node.refuse("base_values", "each score needs one");
  return base.empty() ? scores : build.add(scores, vectorOf(build, base));
}

Value* importTreeRegressor(OnnxNode& node, Builder& build) {
  return transformed(node, build, treeScores(node, build, "target_", node.integer("n_targets")));
}

// Two classes may share one score: a probability if no weight is negative, and else a margin.
Values importTreeClassifier(OnnxNode& node, Builder& build) {
  constexpr std::string_view kLabels = "classlabels_int64s";
  const int64_t count = classCount(node, kLabels);
  const Ints ids = node.ints("class_ids");
  const bool hasOneScore = count == 2 && std::ranges::all_of(ids, [&](int64_t id) { return id == ids[0]; });
  Value* scores = treeScores(node, build, "class_", hasOneScore ? 1 : count, hasOneScore);
  if (!hasOneScore) return {labelsOf(node, build, kLabels, bestOf(build, scores)), transformed(node, build, scores)};
  const std::string transform = node.text("post_transform", "NONE");
  if (transform != "NONE" && transform != "LOGISTIC") node.refuse("post_transform");
  const bool isShare = transform == "NONE" &&
                       std::ranges::all_of(realsOf(node, "class_weights"), [](float weight) { return weight >= 0; });
  Value* classes = build.cast(build.greater(build.squeeze(scores, {1}), isShare ? 0.5F : 0), Element::I64);
  return {labelsOf(node, build, kLabels, classes),
          transformed(node, build, build.concat({build.sub(isShare ? 1 : 0, scores), scores}, 1))};
}

// The leaves have a list of their own. A test for membership becomes a chain of tests for equality.
Value* importTreeEnsemble(OnnxNode& node, Builder& build) {
  constexpr int64_t kMember = 6;
  node.ignore("nodes_hitrates");
  const auto numbers = [&](std::string_view name) {
    return node.has(name) ? toFloats(*recipe::cast(tensorOf(node, name), Element::F32)) : Floats{};
  };
  const Floats modes = numbers("nodes_modes");
  const Floats thresholds = numbers("nodes_splits");
  const Floats weights = numbers("leaf_weights");
  const Floats members = numbers("membership_values");
  const size_t count = modes.size();
  require(thresholds.size() == count, "each node needs a split");
  std::vector<Ints> columns;
  for (const char* name : {"featureids", "truenodeids", "trueleafs", "falsenodeids", "falseleafs"})
    columns.push_back(columnOf(node, cat("nodes_", name), count));
  const Ints nanIsTrue = columnOf(node, "nodes_missing_value_tracks_true", count, true);
  Forest forest(count + weights.size(), node.integer("n_targets"));
  const Ints targets = columnOf(node, "leaf_targetids", weights.size());
  for (size_t i = 0; i < weights.size(); ++i) forest.addWeight(static_cast<int64_t>(count + i), targets[i], weights[i]);
  size_t member = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto child = [&](size_t column) {
      return checkedAdd(columns[column][i], columns[column + 1][i] != 0 ? static_cast<int64_t>(count) : 0);
    };
    const int64_t mode = truncateToInteger(modes[i]);
    if (mode < 0 || mode > kMember) node.refuse("nodes_modes");
    auto at = static_cast<int64_t>(i);
    if (mode != kMember) {
      forest.setTest(at, static_cast<Forest::Test>(mode), columns[0][i], thresholds[i], child(1), child(3),
                     nanIsTrue[i] != 0);
      continue;
    }
    for (; member < members.size() && !std::isnan(members[member]); ++member) {
      const int64_t rest = forest.addNode();
      forest.setTest(std::exchange(at, rest), Forest::Test::Equal, columns[0][i], members[member], child(1), rest,
                     nanIsTrue[i] != 0);
    }
    ++member;
    forest.setTest(at, Forest::Test::Equal, columns[0][i], 0, child(3), child(3), false);
  }
  const auto aggregate = static_cast<Forest::Aggregate>(choiceOf(node, "aggregate_function", kAggregates, 1));
  return transformed(node, build,
                     forest.apply(build, rowsOf(build, node.input(0)), node.ints("tree_roots"), aggregate));
}

}  // namespace

OpRows predictorOps() {
  constexpr std::string_view kNote = "Without `PROBIT`.";
  return {
      {"ai.onnx.ml.LinearRegressor", importLinearRegressor, kNote},
      {"ai.onnx.ml.LinearClassifier", importLinearClassifier, kNote},
      {"ai.onnx.ml.TreeEnsembleRegressor", importTreeRegressor, kNote},
      {"ai.onnx.ml.TreeEnsembleClassifier", importTreeClassifier, kNote},
      {"ai.onnx.ml.TreeEnsemble", importTreeEnsemble, Since{5}, kNote},
  };
}

}  // namespace tomnn::onnx
