#include "import/llm/rotation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/text.hpp"

namespace tomnn::llm {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr std::string_view kTrainedLength = "original_max_position_embeddings";

class Frequencies {
 public:
  Frequencies(Config& parameters, int64_t rotated, double longest, Value* positions, Builder& build)
      : parameters_(parameters),
        base_(parameters.number("rope_theta")),
        longest_(longest),
        positions_(positions),
        build_(build) {
    for (int64_t i = 0; i < rotated; i += 2)
      usual_.push_back(std::pow(base_, -static_cast<double>(i) / static_cast<double>(rotated)));
    // GGUF has Llama 3's scaling only in this form.
    if (parameters.has("divisors")) usual_ = divided(parameters.numbers("divisors", rotated / 2));
  }

  Value* usual() { return constantOf(usual_); }

  Value* linear() {
    return constantOf(blended(parameters_.number("factor"), [](size_t) { return 1.0; }));
  }

  Value* llama3() {
    const double low = parameters_.number("low_freq_factor");
    const double high = parameters_.number("high_freq_factor");
    const double length = parameters_.number(kTrainedLength);
    if (high <= low) Config::refuse("high_freq_factor", "must be more than low_freq_factor");
    return constantOf(blended(parameters_.number("factor"),
                              [&](size_t i) { return (high - length * usual_[i] / kTurn) / (high - low); }));
  }

  Value* yarn() {
    const double length = parameters_.numberOr(kTrainedLength, longest_);
    const double factor = parameters_.numberOr("factor", longest_ / length);
    const auto gain = [&](double weight) { return factor <= 1 ? 1 : 0.1 * weight * std::log(factor) + 1; };
    parameters_.ignore({"mscale_all_dim"});
    const bool hasWeights = parameters_["mscale"].isTrue() && parameters_["mscale_all_dim"].isTrue();
    amplitude = parameters_.numberOr(
        "attention_factor",
        hasWeights ? gain(parameters_.number("mscale")) / gain(parameters_.number("mscale_all_dim")) : gain(1));
    const auto pairs = static_cast<double>(usual_.size());
    const auto pairThatTurns = [&](double turns) { return pairs * std::log(length / turns / kTurn) / std::log(base_); };
    double low = pairThatTurns(parameters_.numberOr("beta_fast", 32));
    double high = pairThatTurns(parameters_.numberOr("beta_slow", 1));
    if (!parameters_.has("truncate") || parameters_.flag("truncate")) {
      low = std::floor(low);
      high = std::ceil(high);
    }
    low = std::max(low, 0.0);
    high = std::min(high, 2 * pairs - 1);
    return constantOf(
        blended(factor, [&](size_t i) { return (static_cast<double>(i) - low) / (high == low ? 0.001 : high - low); }));
  }

  Value* longRope() {
    const double length = parameters_.number(kTrainedLength);
    const double factor = parameters_.numberOr("factor", longest_ / length);
    amplitude =
        parameters_.numberOr("attention_factor", factor <= 1 ? 1 : std::sqrt(1 + std::log(factor) / std::log(length)));
    const auto scaled = [&](const char* key) {
      return constantOf(divided(parameters_.numbers(key, std::ssize(usual_))));
    };
    Value* isLong = build_.clamp(build_.sub(lastPosition(), length - 1), 0, 1);
    Value* near = build_.mul(build_.sub(1, isLong), scaled("short_factor"));
    return build_.add(near, build_.mul(isLong, scaled("long_factor")));
  }

  Value* dynamic() {
    const double factor = parameters_.number("factor");
    Value* stretch =
        build_.add(build_.mul(build_.max(build_.sub(lastPosition(), longest_ - 1), 0), factor / longest_), 1);
    std::vector<double> exponents;
    for (size_t i = 0; i < usual_.size(); ++i)
      exponents.push_back(static_cast<double>(i) / (1 - static_cast<double>(usual_.size())));
    Value* powers = build_.binary(op::Pow, stretch, constantOf(exponents));
    return build_.mul(powers, usual());
  }

