// Makes the runtime run some ops of a lowered graph on int8 codes, and no others.
#pragma once

#include <functional>

#include "mnn/compress/int8_plan.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

// The layers' weights must be codes of 8 bits by the time the graph is written.
class Int8Marks {
 public:
  Int8Marks(const Int8Plan& plan, const Int8Ops& ops, Rewriter& rewriter);

  // Leaves the graph as it was, for another choice.
  void undo();

 private:
  void describe(Value* value, const CodeRange& codes);
  void splitRelu(Node& sum);
  void tabulate(Node& unary, const CodeRange& from, const CodeRange& to);
  void isolate(Value* value);
  // Builds an op on the value alone, which takes over those of its uses.
  Value* interpose(Value* value, const OpDef& op, Attributes attributes, std::vector<Use> uses);

  Rewriter& rewriter_;
  Int8Ops ops_;
  // Those that the runtime describes itself are among them.
  std::unordered_set<const Value*> described_;
  Values inOrder_;
  std::vector<std::function<void()>> undoing_;
};

}  // namespace tomnn
