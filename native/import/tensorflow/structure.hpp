// Finds the loops and conditionals of TensorFlow 1 in a flat graph, by frames and data flow alone.
//
// A node's guard is what must hold for it to run: the frames that it is in, and which way each Switch before it went.
// It is the union of its inputs' guards, control inputs included. A Merge joins inputs whose guards differ in the way
// of one predicate, and the Merges that share some of their work make one conditional.
#pragma once

#include <map>

#include "import/tensorflow/body.hpp"

namespace tomnn::tensorflow {

struct Frame {
  std::string name;
  Refs entries;  // What comes in from outside.
  // The variables, which are Merges, with their first and their next values.
  std::vector<uint32_t> merges;
  Refs initial;
  Refs next;
  std::vector<uint32_t> conditions;  // There must be one.
  std::vector<uint32_t> exits;
};

struct Conditional {
  Ref predicate;
  Refs entries;
  std::vector<uint32_t> merges;
};

class Structure {
 public:
  // Frames and conditionals hold only the nodes whose values the body's results need. Fails on a cycle.
  explicit Structure(const Body& body);

  // The nodes that the results wait for, by data or by control edges, each after its inputs.
  const std::vector<uint32_t>& reached() const { return reached_; }
  bool isNeeded(uint32_t node) const { return isNeeded_[node]; }
  bool isGuarded(uint32_t node) const { return guardOf_[node] != 0; }

  // The innermost frame of a node, or the one that an Exit leaves. Null when there is none.
  const Frame* frameOf(uint32_t node) const;
  bool isLoopVariable(uint32_t merge) const;
  // Null for a Merge that does not join the ways of one predicate.
  const Conditional* conditionalOf(uint32_t merge) const;
  Ref predicateOf(uint32_t switchNode) const { return body_.behindIdentities(body_[switchNode].inputs[1]); }
  // The way that a predicate must go for the tensor to exist, if any.
  std::optional<uint32_t> wayOf(Ref tensor, Ref predicate) const;

 private:
  // A predicate and its way, or kFrame and a frame's number.
  using Term = std::pair<Ref, uint32_t>;
  using Guard = std::vector<Term>;  // Sorted.
  static constexpr Ref kFrame{UINT32_MAX};

  void sortNodes();
  void markNeeded();
  uint32_t intern(Guard guard);
  Guard guardOf(Ref tensor) const;
  std::optional<uint32_t> frameNumberOf(uint32_t node) const;
  Guard findGuard(uint32_t node);
  void addToFrame(uint32_t node);
  std::optional<Ref> choiceOf(uint32_t merge) const;
  void groupMerges(Ref predicate, const std::vector<uint32_t>& merges);

  const Body& body_;
  std::vector<uint32_t> reached_;
  std::vector<bool> isNeeded_;
  std::vector<uint32_t> guardOf_;
  std::vector<Guard> guards_;
  std::map<Guard, uint32_t> guardNumbers_;
  std::vector<Frame> frames_;
  std::map<std::string, uint32_t> frameNumbers_;
  std::deque<Conditional> conditionals_;
  std::unordered_map<uint32_t, Conditional*> conditionalOf_;
};

}  // namespace tomnn::tensorflow
