// The StableHLO ops that TFLite has kernels for, and its own two of their kind.
#include <algorithm>

#include "import/tflite/table.hpp"
#include "ops/builders/arithmetic.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"
#include "support/checked.hpp"

namespace tomnn::tflite {
namespace {

bool has(const Ints& axes, int64_t axis) { return std::ranges::count(axes, axis) > 0; }

Ints placesIn(const Ints& perm) {
  Ints places(perm.size());
  for (size_t i = 0; i < perm.size(); ++i) places[static_cast<size_t>(perm[i])] = static_cast<int64_t>(i);
  return places;
}

// The op of a subgraph that combines two elements, as op::ScatterND names it. On booleans, "max" is or and "min" is
// and.
std::string combinationOf(LiteNode& node, int64_t subgraph) {
  const Subgraph& graph = node.importer().model.subgraph(subgraph);
  if (graph.inputs.size() == 2 && graph.outputs == Ints{graph.inputs[1]}) return "none";
  if (graph.operators.size() == 1 && std::ranges::is_permutation(graph.operators[0].inputs, graph.inputs)) {
    const std::string& name = graph.operators[0].code->name;
    if (isAmong(name, {"ADD", "STABLEHLO_ADD"})) return "add";
    if (isAmong(name, {"MUL", "STABLEHLO_MULTIPLY"})) return "mul";
    if (isAmong(name, {"MAXIMUM", "STABLEHLO_MAXIMUM", "LOGICAL_OR"})) return "max";
    if (isAmong(name, {"MINIMUM", "STABLEHLO_MINIMUM", "LOGICAL_AND"})) return "min";
  }
  fail(Code::UnsupportedAttribute, "elements can be combined by a sum, a product, a minimum or a maximum alone");
}

Value* asNumbers(Builder& build, Value* x) {
  return x->type.element == Element::Bool ? build.cast(x, Element::I32) : x;
}

// The windows of a gather or a scatter. The operand is seen as rows: its axes that every window spans are kept whole,
// so that they are copied in one piece.
struct Windows {
  // `sizes` has an entry for each of x's axes, and `mapped` lists those that the index vectors move along.
  Windows(Builder& build, Value* x, Value* indexes, int64_t vectorAxis, const Ints& mapped, const Values& sizes,
          bool clamps) {
    const int64_t rank = x->type.rank();
    indexes = build.cast(indexes, Element::I64);
    indexes =
        vectorAxis == indexes->type.rank() ? build.unsqueeze(indexes, {-1}) : build.moveAxis(indexes, vectorAxis, -1);
    batchAxes = indexes->type.rank() - 1;
    require(!conflict(indexes->type.dim(-1), std::ssize(checkedAxes(mapped, rank))), "the indexes do not fit the axes ",
            mapped);
    places = build.fill({build.shapeOf(indexes, 0, batchAxes)}, Element::I64, 0);
    isInside = build.scalar(Element::Bool, 1);
    Ints whole;
    for (int64_t axis = 0; axis < rank; ++axis) {
      (!has(mapped, axis) && sizes[axis]->type.contents == Dims{x->type.dim(axis)} ? whole : order).push_back(axis);
      if (!has(order, axis)) continue;
      Value* size = build.dim(x, axis);
      Value* at = build.iota(sizes[axis]);
      if (has(mapped, axis)) {
        Value* start = entryAt(build, indexes, -1, std::ranges::find(mapped, axis) - mapped.begin());
        if (clamps) start = build.clamp(start, 0, build.sub(size, sizes[axis]));
        at = build.add(placeAt(build, start, 0, places->type.rank() + 1), at);
      }
      isInside = build.unsqueeze(isInside, {-1});
      isInside = build.binary(op::And, isInside, build.equal(build.clamp(at, 0, build.sub(size, 1)), at));
      places = build.add(build.unsqueeze(build.mul(places, size), {-1}), at);
    }
    const int64_t addressed = std::ssize(order);
    order.insert(order.end(), whole.begin(), whole.end());
    moved = build.transpose(x, order);
    rows = build.reshape(moved, {compose::countOf(build, moved, 0, addressed), build.shapeOf(moved, addressed, rank)});
  }

  // From the op's own order of axes, with the `dropped` ones added at its end, to [batch..., axes in `order`...].
  Ints fromResult(const Ints& windowAxes, const Ints& dropped) const {
    const int64_t rank = batchAxes + std::ssize(windowAxes);
    require(checkedAxes(windowAxes, rank) == windowAxes && checkedAxes(dropped, std::ssize(order)) == dropped &&
                windowAxes.size() + dropped.size() == order.size(),
            "the lists of axes do not fit each other");
    Ints perm = compose::axisRange(0, rank);
    std::erase_if(perm, [&](int64_t axis) { return has(windowAxes, axis); });
    for (const int64_t axis : order) {
      const int64_t before = std::ranges::lower_bound(dropped, axis) - dropped.begin();
      perm.push_back(has(dropped, axis) ? rank + before : windowAxes[axis - before]);
    }
    return perm;
  }

