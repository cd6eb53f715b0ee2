// LSTM, RNN and SVDF layers. Their state is a variable tensor, which a layer of one step keeps between calls. A layer
// over a longer sequence starts from zeros, as the Keras layer that it was made from does, unless the user asks for
// its state as an input.
#include <array>

#include "import/tflite/table.hpp"
#include "ops/builders/normalization.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/expansions/recurrent.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

// Up to here a sequence needs no loop, and so runs in a Session.
constexpr int64_t kMostUnrolledSteps = 32;
constexpr int64_t kTanh = 4;

// One state of a layer, as [batch, size].
class LayerState {
 public:
  // The sequence is [time, batch, input].
  LayerState(LiteNode& node, Builder& build, size_t input, Value* sequence, const Dim& size)
      : tensor_(node.inputInfo(input)), state_(node.importer().state) {
    require(size.isStatic(), "the size of the state must be known");
    if (!tensor_.isVariable) {
      first = node.input(input);
    } else if (sequence->type.dim(0) == 1 || state_.requested.contains(tensor_.name)) {
      variable_ = &state_.named(tensor_.name);
      first = state_.read(*variable_, {Element::F32, Dims{sequence->type.dim(1), size}});
    } else {
      first = build.fill({build.dim(sequence, 1), size.value()}, Element::F32, 0);
      startsAtZero = true;
      build.remark(Severity::Note, Code::RuntimeLimit,
                   cat("Every call starts with zeros in the state '", tensor_.name, "', as TFLite does after a reset."),
                   "To carry it from call to call, name it in --inputs.");
    }
  }

  Value* rounded(Builder& build, Value* x) const { return roundedAs(build, x, tensor_); }
  bool isQuantized() const { return tensor_.isQuantized(); }
  void keep(Value* last) const {
    if (variable_ != nullptr) state_.write(*variable_, last);
  }

  Value* first = nullptr;
  bool startsAtZero = false;

 private:
  const TensorInfo& tensor_;
  State& state_;
  Variable* variable_ = nullptr;
};

Value* timesTransposed(Builder& build, Value* x, Value* weights) {
  return build.matMul(x, build.transpose(weights, {1, 0}));
}

// An LSTM's integer biases have scales of their own.
Value* realInput(LiteNode& node, Builder& build, size_t index) {
  return isFloat(node.input(index)->type.element) ? node.input(index)
                                                  : fromCodes(build, node.input(index), node.inputInfo(index));
}

Value* clipped(Builder& build, Value* x, float bound) { return bound > 0 ? build.clamp(x, -bound, bound) : x; }

// Where one direction's tensors start among the operator's inputs.
struct Direction {
  size_t weights;
  size_t states;
  std::optional<size_t> norms = {};
};

class Lstm {
 public:
  Lstm(LiteNode& node, Builder& build, const FlatTable& options, const Direction& at, Value* x)
      : node_(node),
        build_(build),
        options_(options),
        at_(at),
        x_(x),
        firstGate_(has(kInputWeights + kInput) ? kInput : kForget),
        cells_(node.weights(at.weights + kInputWeights + kOutput)->type.dim(0)),
        h_(node, build, at.states, x, node.weights(at.weights + kRecurrentWeights + kOutput)->type.dim(1)),
        c_(node, build, at.states + 1, x, cells_) {}

  Value* run() {
    Values results;
    if (isPlain()) {
      results = runWhole();
    } else {
      Value* projected = timesTransposed(build_, x_, stacked(kInputWeights, usedGates()));
      if (!isNormalized()) projected = build_.add(projected, stacked(kBiases, usedGates()));
      // Constants are made here, as those of a loop's body do not outlast it.
      recurrent_ = build_.transpose(stacked(kRecurrentWeights, usedGates()), {1, 0});
      for (size_t part = kPeepholes; part < kParts; ++part) parts_[part] = has(part) ? tensor(part) : nullptr;
      for (const size_t gate : usedGates()) norms_[gate] = isNormalized() ? node_.input(*at_.norms + gate) : nullptr;
      results = scanSteps(build_, projected, kMostUnrolledSteps, false, {h_.first, c_.first},
                          [&](Operand time, Values& states) {
                            states = step(entryAtTime(build_, projected, time), states[0], states[1]);
                            return states[0];
                          });
    }
    h_.keep(results[1]);
    c_.keep(results[2]);
    return results[0];
  }

 private:
  enum Gate : uint8_t { kInput, kForget, kCell, kOutput };
  static constexpr size_t kInputWeights = 0;
  static constexpr size_t kRecurrentWeights = 4;
  static constexpr size_t kPeepholes = 8;  // The cell gate has none.
  static constexpr size_t kBiases = 11;
  static constexpr size_t kProjection = 15;
  static constexpr size_t kProjectionBias = 16;
  static constexpr size_t kParts = 17;

  bool hasTensor(size_t index) const { return node_.hasInput(index) && node_.inputInfo(index).dims != Ints{0}; }
  bool has(size_t part) const { return hasTensor(at_.weights + part); }
  bool isNormalized() const { return at_.norms && hasTensor(*at_.norms + kForget); }

