// The ops of an exported program that take graphs. The exporter lets no such graph change its operands in place.
#include "import/torch/exported/graph_runner.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"
#include "support/limits.hpp"

namespace tomnn::torch {
namespace {

template <class T>
std::vector<T> chained(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Objects argumentsFrom(AtenCall& call, size_t first) {
  Objects rest;
  for (size_t i = first; i < call.size(); ++i) rest.push_back(call.at(i));
  return rest;
}

}  // namespace

Objects GraphRunner::runBody(const Object& graph, const Objects& arguments) {
  if (!graph.is(Kind::Name)) failKind(graph, "a graph");
  if (depth_ >= limits::kNesting)
    fail(Code::LimitExceeded, cat("bodies are nested more than ", limits::kNesting, " deep"));
  struct Level {
    GraphRunner& runner;
    std::vector<uint32_t> origins = runner.build_.origins;
    int depth = runner.depth_++;
    ~Level() {
      runner.depth_ = depth;
      runner.build_.origins = origins;
    }
  } const level{*this};
  return run(*graphs_.at(static_cast<size_t>(graph.integer)), arguments);
}

Values GraphRunner::valuesOf(const Objects& objects) {
  Values values;
  for (const Object& object : objects) values.push_back(tensors_.read(object.viewedAs(Kind::Tensor)));
  return values;
}

Objects GraphRunner::objectsLike(const Objects& models, std::span<Value* const> values) {
  require(models.size() == values.size(), "a body gives ", values.size(), " values, not ", models.size());
  Objects objects;
  for (size_t i = 0; i < models.size(); ++i) {
    objects.push_back(models[i].isTensor() ? tensors_.fresh(values[i], true).viewedAs(models[i].kind)
                                           : Object::ofNumber(values[i]));
  }
  return objects;
}

// (condition, then, else, operands)
Objects GraphRunner::applyCond(AtenCall& call) {
  const Objects operands = itemsOf(call.at(3));
  const Values outer = valuesOf(operands);
  call.ignoreFrom(0);
  Objects results;
  const auto branch = [&](size_t index) {
    return [&, index] { return valuesOf(results = runBody(call.at(index), objectsLike(operands, outer))); };
  };
  const Values values =
      build_.branch(build_.cast(compose::toScalar(build_, call.tensor(0)), Element::Bool), branch(1), branch(2));
  return objectsLike(results, values);
}

// (test, body, carried, other operands)
Objects GraphRunner::applyWhile(AtenCall& call) {
  const Objects initial = itemsOf(call.at(2));
  const Objects all = chained(initial, itemsOf(call.at(3)));
  const Values others = valuesOf(itemsOf(call.at(3)));
  const auto runOn = [&](size_t index, const Values& carried) {
    return valuesOf(runBody(call.at(index), objectsLike(all, chained(carried, others))));
  };
  const auto test = [&](const Values& carried) {
    const Values answers = runOn(0, carried);
    require(answers.size() == 1, "a loop's test must give one value");
    return build_.cast(compose::toScalar(build_, answers[0]), Element::Bool);
  };
  const Values first = valuesOf(initial);
  return objectsLike(initial,
                     build_.loop(nullptr, test(first), first, [&](Value* /*iteration*/, const Values& carried) {
                       const Values next = runOn(1, carried);
                       return chained(Values{test(next)}, next);
                     }));
}

Objects GraphRunner::applyScan(const Object& body, const Objects& initial, const Objects& sequences,
                               const Objects& others) {
  require(!sequences.empty(), "there is nothing to go through");
  const Objects all = chained(chained(initial, sequences), others);
  const Values wholes = valuesOf(sequences);
  const Values outer = valuesOf(others);
  Objects results;
  const Values values =
      build_.loop(build_.dim(wholes[0], 0), nullptr, valuesOf(initial), [&](Value* step, Values operands) {
        for (Value* whole : wholes) operands.push_back(entryAtTime(build_, whole, step));
        results = runBody(body, objectsLike(all, chained(operands, outer)));
        return chained(Values{nullptr}, valuesOf(results));
      });
  return objectsLike(results, values);
}

Object GraphRunner::applyHigherOrder(std::string_view name, AtenCall& call) {
  Objects results;
  if (name == "cond") {
    results = applyCond(call);
  } else if (name == "while_loop") {
    results = applyWhile(call);
  } else if (name == "scan") {
    results = applyScan(call.at(0), itemsOf(call.at(1)), itemsOf(call.at(2)), itemsOf(call.at(3)));
  } else if (name == "map_impl") {
    results = applyScan(call.at(0), {}, itemsOf(call.at(1)), itemsOf(call.at(2)));
  } else if (name == "wrap_with_set_grad_enabled" || name == "wrap_with_autocast") {
    const size_t body = name == "wrap_with_autocast" ? 4 : 1;
    call.ignoreFrom(0);
    results = runBody(call.at(body), argumentsFrom(call, body + 1));
  } else {
    fail(Code::UnsupportedOp, "the op is not supported");
  }
  call.checkAllRead();
  return heap_.make(Kind::Tuple, std::move(results));
}

}  // namespace tomnn::torch
