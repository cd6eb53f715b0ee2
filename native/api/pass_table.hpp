// Every pass, under the name that users know it by, and the order in which they run.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "passes/rewriter.hpp"

namespace tomnn {

// A pass's function, of one kind or the other.
struct PassFunction {
  constexpr PassFunction() = default;
  constexpr PassFunction(Rewrite function) : rewrite(function) {}
  constexpr PassFunction(Sweep function) : sweep(function) {}

  Rewrite rewrite = nullptr;
  Sweep sweep = nullptr;
};

struct Pass {
  std::string_view stage;
  std::string_view name;
  // 0: the runtime needs it, so it always runs.
  int level = 1;
  // None when the job is done elsewhere.
  PassFunction function;
  std::string_view summary;
  std::string_view doneBy = {};
};

enum class Phase : uint8_t { Simplify, Merge, Lower, LayOut, TidyLowered, AdaptLowered, Never };

struct PassGroup {
  Phase phase;
  // The passes run again while one of them changes the graph, up to this many times in all.
  size_t rounds = 1;
  // A row with only a name stands for the earlier row of that name.
  std::vector<Pass> passes;
};

const std::vector<PassGroup>& passGroups();
// Each once, in the order in which they first run.
std::span<const Pass> passTable();
// Fails with Code::InvalidOption and the nearest names.
const Pass& passNamed(std::string_view name);
// Fails with Code::InvalidOption when `passes` or `skipPasses` names what it cannot.
void checkPassOptions(const Options& options);

// Returns how many changes it made.
int64_t runPass(const Pass& pass, Rewriter& rewriter);

}  // namespace tomnn