  Value* tensor(size_t part) const {
    const bool isBias = part >= kBiases && part != kProjection;
    return isBias ? realInput(node_, build_, at_.weights + part) : node_.weights(at_.weights + part);
  }

  std::vector<size_t> usedGates() const {
    if (firstGate_ == kInput) return {kInput, kForget, kCell, kOutput};
    return {kForget, kCell, kOutput};
  }

  Value* stacked(size_t part, const std::vector<size_t>& gates) const {
    Values tensors;
    for (const size_t gate : gates) tensors.push_back(tensor(part + gate));
    return build_.concat(tensors, 0);
  }

  // From zero, a cell gains less than 1 a step, so that a short sequence never reaches the clip.
  bool isPlain() const {
    const float clip = options_.real("cell_clip");
    const Dim& length = x_->type.dim(0);
    const bool mayClip =
        clip > 0 && !(c_.startsAtZero && length.isStatic() && static_cast<float>(length.value()) <= clip);
    return !mayClip && firstGate_ == kInput && options_.integer("activation") == kTanh && !has(kPeepholes + 2) &&
           !has(kProjection) && !isNormalized() && !h_.isQuantized();
  }

  Values runWhole() const {
    const std::vector<size_t> order{kInput, kOutput, kForget, kCell};
    const auto oneWay = [&](Value* value) { return build_.unsqueeze(value, {0}); };
    Value* bias = stacked(kBiases, order);
    const Recurrence cell{.cell = &op::Lstm,
                          .x = x_,
                          .w = oneWay(stacked(kInputWeights, order)),
                          .r = oneWay(stacked(kRecurrentWeights, order)),
                          .bias = oneWay(padAxis(build_, bias, 0, 0, build_.dim(bias, 0), 0)),
                          .states = {oneWay(h_.first), oneWay(c_.first)},
                          .hidden = cells_.value()};
    const Values results = build_.create(op::Lstm, cell.operands(), cell.attributes());
    const Values states{build_.squeeze(results[1], {0}), build_.squeeze(results[2], {0})};
    return {build_.squeeze(results[0], {1}), states[0], states[1]};
  }

  Values step(Value* input, Value* h, Value* c) const {
    constexpr float kNormEpsilon = 1e-8F;
    Builder& build = build_;
    const int64_t activation = options_.integer("activation");
    Value* sums = build.add(input, build.matMul(h, recurrent_));
    const auto gate = [&](Gate which) {
      const int64_t start = (which - firstGate_) * cells_.value();
      Value* sum = build.slice(sums, 1, start, start + cells_.value());
      Value* peephole = which == kCell ? nullptr : parts_[kPeepholes + std::min<size_t>(which, 2)];
      if (peephole != nullptr) sum = build.add(sum, build.mul(c, peephole));
      if (norms_[which] != nullptr)
        sum = compose::layerNorm(build, sum, 1, kNormEpsilon, norms_[which], parts_[kBiases + which]);
      return which == kCell ? activate(build, sum, activation) : build.unary(op::Sigmoid, sum);
    };
    Value* forget = gate(kForget);
    Value* admit = firstGate_ == kInput ? gate(kInput) : build.sub(1, forget);
    Value* added = build.mul(admit, gate(kCell));
    c = c_.rounded(build, clipped(build, build.add(build.mul(forget, c), added), options_.real("cell_clip")));
    Value* emit = gate(kOutput);
    h = build.mul(emit, activate(build, c, activation));
    if (parts_[kProjection] != nullptr) {
      h = timesTransposed(build, h, parts_[kProjection]);
      if (parts_[kProjectionBias] != nullptr) h = build.add(h, parts_[kProjectionBias]);
      h = clipped(build, h, options_.real("proj_clip"));
    }
    return {h_.rounded(build, h), c};
  }

  LiteNode& node_;
  Builder& build_;
  const FlatTable& options_;
  Direction at_;
  Value* x_;
  Gate firstGate_;
  Dim cells_;
  LayerState h_;
  LayerState c_;
  Value* recurrent_ = nullptr;
  std::array<Value*, kParts> parts_{};
  std::array<Value*, 4> norms_{};
};

// One direction of a layer, from and to [time, batch, features].
using Layer = Value* (*)(LiteNode & node, Builder& build, const FlatTable& options, const Direction& at, Value* x);

Value* lstm(LiteNode& node, Builder& build, const FlatTable& options, const Direction& at, Value* x) {
  return Lstm(node, build, options, at, x).run();
}

Value* rnn(LiteNode& node, Builder& build, const FlatTable& options, const Direction& at, Value* x) {
  Value* recurrent = build.transpose(node.weights(at.weights + 1), {1, 0});
  const LayerState h(node, build, at.states, x, recurrent->type.dim(0));
  Value* projected = build.add(timesTransposed(build, x, node.weights(at.weights)), node.input(at.weights + 2));
  const Values results =
      scanSteps(build, projected, kMostUnrolledSteps, false, {h.first}, [&](Operand time, Values& states) {
        Value* input = entryAtTime(build, projected, time);
        return states[0] = activate(build, build.add(input, build.matMul(states[0], recurrent)), options);
      });
  h.keep(results[1]);
  return results[0];
}

