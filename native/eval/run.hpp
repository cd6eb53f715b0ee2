// Evaluates a graph one node at a time, so that two can be kept side by side.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "eval/precision.hpp"
#include "ir/graph.hpp"

namespace tomnn::check {

struct Phone;

// What all the nodes of one run share, those in bodies too.
struct RunState {
  // Unless 0, it seeds a run of what a compressed file might have been made from: each stored weight is moved by as
  // much as its rounding could have, and no activation is rounded.
  uint64_t jitter = 0;
  // The largest finite magnitude that a file's op gave since this was last cleared.
  float peak = 0;
  bool drewRandomNumbers = false;
  // Of bodies. A node counts once, and once more for every few thousand elements that it gives.
  int64_t stepsLeft = 1'000'000;
  int depth = 0;
  // The innermost node that threw.
  const Node* failedNode = nullptr;
  // Is shown each node's results, and may replace them. A node with bodies comes after the nodes in them.
  std::function<void(const Node& node, Constants& results)> observer = {};
  // Unless null, a file's ops compute as on that phone.
  const Phone* phone = nullptr;

  // Fails with Code::LimitExceeded when no step is left.
  void spend(const Constants& results);
};

// A graph's main region, and the meaning of its nodes.
class Program {
 public:
  struct Step {
    const Node* node;
    Values reads;  // Its operands, then what its bodies use.
    Values lastUses;
  };

  struct Body {
    const Region* region;
    bool repeats;
  };
  // Where a node is, of the main region or of any body.
  struct Place {
    const Node* node;
    size_t step;  // That runs it.
    const Node* owner = nullptr;
    int loops = 0;  // Around it.
  };

  virtual ~Program() = default;

  const Graph& graph() const { return *graph_; }
  // Only the nodes that feed a result.
  const std::vector<Step>& steps() const { return steps_; }
  // A result may be null, if nothing may read it.
  virtual Constants evaluate(const Step& step, const Constants& reads, RunState& state) const = 0;
  std::vector<Place> places() const;
  // Of the node itself, without its bodies.
  virtual Precision precisionOf(const Node& node) const = 0;
  // Of all nodes.
  Precision precision() const;

 protected:
  virtual std::vector<Body> bodiesOf(const Node& node) const = 0;
  void schedule(const Graph& graph);

 private:
  const Graph* graph_ = nullptr;
  std::vector<Step> steps_;
};

class Run {
 public:
  Run(const Program& program, const Constants& arguments, RunState& state);

  size_t stepsDone() const { return done_; }
  bool isDone() const { return done_ == program_.steps().size(); }
  const Node& next() const { return *program_.steps()[done_].node; }
  // Evaluates the next node. What it throws is located there.
  const Node& step();
  // Null before a value is computed, and from the step after its last use.
  ConstantPtr& valueOf(const Value* value) { return values_[value->id()]; }
  // Runs to the end.
  Constants results();

 private:
  Constants valuesOf(const Values& values) const;

  const Program& program_;
  RunState& state_;
  Constants values_;
  size_t done_ = 0;
};

}  // namespace tomnn::check