  int64_t batchAxes;
  Ints order;
  Value* moved;
  Value* rows;
  Value* places;
  Value* isInside;
};

Value* importWindowGather(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("WindowGather");
  Values sizes;
  for (const int64_t size : options.ints("slice_sizes"))
    sizes.push_back(build.scalar(Element::I64, std::clamp<int64_t>(size, 0, kEnd)));
  require(std::ssize(sizes) == node.input(0)->type.rank(), "there is not one size for each axis");
  const Windows windows(build, node.input(0), node.input(1), options.integer("index_vector_dim"),
                        options.ints("start_index_map"), sizes, true);
  const Ints dropped = options.ints("collapsed_slice_dims");
  const Ints perm = windows.fromResult(options.ints("offset_dims"), dropped);
  Value* y = build.transpose(build.gather(windows.rows, windows.places, 0), placesIn(perm));
  return build.squeeze(y, compose::axisRange(std::ssize(perm) - std::ssize(dropped), std::ssize(perm)));
}

// What falls outside goes to a spare row.
Value* importWindowScatter(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("WindowScatter");
  require(node.inputCount() == 3, "the op takes one tensor to update");
  Value* x = asNumbers(build, node.input(0));
  Value* updates = asNumbers(build, node.input(2));
  const Ints windowAxes = options.ints("update_window_dims");
  const Ints dropped = options.ints("inserted_window_dims");
  Values sizes;
  for (size_t next = 0; std::ssize(sizes) < x->type.rank();) {
    const bool isDropped = has(dropped, std::ssize(sizes)) || next == windowAxes.size();
    sizes.push_back(isDropped ? build.scalar(Element::I64, 1) : build.dim(updates, windowAxes[next++]));
  }
  const Windows windows(build, x, node.input(1), options.integer("index_vector_dim"),
                        options.ints("scatter_dims_to_operand_dims"), sizes, false);
  const Ints perm = windows.fromResult(windowAxes, dropped);
  updates = build.transpose(build.unsqueeze(updates, compose::axisRange(updates->type.rank(), std::ssize(perm))), perm);
  Value* count = build.dim(windows.rows, 0);
  Value* places = build.unsqueeze(build.select(windows.isInside, windows.places, count), {-1});
  Value* rows = build.scatterND(padAxis(build, windows.rows, 0, 0, 1, 0), places, updates,
                                combinationOf(node, options.integer("update_subgraph")));
  Value* moved = build.reshape(build.slice(rows, 0, 0, count), {build.shapeOf(windows.moved)});
  return build.transpose(moved, placesIn(windows.order));
}

// Each list has an entry for each axis. Elements end up `steps` apart, and a negative margin crops.
Value* spreadOut(Builder& build, Value* x, const Ints& steps, Ints before, const Ints& after, Value* filler) {
  const int64_t rank = x->type.rank();
  require(std::ssize(steps) == rank && before.size() == steps.size() && after.size() == steps.size(),
          "there is not one number for each axis");
  before.insert(before.end(), after.begin(), after.end());
  require(std::ranges::all_of(before, [](int64_t margin) { return margin > -kEnd && margin < kEnd; }),
          "a margin is too wide");
  for (int64_t axis = 0; axis < rank; ++axis) {
    require(steps[axis] > 0 && steps[axis] < kEnd, "a step of ", steps[axis], " is not possible");
    if (steps[axis] == 1) continue;
    Value* spaced = padAxis(build, build.unsqueeze(x, {axis + 1}), axis + 1, 0, steps[axis] - 1, filler);
    spaced = build.reshape(spaced, {build.shapeOf(x, 0, axis), build.mul(build.dim(x, axis), steps[axis]),
                                    build.shapeOf(x, axis + 1, rank)});
    x = build.slice(spaced, axis, 0, 1 - steps[axis]);
  }
  return std::ranges::count(before, 0) == 2 * rank ? x : build.pad(x, {build.ints(before)}, filler);
}

Value* importSpacedPad(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("SpacedPad");
  Ints steps = options.ints("interior");
  for (int64_t& step : steps) step = checkedAdd(step, 1);
  return spreadOut(build, node.input(0), steps, options.ints("low"), options.ints("high"),
                   compose::toScalar(build, node.input(1)));
}

Value* importDilate(LiteNode& node, Builder& build) {
  const Ints steps = node.constantInts(1, "the dilations");
  const Ints none(steps.size(), 0);
  return spreadOut(build, node.input(0), steps, none, none, compose::toScalar(build, node.input(2)));
}

// One axis after another. A short window is a few strided slices, and a long one is gathered.
Value* reducedWindows(Builder& build, Value* x, Value* initial, const std::string& way, const Ints& sizes,
                      const Window& window) {
  constexpr int64_t kLongestSliced = 4;
  const int64_t rank = x->type.rank();
  require(way != "none" && std::ssize(sizes) == rank && window.strides.size() == sizes.size() &&
              window.dilations.size() == sizes.size(),
          "the window does not fit ", describe(x->type));
  const OpDef& pair = way == "add" ? op::Add : way == "mul" ? op::Mul : way == "max" ? op::Max : op::Min;
  const OpDef& all = way == "add"   ? op::ReduceSum
                     : way == "mul" ? op::ReduceProd
                     : way == "max" ? op::ReduceMax
                                    : op::ReduceMin;
  for (int64_t axis = rank; axis-- > 0;) {
    const auto [size, stride, dilation] = std::tuple(sizes[axis], window.strides[axis], window.dilations[axis]);
    require(std::min({size, stride, dilation}) > 0 && std::max({size, stride, dilation}) < kEnd,
            "the window's sizes must be positive");
    if (size == 1 && stride == 1) continue;
    Value* room = build.max(build.sub(build.dim(x, axis), (size - 1) * dilation), 0);
    if (size > kLongestSliced) {
      Value* starts = build.mul(build.iota(build.div(build.add(room, stride - 1), stride)), stride);
      Value* places = build.add(build.unsqueeze(build.mul(build.iota(size), dilation), {1}), starts);
      x = build.reduce(all, build.gather(x, places, axis), {axis}, false);
      continue;
    }
    Value* y = build.slice(x, axis, 0, room, stride);
    for (int64_t i = 1; i < size; ++i)
      y = build.binary(pair, y, build.slice(x, axis, i * dilation, build.add(room, i * dilation), stride));
    x = y;
  }
  return build.binary(pair, x, initial);
}

Value* importPaddedWindows(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("PaddedWindows");
  require(node.inputCount() == 2, "the op takes one tensor to reduce");
  Value* x = asNumbers(build, node.input(0));
  Value* initial = asNumbers(build, compose::toScalar(build, node.input(1)));
  const auto list = [&](const char* name, int64_t fallback, size_t width = 1) {
    const Ints given = options.ints(name);
    return given.empty() ? Ints(width * x->type.dims().size(), fallback) : given;
  };
  std::array<Ints, 2> margins;
  size_t next = 0;
  for (const int64_t margin : list("padding", 0, 2)) margins[next++ % 2].push_back(margin);
  x = spreadOut(build, x, list("base_dilations", 1), margins[0], margins[1], initial);
  return reducedWindows(build, x, initial, combinationOf(node, options.integer("body_subgraph")),
                        list("window_dimensions", 1), {list("window_strides", 1), list("window_dilations", 1)});
}

// (x, initial value, sizes, strides, dilations)
Value* importReduceWindow(LiteNode& node, Builder& build) {
  constexpr std::array kWays{"none", "add", "mul", "min", "max", "min", "max"};
  const auto way = static_cast<size_t>(node.options("ReduceWindow").integer("function"));
  const Values operands{asNumbers(build, node.input(0)), asNumbers(build, compose::toScalar(build, node.input(1)))};
  return reducedWindows(build, operands[0], operands[1], kWays[way < kWays.size() ? way : 0],
                        node.constantInts(2, "the window"),
                        {node.constantInts(3, "the strides"), node.constantInts(4, "the dilations")});
}

template <const OpDef& onNumbers, const OpDef& onBooleans>
Value* importPairwise(LiteNode& node, Builder& build) {
  return build.binary(node.input(0)->type.element == Element::Bool ? onBooleans : onNumbers, node.input(0),
                      node.input(1));
}

}  // namespace

OpRows stableHloOps() {
  constexpr std::string_view kCombines = "With a sum, a product, a minimum or a maximum.";
  return {
      {"DILATE", importDilate, OpKind::Moves},
      {"REDUCE_WINDOW", importReduceWindow},
      {"STABLEHLO_ADD", importPairwise<op::Add, op::Or>},
      {"STABLEHLO_AND", importPairwise<op::BitAnd, op::And>},
      {"STABLEHLO_GATHER", importWindowGather, OpKind::Moves},
      {"STABLEHLO_MAXIMUM", importPairwise<op::Max, op::Or>},
      {"STABLEHLO_MINIMUM", importPairwise<op::Min, op::And>},
      {"STABLEHLO_MULTIPLY", importPairwise<op::Mul, op::And>},
      {"STABLEHLO_PAD", importSpacedPad, OpKind::Moves},
      {"STABLEHLO_REDUCE_WINDOW", importPaddedWindows, kCombines},
      {"STABLEHLO_SCATTER", importWindowScatter, kCombines},
      {"STABLEHLO_SHIFT_LEFT", compose::shift<op::ShiftLeft>},
  };
}

}  // namespace tomnn::tflite
