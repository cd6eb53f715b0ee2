#include "compress/widening.hpp"

#include <algorithm>

namespace tomnn {

std::vector<Widening> orderOfWidening(const std::vector<Ladder>& ladders) {
  struct Step {
    double gain;
    Widening widening;
  };
  std::vector<Step> steps;
  for (size_t layer = 0; layer < ladders.size(); ++layer) {
    const Ladder& ladder = ladders[layer];
    // Along the convex hull a layer's gains fall, so sorting keeps its steps in order.
    for (size_t from = 0; from + 1 < ladder.size(); from = steps.back().widening.rung) {
      Step best{};
      for (size_t to = from + 1; to < ladder.size(); ++to) {
        const double added = ladder[to].bytes - ladder[from].bytes;
        const double gain = (ladder[from].error - ladder[to].error) / std::max(added, 1.0);
        if (to == from + 1 || gain > best.gain) best = {gain, {layer, to}};
      }
      if (from > 0) best.gain = std::min(best.gain, steps.back().gain);
      steps.push_back(best);
    }
  }
  std::ranges::stable_sort(steps, std::greater(), &Step::gain);
  std::vector<Widening> order;
  for (const Step& step : steps) order.push_back(step.widening);
  return order;
}

}  // namespace tomnn
