// Runs a file on the source's inputs, and notes what it meets on its way.
#pragma once

#include <functional>
#include <optional>
#include <unordered_set>

#include "mnn/emulate/net_program.hpp"

namespace tomnn::check {

// An op of the file that could not be evaluated, or that the runtime would get wrong.
struct Obstacle {
  const Node* node;
  Diagnostic diagnostic;
};

// An op whose result fp16 cannot hold.
struct Overflow {
  const Node* node;
  float peak;
};

// What a run of the file has met on its way.
struct FileRemarks {
  std::optional<Obstacle> obstacle;
  bool drewRandomNumbers = false;
  std::vector<Overflow> overflows;
};

class FileRun {
 public:
  FileRun(const NetProgram& file, const Graph& source, const Constants& inputs, FileRemarks& remarks,
          RunState state = {});
  FileRun(const FileRun&) = delete;
  FileRun& operator=(const FileRun&) = delete;

  size_t stepsDone() const { return run_.stepsDone(); }
  // False at the end, and at an obstacle.
  bool step();
  // Runs to the end. In the source's layout; none after an obstacle.
  Constants outputs();

 private:
  bool attempt(const std::function<void()>& work);
  void noteOverflow(const Node& node);

  const Graph& source_;
  FileRemarks& remarks_;
  RunState state_;
  Run run_;
  std::unordered_set<const Node*> overflowing_;
};

// The source's inputs as the file takes them. Null for one that the source lacks, which is a fault if it is read.
Constants argumentsOf(const Graph& file, const Graph& source, const Constants& inputs);

// With its channels where the source has them.
ConstantPtr asOutput(const ConstantPtr& tensor, const Graph& source);

}  // namespace tomnn::check