Value* oneStep(LiteNode& node, Builder& build, Layer layer, const FlatTable& options, const Direction& at) {
  return build.squeeze(layer(node, build, options, at, build.unsqueeze(assumeRank(build, node.input(0), 2), {0})), {0});
}

// The second direction, if there is one, goes backwards.
Values overSequence(LiteNode& node, Builder& build, Layer layer, const FlatTable& options,
                    std::initializer_list<Direction> directions) {
  const auto swapped = [&](Value* value) {
    return options.flag("time_major") ? value : build.transpose(value, {1, 0, 2});
  };
  Value* x = swapped(assumeRank(build, node.input(0), 3));
  Values outputs;
  for (const Direction& at : directions) {
    const auto ordered = [&](Value* value) { return outputs.empty() ? value : build.reverse(value, 0); };
    outputs.push_back(swapped(ordered(layer(node, build, options, at, ordered(x)))));
  }
  return outputs.size() == 2 && options.flag("merge_outputs") ? Values{build.concat(outputs, 2)} : outputs;
}

void refuseAuxiliaryInput(const LiteNode& node, size_t index) {
  if (node.hasInput(index) && node.inputInfo(index).dims != Ints{0})
    fail(Code::UnsupportedAttribute, "an auxiliary input is not supported");
}

Value* importLstm(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("LSTM");
  if (options.integer("kernel_type") != 0) fail(Code::UnsupportedAttribute, "the basic kernel is not supported");
  return oneStep(node, build, lstm, options, {1, 18, 20});
}

Values importSequenceLstm(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("UnidirectionalSequenceLSTM");
  if (options.flag("diagonal_recurrent_tensors"))
    fail(Code::UnsupportedAttribute, "diagonal recurrent weights are not supported");
  return overSequence(node, build, lstm, options, {{1, 18, 20}});
}

Values importBidirectionalLstm(LiteNode& node, Builder& build) {
  refuseAuxiliaryInput(node, 39);
  return overSequence(node, build, lstm, node.options("BidirectionalSequenceLSTM"), {{1, 35}, {18, 37}});
}

Value* importRnn(LiteNode& node, Builder& build) { return oneStep(node, build, rnn, node.options("RNN"), {1, 4}); }

Values importSequenceRnn(LiteNode& node, Builder& build) {
  return overSequence(node, build, rnn, node.options("SequenceRNN"), {{1, 4}});
}

Values importBidirectionalRnn(LiteNode& node, Builder& build) {
  refuseAuxiliaryInput(node, 9);
  return overSequence(node, build, rnn, node.options("BidirectionalSequenceRNN"), {{1, 4}, {5, 8}});
}

// Each filter remembers its last few responses to the input, and weighs them; a unit sums `rank` filters.
Value* importSvdf(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("SVDF");
  Value* x = assumeRank(build, node.input(0), 2);
  Value* overTime = node.weights(2);
  const Ints sizes = overTime->type.staticDims();
  const int64_t rank = options.integer("rank");
  require(sizes.size() == 2 && rank > 0 && sizes[0] % rank == 0, "weights of ", sizes, " do not fit a rank of ", rank);
  const LayerState state(node, build, 4, build.unsqueeze(x, {0}), sizes[0] * sizes[1]);
  Value* newest = state.rounded(build, timesTransposed(build, x, node.weights(1)));
  Value* older = build.slice(build.reshape(state.first, {-1, sizes[0], sizes[1]}), 2, 1, kEnd);
  Value* memory = build.concat({older, build.unsqueeze(newest, {2})}, 2);
  state.keep(build.reshape(memory, {-1, sizes[0] * sizes[1]}));
  Value* terms = build.reshape(build.mul(memory, overTime), {-1, sizes[0] / rank, rank * sizes[1]});
  Value* y = build.reduce(op::ReduceSum, terms, {2}, false);
  if (Value* bias = node.bias(3, 4, 2)) y = build.add(y, bias);
  // The integer kernel leaves the activation to the result's range.
  return state.isQuantized() ? y : activate(build, y, options);
}

}  // namespace

OpRows recurrentOps() {
  using enum OpKind;
  return {
      {"BIDIRECTIONAL_SEQUENCE_LSTM", importBidirectionalLstm, "Without an auxiliary input."},
      {"BIDIRECTIONAL_SEQUENCE_RNN", importBidirectionalRnn, "Without an auxiliary input."},
      {"LSTM", importLstm, "The full kernel."},
      {"RNN", importRnn},
      {"SVDF", importSvdf},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", importSequenceLstm, "Not with diagonal recurrent weights."},
      {"UNIDIRECTIONAL_SEQUENCE_RNN", importSequenceRnn},
  };
}

}  // namespace tomnn::tflite
