// The runtime's ops that move elements by index, and those that make indexes, ranges and random numbers.
#include <algorithm>
#include <array>
#include <limits>

#include "mnn/emulate/element_loops.hpp"
#include "ops/expansions/ops.hpp"

namespace tomnn::check {
namespace {

Value* indexesIn(OpCall& call, size_t operand) {
  const Ints indexes = call.ints(operand);
  require(std::ranges::none_of(indexes, [](int64_t index) { return index < 0; }), "MNN's ", call.type,
          " is given a negative index");
  return call.input(operand);
}

Values gather(OpCall& call) {
  const Record* table = call.find("Axis");
  const int64_t axis = table != nullptr ? table->integer("axis") : call.integerOr(2, 0);
  return {call.build.gather(call.input(), indexesIn(call, 1), axis)};
}

Values gatherElements(OpCall& call) {
  return call.build.create(op::GatherElements, {call.input(), indexesIn(call, 1)},
                           {{attr::axis, call.integerOr(2, 0)}});
}

Values gatherBlocks(OpCall& call) {
  const Record* table = call.find("Axis");
  if (table != nullptr && table->integer("axis") != 0) call.refuse("batch axes");
  if (call.tensor(1)->count() == 0)
    return {call.build.fill({0, call.build.dim(call.input(), -1)}, call.tensor(0)->element(), 0)};
  return call.build.create(op::GatherND, {call.input(), indexesIn(call, 1)});
}

const char* reductionOf(const OpCall& call) {
  const Record* table = call.find("BinaryOp");
  if (table == nullptr || table->integer("opType") < 0) return "none";
  if (table->member("opType") == "ADD") return "add";
  if (table->member("opType") != "MUL") call.refuse(table->member("opType"));
  return "mul";
}

Values scatterBlocks(OpCall& call) {
  Builder& build = call.build;
  Value* x = call.arity() > 3 ? call.input(3) : build.fill({call.input(2)}, call.tensor(1)->element(), 0);
  // It starts from the first elements of that operand, whatever its shape.
  Value* count = build.reduce(op::ReduceProd, build.cast(call.input(2), Element::I64), {0}, false);
  x = build.reshape(build.slice(build.reshapeKeeping(x, {-1}), 0, 0, count), {call.input(2)});
  call.resultLayout = call.layout(1);
  return build.create(op::ScatterND, {x, indexesIn(call, 0), call.input(1)}, {{attr::reduction, reductionOf(call)}});
}

Values scatterElements(OpCall& call) {
  return call.build.create(op::ScatterElements, {call.input(), indexesIn(call, 1), call.input(2)},
                           {{attr::axis, call.integerOr(3, 0)}, {attr::reduction, reductionOf(call)}});
}

Values range(OpCall& call) { return call.build.create(op::Range, {call.input(0), call.input(1), call.input(2)}); }

Values random(OpCall& call) {
  const Record& table = call.parameter("RandomUniform");
  call.state.drewRandomNumbers = true;
  const auto draw = call.type == "RandomUniform" ? drawUniform : drawNormal;
  return {call.build.constant(draw(call.ints(0), table.real("low"), table.real("high")))};
}

Values where(OpCall& call) {
  call.parameter("Extra");
  return call.build.create(op::NonZero, {call.build.greater(call.input(), 0)});
}

Values argExtreme(OpCall& call) {
  const Record& table = call.parameter("ArgMax");
  if (table.integer("topK") > 1 || table.integer("outMaxVal") != 0) call.refuse("Caffe's parameters");
  require(call.layout() != Layout::NC4HW4, "a layout conversion is missing: MNN's ", call.type,
          " has another meaning for a packed (NC4HW4) tensor");
  const bool isMax = call.type == "ArgMax";
  Value* x = call.input();
  // NaN never wins.
  const float worst = isMax ? -HUGE_VALF : HUGE_VALF;
  if (isFloat(x->type.element))
    x = mapped<float>(call.build, x, [=](float real) { return std::isnan(real) ? worst : real; });
  return call.build.create(isMax ? op::ArgMax : op::ArgMin, {x}, {{attr::axis, table.integer("axis")}});
}

Values topK(OpCall& call) {
  const Record* table = call.find("TopKV2");
  const bool largest = table == nullptr || table->integer("largest") != 0;
  Value* k = call.build.ints({call.integerOr(1, 1)});
  call.indexLayout = call.layout(1);
  return call.build.topK(call.input(), k, call.integerOr(2, -1), largest);
}

// With scores of one axis it is TensorFlow's form, which gives only the boxes' indexes.
Values suppress(OpCall& call) {
  Builder& build = call.build;
  const bool isSingle = call.rank(1) == 1;
  // Whatever their type, the scores are read as floats.
  Value* scores = mapped<float>(build, call.input(1), [](float score) { return score; });
  const Values operands{isSingle ? build.unsqueeze(call.input(0), {0}) : call.input(0),
                        isSingle ? build.unsqueeze(scores, {0, 1}) : scores, call.input(2),
                        call.arity() > 3 ? call.input(3) : build.scalar(Element::F32, 0),
                        call.arity() > 4 ? call.input(4) : build.floats({}, {std::numeric_limits<float>::lowest()})};
  Value* rows = build.apply(op::NonMaxSuppression, operands);
  return {isSingle ? build.gather(rows, 2, 1) : rows};
}

constexpr auto kIndexingKernels = std::to_array<Kernel>({
    {"GatherV2", gather, Packing::Plain},
    {"Gather", gather, Packing::Plain},
    {"GatherElements", gatherElements, Packing::Plain},
    {"GatherND", gatherBlocks, Packing::Plain},
    {"ScatterNd", scatterBlocks, Packing::Plain},
    {"ScatterElements", scatterElements, Packing::Plain},
    {"Range", range},
    {"RandomUniform", random},
    {"RandomNormal", random},
    {"Where", where, Packing::Plain},
    {"ArgMax", argExtreme},
    {"ArgMin", argExtreme},
    {"TopKV2", topK, Packing::Plain},
    {"NonMaxSuppressionV2", suppress, Packing::Plain},
});

}  // namespace

std::span<const Kernel> indexingKernels() { return kIndexingKernels; }

}  // namespace tomnn::check
