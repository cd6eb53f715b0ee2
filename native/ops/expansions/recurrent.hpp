// The operands and attributes of Rnn, Gru and Lstm, and what those ops mean. Gates are in ONNX's order: z, r, h for a
// Gru, and i, o, f, c for an Lstm.
#pragma once

#include <string>
#include <vector>

#include "ops/builder.hpp"

namespace tomnn {

namespace attr {
inline constexpr Key<int64_t> hidden{"hidden"};
inline constexpr Key<std::string> direction{"direction"}, activations{"activations", ""};
inline constexpr Key<Floats> alphas{"alphas", {}}, betas{"betas", {}};
inline constexpr Key<float> clip{"clip", 0};
inline constexpr Key<bool> resetAfter{"resetAfter"}, coupled{"coupled"};
}  // namespace attr

struct Activation {
  // As ONNX names it, in lower case: "tanh", "leakyrelu".
  std::string name;
  float alpha = 0;
  float beta = 0;
};

struct Recurrence {
  const OpDef* cell = nullptr;

  // The operands, in this order. Those that may be null are left out.
  Value* x = nullptr;          // [time, batch, input]
  Value* w = nullptr;          // [directions, gates * hidden, input]
  Value* r = nullptr;          // [directions, gates * hidden, hidden]
  Value* bias = nullptr;       // [directions, 2 * gates * hidden]: w's, then r's.
  Values states = {};          // [directions, batch, hidden]: the first h, and an Lstm's first c.
  Value* lengths = nullptr;    // Integers, [batch]; may be null. Past its length, y is 0 and the states stay.
  Value* peepholes = nullptr;  // [directions, 3 * hidden]; may be null.

  int64_t hidden = 0;
  // "forward", "reverse" or "both".
  std::string direction = "forward";
  // Those of each direction in turn. Empty for the usual ones.
  std::vector<Activation> activations = {};
  // Bounds what goes into the gates' activations, unless it is 0.
  float clip = 0;
  // A Gru applies its reset gate after the product with r.
  bool resetAfter = false;
  // An Lstm's forget gate is 1 - its input gate.
  bool coupled = false;

  // Fails with Code::InvalidGraph when the attributes or the number of operands do not fit the cell.
  static Recurrence of(const OpDef& cell, const Values& operands, const Attributes& attributes);
  Values operands() const;
  Attributes attributes() const;

  int64_t directions() const { return direction == "both" ? 2 : 1; }
  int64_t gates() const;
  size_t stateCount() const;
  // For one direction.
  std::vector<Activation> usualActivations() const;
};

Values expandRecurrence(Builder& build, const Recurrence& recurrence);

}  // namespace tomnn