  double amplitude = 1;

 private:
  Value* lastPosition() { return build_.reduce(op::ReduceMax, positions_, {1}, true); }

  std::vector<double> divided(const Floats& divisors) const {
    std::vector<double> result = usual_;
    for (size_t i = 0; i < result.size(); ++i) result[i] /= divisors[i];
    return result;
  }

  // Each is slowed by the factor, to the share that `shareOf` gives.
  std::vector<double> blended(double factor, const std::function<double(size_t)>& shareOf) const {
    std::vector<double> result = usual_;
    for (size_t i = 0; i < result.size(); ++i)
      result[i] *= std::lerp(1.0, 1 / factor, std::clamp(shareOf(i), 0.0, 1.0));
    return result;
  }

  Value* constantOf(const std::vector<double>& half) {
    if (!std::ranges::all_of(half, [](double value) { return std::abs(value) < 1e30; }))
      Config::refuse("rope_parameters", "gives angles that are not finite");
    Floats both(half.begin(), half.end());
    both.insert(both.end(), half.begin(), half.end());
    return build_.floats({1, 1, 1, std::ssize(both)}, both);
  }

  Config& parameters_;
  double base_;
  double longest_;
  Value* positions_;
  Builder& build_;
  std::vector<double> usual_;
};

Rotation rotationAt(Value* frequencies, double amplitude, Value* positions, Builder& build) {
  Value* angles = build.mul(positions, frequencies);
  Value* cos = build.mul(build.unary(op::Cos, angles), amplitude);
  return {cos, build.mul(build.unary(op::Sin, angles), amplitude)};
}

}  // namespace

Rotation rotationFor(Json parameters, Config& config, int64_t headSize, Value* positions, Builder& build) {
  // Before Transformers 5 these stood beside the scaling.
  for (const std::string_view key : {"rope_theta", "partial_rotary_factor"}) {
    if (config.has(key) && parameters[key].isNull()) parameters.set(key, config[key]);
  }
  if (config.has(kTrainedLength)) parameters.set(kTrainedLength, config[kTrainedLength]);
  if (!parameters.has("rope_type"))
    parameters.set("rope_type", parameters.has("type") ? parameters["type"] : Json::of("default"));
  if (config["model_type"].text == "phi3" && isAmong(parameters["rope_type"].text, {"su", "yarn"}))
    parameters.set("rope_type", Json::of("longrope"));
  Config rope(std::move(parameters));
  // For text, the three positions of a multimodal rotation are one.
  rope.ignore({"type", "mrope_section", "mrope_interleaved", kTrainedLength});
  const auto rotated =
      static_cast<int64_t>(static_cast<double>(headSize) * std::min(rope.numberOr("partial_rotary_factor", 1), 1.0));
  if (rotated < 2 || rotated % 2 != 0) Config::refuse("head_dim", "leaves no whole pairs of channels to rotate");

  constexpr std::array kScalings{&Frequencies::usual,  &Frequencies::usual, &Frequencies::linear,
                                 &Frequencies::llama3, &Frequencies::yarn,  &Frequencies::longRope,
                                 &Frequencies::dynamic};
  const size_t scaling =
      rope.choice("rope_type", {"default", "mrope", "linear", "llama3", "yarn", "longrope", "dynamic"});
  Frequencies frequencies(rope, rotated, config.number("max_position_embeddings"), positions, build);
  Value* values = (frequencies.*kScalings.at(scaling))();
  std::vector<Diagnostic> unread;
  rope.reportUnread(unread);
  for (const Diagnostic& remark : unread) {
    if (remark.severity == Severity::Error) throw Failure({remark});
    build.graph().remark(remark);
  }
  return rotationAt(values, frequencies.amplitude, positions, build);
}

Rotation noRotation(int64_t headSize, Value* positions, Builder& build) {
  return rotationAt(build.floats({1, 1, 1, headSize}, Floats(static_cast<size_t>(headSize))), 1, positions, build);
}

}  // namespace tomnn::llm
