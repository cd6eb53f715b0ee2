#include "api/llm/layer_run.hpp"

#include <numeric>

#include "eval/tensors.hpp"
#include "kernels/matrix.hpp"
#include "ops/language/ops.hpp"

namespace tomnn::llm {
namespace {

// What the engine passes; model.hpp lists it.
Constants argumentsFor(const Ints& ids, const Constant& table, int64_t window) {
  const int64_t count = std::ssize(ids);
  const int64_t width = table.dims()[1];
  const auto rows = std::make_shared<Tensor>(Element::F32, Ints{count, 1, width});
  for (int64_t i = 0; i < count; ++i) table.read(ids[i] * width, width, &rows->elements<float>()[i * width]);
  Floats mask;
  for (const int64_t reach : window > 0 ? Ints{count, window} : Ints{count}) {
    for (int64_t query = 0; query < count; ++query) {
      for (int64_t key = 0; key < count; ++key) mask.push_back(key <= query && query - key < reach ? 0 : -1e30F);
    }
  }
  Ints positions(ids.size());
  std::iota(positions.begin(), positions.end(), 0);
  return {rows, floatConstant(window > 0 ? Ints{2, 1, 1, count, count} : Ints{1, 1, count, count}, mask),
          intConstant(Element::I32, {1, count}, positions), intConstant(Element::I32, {1}, Ints{0})};
}

}  // namespace

LayerRun::LayerRun(const Model& model, const std::vector<Ints>& texts, const Constant& table, Weights weights)
    : model_(model), program_(*model.imported.graph), weights_(std::move(weights)), texts_(texts.size()) {
  const Values& inputs = model.imported.graph->main().arguments();
  for (const Ints& ids : texts) {
    const Constants arguments = argumentsFor(ids, table, model.window);
    for (size_t i = 0; i < inputs.size(); ++i)
      values_[inputs[i]].push_back(check::computed(arguments[i], Layout::NCHW));
  }
}

LayerRun::Operands LayerRun::operandsOf(const Node& node, size_t texts) {
  Operands operands;
  for (const Value* value : node.operands())
    operands.push_back(value->constant() ? Constants(texts, value->constant()) : values_.at(value));
  return operands;
}

void LayerRun::step() {
  const check::Program::Step& step = program_.steps()[done_++];
  const Node& node = *step.node;
  if (node.is(op::Constant) || node.is(op::Return)) return;
  Operands results = evaluate(node, operandsOf(node, texts_));
  for (size_t i = 0; i < results.size(); ++i) values_[node.result(i)] = std::move(results[i]);
  for (const Value* value : step.lastUses) values_.erase(value);
}

LayerRun::Operands LayerRun::evaluate(const Node& node, const Operands& operands) {
  if (const Matrix* matrix = model_.matrixOf(node)) return {multiply(*matrix, operands)};
  if (node.is(op::Experts)) return {runExperts(node, operands)};
  Operands results(node.results().size());
  for (size_t text = 0; text < operands[0].size(); ++text) {
    Constants own;
    for (const Constants& operand : operands) own.push_back(operand[text]);
    check::RunState state;
    own = program_.evaluate({&node, node.operands(), {}}, own, state);
    for (size_t i = 0; i < own.size(); ++i) results[i].push_back(own[i]);
  }
  return results;
}

Constants LayerRun::multiply(const Matrix& matrix, const Operands& operands) {
  constexpr size_t kBandElements = size_t{1} << 20;
  const ConstantPtr weights = weights_(matrix, operands[0]);
  // Calibration needs nothing past the head's input.
  if (!weights) return operands[0];
  const auto outputs = static_cast<size_t>(weights->dims()[0]);
  const auto inputs = static_cast<size_t>(weights->dims()[1]);
  const Floats bias = operands.size() > 2 ? toFloats(*operands[2][0]) : Floats(outputs);
  std::vector<std::shared_ptr<Tensor>> results;
  for (const ConstantPtr& rows : operands[0])
    results.push_back(std::make_shared<Tensor>(Element::F32, Ints{rows->dims()[0], weights->dims()[0], 1, 1}));
  const size_t bandRows = std::min(outputs, std::max<size_t>(kBandElements / inputs, 256));
  Floats band(bandRows * inputs);
  Floats columns(band.size());
  Floats products;
  for (size_t first = 0; first < outputs; first += bandRows) {
    const size_t count = std::min(bandRows, outputs - first);
    weights->read(static_cast<int64_t>(first) * weights->dims()[1], static_cast<int64_t>(count * inputs), band.data());
    kernels::transpose(band.data(), inputs, columns.data(), count, count, inputs, sizeof(float));
    for (size_t text = 0; text < results.size(); ++text) {
      const std::span<const float> rows = check::floatsOf(*operands[0][text]);
      const size_t tokens = rows.size() / inputs;
      products.resize(tokens * count);
      kernels::multiply(rows.data(), columns.data(), products.data(), tokens, inputs, count);
      for (size_t token = 0; token < tokens; ++token) {
        std::transform(&products[token * count], &products[token * count] + count, &bias[first],
                       &results[text]->elements<float>()[token * outputs + first], std::plus());
      }
    }
  }
  Constants tagged;
  for (const auto& result : results) tagged.push_back(check::tagged(result, Layout::NCHW));
  return tagged;
}

Constants LayerRun::runExpert(const Region& body, const ConstantPtr& tokens) {
  values_[body.arguments()[0]] = {check::tagged(tokens, Layout::NCHW)};
  for (const Node& node : body) {
    if (!node.is(op::Constant)) values_[node.result()] = evaluate(node, operandsOf(node, 1))[0];
  }
  Constants result = values_.at(body.results()[0]);
  values_.erase(body.arguments()[0]);
  for (const Node& node : body) values_.erase(node.result());
  return result;
}

// An expert takes its tokens of all the texts at once.
Constants LayerRun::runExperts(const Node& node, const Operands& operands) {
  struct Choice {
    const float* token;
    float* sum;
    float share;
  };
  const auto width = static_cast<size_t>(operands[0][0]->dims()[1]);
  std::vector<std::vector<Choice>> byExpert(node.regions().size());
  Constants sums;
  for (size_t text = 0; text < operands[0].size(); ++text) {
    const auto sum = std::make_shared<Tensor>(Element::F32, operands[0][text]->dims());
    std::ranges::fill(sum->elements<float>(), 0);
    const Ints experts = toInts(*operands[2][text]);
    for (size_t i = 0; i < experts.size(); ++i) {
      const size_t start = i / static_cast<size_t>(operands[2][text]->dims()[1]) * width;
      byExpert.at(static_cast<size_t>(experts[i]))
          .push_back({&check::floatsOf(*operands[0][text])[start], &sum->elements<float>()[start],
                      check::floatsOf(*operands[1][text])[i]});
    }
    sums.push_back(check::tagged(sum, Layout::NCHW));
  }
  for (size_t expert = 0; expert < byExpert.size(); ++expert) {
    const std::vector<Choice>& choices = byExpert[expert];
    if (choices.empty()) {
      for (const Node& layer : *node.regions()[expert]) {
        if (const Matrix* matrix = model_.matrixOf(layer)) weights_(*matrix, {});
      }
      continue;
    }
    Floats tokens;
    for (const Choice& choice : choices) tokens.insert(tokens.end(), choice.token, choice.token + width);
    const Constants answers =
        runExpert(*node.regions()[expert], floatConstant({std::ssize(choices), static_cast<int64_t>(width)}, tokens));
    const float* answer = check::floatsOf(*answers[0]).data();
    for (const Choice& choice : choices) {
      for (size_t i = 0; i < width; ++i) choice.sum[i] += choice.share * *answer++;
    }
  }
  return sums;
}

}  // namespace tomnn::llm
