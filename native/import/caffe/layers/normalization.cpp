// Normalisations and reductions.
#include "ops/builders/normalization.hpp"

#include "import/caffe/table.hpp"
#include "ops/builders/pooling.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/expansions/ops.hpp"

namespace tomnn::caffe {
namespace {

Value* meanOf(Builder& build, Value* x, const Ints& axes) { return build.reduce(op::ReduceMean, x, axes, true); }

Value* byBatchStatistics(Builder& build, Value* x, float epsilon) {
  Ints axes = compose::axisRange(0, x->type.rank());
  std::erase(axes, 1);
  Value* centred = build.sub(x, meanOf(build, x, axes));
  return build.div(centred,
                   build.unary(op::Sqrt, build.add(meanOf(build, build.mul(centred, centred), axes), epsilon)));
}

Values importBatchNorm(Layer& layer, Builder& build) {
  const Params params = layer.params("batch_norm_param");
  params.ignore({"moving_average_fraction"});
  Value* x = layer.bottom();
  const float epsilon = params.real("eps", 1e-5F);
  if (!params.flag("use_global_stats", !layer.isInTraining())) return {byBatchStatistics(build, x, epsilon)};
  // The blobs are running sums, and the third is the sum of their weights.
  Value* means = layer.weight({x->type.dim(1)});
  Value* variances = layer.weight(means->type.dims());
  const float total = toFloats(*layer.weight({})->constant())[0];
  const float share = total == 0 ? 0 : 1 / total;
  const auto filled = [&](float value) { return build.constant(recipe::filled(means->type.staticDims(), value)); };
  return {build.apply(op::BatchNorm,
                      {x, filled(1), filled(0), affine(build, means, share, 0), affine(build, variances, share, 0)},
                      {{attr::epsilon, epsilon}})};
}

Values importLrn(Layer& layer, Builder& build) {
  const Params params = layer.params("lrn_param");
  Value* x = layer.image();
  const int64_t size = params.positive("local_size", 5);
  require(size % 2 == 1, "'local_size' must be odd");
  const int64_t half = size / 2;
  const float alpha = params.real("alpha", 1);
  const float beta = params.real("beta", 0.75F);
  const float k = params.real("k", 1);
  if (params.choice("norm_region", {"ACROSS_CHANNELS", "WITHIN_CHANNEL"}) == "ACROSS_CHANNELS") {
    return {compose::localResponseNorm(build, x, {half, half, k, alpha / static_cast<float>(size), beta})};
  }
  // Here Caffe adds 1, whatever k is.
  const Pooling window{{size, size}, {{1, 1}, {1, 1}, Ints(4, half)}, false, true};
  Value* energy = pool(build, op::AveragePool, build.mul(x, x), window);
  return {build.mul(x, build.binary(op::Pow, affine(build, energy, alpha, 1), -beta))};
}

Values importMvn(Layer& layer, Builder& build) {
  const Params params = layer.params("mvn_param");
  Value* x = layer.bottom();
  const Ints axes = compose::axisRange(params.flag("across_channels", false) ? 1 : 2, x->type.rank());
  const float epsilon = params.real("eps", 1e-9F);
  Value* centred = build.sub(x, meanOf(build, x, axes));
  if (!params.flag("normalize_variance", true)) return {centred};
  Value* deviation = build.unary(op::Sqrt, meanOf(build, build.mul(centred, centred), axes));
  return {build.div(centred, build.add(deviation, epsilon))};
}

Values importNormalize(Layer& layer, Builder& build) {
  const Params params = layer.params("norm_param");
  Value* x = layer.bottom();
  const Ints axes = compose::axisRange(1, params.flag("across_spatial", true) ? x->type.rank() : 2);
  Value* energy = build.add(build.reduce(op::ReduceSum, build.mul(x, x), axes, true), params.real("eps", 1e-10F));
  const Dims shape = params.flag("channel_shared", true) ? Dims{} : Dims{x->type.dim(1)};
  Value* scale = alignedAt(build, layer.weight(shape, params.child("scale_filler")), 1, x);
  return {build.mul(build.div(x, build.unary(op::Sqrt, energy)), scale)};
}

Values importSoftmax(Layer& layer, Builder& build) {
  Value* x = layer.bottom();
  return {build.softmax(x, checkedAxis(layer.params("softmax_param").integer("axis", 1), x->type.rank()))};
}

Values importReduction(Layer& layer, Builder& build) {
  const Params params = layer.params("reduction_param");
  const std::string_view operation = params.choice("operation", {"SUM", "ASUM", "SUMSQ", "MEAN"}, 1);
  Value* x = layer.bottom();
  const Ints axes = compose::axisRange(checkedAxis(params.integer("axis", 0), x->type.rank()), x->type.rank());
  if (operation == "ASUM") x = build.unary(op::Abs, x);
  if (operation == "SUMSQ") x = build.mul(x, x);
  Value* y = build.reduce(operation == "MEAN" ? op::ReduceMean : op::ReduceSum, x, axes, false);
  return {affine(build, y, params.real("coeff", 1), 0)};
}

Values importArgMax(Layer& layer, Builder& build) {
  const Params params = layer.params("argmax_param");
  const bool hasAxis = params.has("axis");
  const bool givesValues = params.flag("out_max_val", false);
  const int64_t count = params.positive("top_k", 1);
  const int64_t rank = layer.bottom()->type.rank();
  Value* x = hasAxis ? layer.bottom() : compose::mergeAxesFrom(build, layer.bottom(), 1);
  const int64_t axis = checkedAxis(params.integer("axis", 1), x->type.rank());
  // In Caffe the last of equals wins.
  const Values best = build.topK(build.reverse(x, axis), build.scalar(Element::I64, count), axis, true);
  Value* indexes = build.cast(build.sub(build.sub(build.dim(x, axis), 1), best[1]), Element::F32);
  if (hasAxis) return {givesValues ? best[0] : indexes};
  Ints shape{0, givesValues ? 2 : 1, count};
  if (rank > 3) shape.resize(rank, 1);
  return {build.reshapeKeeping(givesValues ? build.concat({indexes, best[0]}, 1) : indexes, shape)};
}

}  // namespace

OpRows normalizationLayers() {
  return {
      {"ArgMax", importArgMax},
      {"BatchNorm", importBatchNorm,
       "With `use_global_stats: false` it uses the batch's own statistics, as Caffe does."},
      {"LRN", importLrn},
      {"MVN", importMvn},
      {"Normalize", importNormalize, "From SSD."},
      {"Reduction", importReduction},
      {"Softmax", importSoftmax},
  };
}

}  // namespace tomnn::caffe
