// GridSample -> mnn.GridSample, RoiAlign -> mnn.ROIAlign, RoiMaxPool -> mnn.ROIPooling
// The runtime's GridSample is exact for linear sampling of two or three axes, but has no reflection, so the grid is
// reflected first; it rounds "nearest" another way and has no "cubic", so those are expanded. Its ROIAlign has
// another "max", and divides by zero, or reads past its tables, when a box has no samples. Its ROIPooling adds up bin
// sizes in floats, which moves their bounds, so each bin is given to it as a box of its own.
// For the GPUs those go to ROIAlign, which only Metal has.
#include "ops/expansions/sampling.hpp"

#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// Folds coordinates into [-1, 1], where both kinds of alignment have their mirrors.
Value* reflectedGrid(Builder& build, Value* grid) {
  Value* periods = build.unary(op::Floor, build.mul(build.add(grid, 1), 0.25F));
  return build.sub(1, build.unary(op::Abs, build.sub(build.sub(grid, build.mul(periods, 4)), 1)));
}

Value* lowerGridSample(const Node& node, Rewriter& build) {
  const int64_t rank = node.operand(0)->type.rank();
  const bool hasKernel = rank == 4 || (rank == 5 && !targetOf(build.options()).suffers(fault::kVolumeSampling));
  if (node.get(attr::mode) != "linear" || !hasKernel) {
    return expandGridSample(build, node.operands(), node.attributes)[0];
  }
  const std::string padding = node.get(attr::padding);
  Value* grid = padding == "reflection" ? reflectedGrid(build, node.operand(1)) : node.operand(1);
  const Attributes parameters{{"mode", "BILINEAR"},
                              {"paddingMode", padding == "zeros" ? "ZEROS" : "CLAMP"},
                              {"alignCorners", node.get(attr::alignCorners)}};
  return build.createTyped(mnn_op::GridSample, {node.operand(0), grid}, parameters, {node.result()->type}).result();
}

Value* lowerRoiAlign(const Node& node, Builder& build) {
  const Attributes& attributes = node.attributes;
  if (attributes.get(attr::takesMax)) return expandRoiAlign(build, node.operands(), attributes)[0];
  const Ints& size = attributes.get(attr::size);
  const Attributes parameters{{"pooledHeight", size[0]},
                              {"pooledWidth", size[1]},
                              {"spatialScale", attributes.get(attr::scale)},
                              {"samplingRatio", attributes.get(attr::samples)},
                              {"aligned", attributes.get(attr::aligned)},
                              {"poolType", "AVEPOOL"}};
  const auto align = [&](Value* boxes) {
    const Values operands{node.operand(0), boxes, build.cast(node.operand(2), Element::I32)};
    return build.createTyped(mnn_op::ROIAlign, operands, parameters, {node.result()->type}).result();
  };
  Value* boxes = node.operand(1);
  if (!attributes.get(attr::aligned) || attributes.get(attr::samples) > 0) return align(boxes);
  Value* starts = build.slice(boxes, 1, 0, 2);
  Value* ends = build.max(build.slice(boxes, 1, 2, 4), starts);
  const auto inPixels = [&](Value* corner) { return build.sub(build.mul(corner, attributes.get(attr::scale)), 0.5F); };
  Value* shortSide = build.reduce(op::ReduceMin, build.sub(inPixels(ends), inPixels(starts)), {1}, false);
  return build.select(placeAt(build, build.greater(shortSide, 0), 0, 4), align(build.concat({starts, ends}, 1)), 0);
}

// `bins` are rows of an image's index and the first and last pixel, as ROIPooling takes them. ROIAlign samples a box of
// whole pixels at their centres.
Value* maximaByAligning(Value* x, Value* bins, const Type& type, Builder& build) {
  Value* sizes = build.cast(build.gather(build.shapeOf(x), build.ints({3, 2}), 0), Element::F32);
  Value* starts = build.max(build.slice(bins, 1, 1, 3), 0);
  Value* ends = build.min(build.add(build.slice(bins, 1, 3, 5), 1), sizes);
  Value* isFilled = build.greater(build.reduce(op::ReduceMin, build.sub(ends, starts), {1}, false), 0);
  starts = build.min(starts, build.sub(sizes, 1));
  Value* boxes = build.sub(build.concat({starts, build.max(ends, build.add(starts, 1))}, 1), 0.5F);
  const Values operands{x, boxes, build.cast(entryAt(build, bins, 1, 0), Element::I32)};
  const Attributes parameters{{"pooledHeight", 1}, {"pooledWidth", 1}, {"spatialScale", 1.0F}, {"poolType", "MAXPOOL"}};
  Value* maxima = build.createTyped(mnn_op::ROIAlign, operands, parameters, {type}).result();
  return build.select(placeAt(build, isFilled, 0, 4), maxima, 0);
}

Value* lowerRoiMaxPool(const Node& node, Rewriter& build) {
  const Ints& size = node.get(attr::size);
  Value* x = node.operand(0);
  Value* count = build.dim(node.operand(1), 0);
  const BinBounds rows = binBounds(build, node.operand(1), node.attributes, 0);
  const BinBounds columns = binBounds(build, node.operand(1), node.attributes, 1);
  Values fields;
  const auto addField = [&](Value* value, const Ints& newAxes) {
    fields.push_back(build.expand(build.unsqueeze(value, newAxes), {count, size[0], size[1], 1}));
  };
  addField(build.cast(node.operand(2), Element::F32), {1, 2, 3});
  addField(columns.starts, {1, 3});
  addField(rows.starts, {2, 3});
  addField(build.sub(columns.ends, 1), {1, 3});
  addField(build.sub(rows.ends, 1), {2, 3});
  Value* bins = build.reshape(build.concat(fields, 3), {build.mul(count, size[0] * size[1]), 5});
  const Attributes parameters{{"pooledHeight", 1}, {"pooledWidth", 1}, {"spatialScale", 1.0F}};
  const Type type{Element::F32, Dims{bins->type.dim(0), x->type.dim(1), 1, 1}};
  Value* pooled = targetOf(build.options()).suffers(fault::kRoiPooling)
                      ? maximaByAligning(x, bins, type, build)
                      : build.createTyped(mnn_op::ROIPooling, {x, bins}, parameters, {type}).result();
  return build.moveAxis(build.reshape(pooled, {count, size[0], size[1], build.dim(x, 1)}), 3, 1);
}

}  // namespace

bool lowerSampling(Node& node, Rewriter& rewriter) {
  if (!node.is(op::GridSample) && !node.is(op::RoiAlign) && !node.is(op::RoiMaxPool)) return false;
  rewriter.at(node);
  if (node.is(op::GridSample)) return rewriter.replace(node, lowerGridSample(node, rewriter));
  return rewriter.replace(node,
                          node.is(op::RoiAlign) ? lowerRoiAlign(node, rewriter) : lowerRoiMaxPool(node, rewriter));
}

}  // namespace tomnn
