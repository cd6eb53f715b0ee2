#include "api/repair/fewest.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

namespace tomnn::repair {
namespace {

// Errors add up, so the products, which are given back first, must leave some room for the rest.
constexpr double kShareOfProducts = 0.8;
// No two trials round alike.
constexpr double kSlack = 1.25;

struct Run {
  double cost;
  Choice members;

  bool operator<(const Run& other) const { return cost < other.cost; }
};

Choice those(const std::vector<Candidate>& candidates, const std::function<bool(const Candidate&)>& holds) {
  Choice choice;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (holds(candidates[i])) choice.push_back(i);
  }
  return choice;
}

// Gives back the costliest run of neighbours that the goal allows, and halves a run that it does not.
Choice thinned(Choice choice, double error, double goal, const std::vector<Candidate>& candidates, int64_t trials,
               const std::function<double(const Choice&)>& errorOf) {
  std::priority_queue<Run> runs;
  const auto offer = [&](Choice members) {
    const auto add = [&](double sum, size_t member) { return sum + candidates[member].cost; };
    if (!members.empty()) runs.push({std::accumulate(members.begin(), members.end(), 0.0, add), std::move(members)});
  };
  for (const bool ofProducts : {true, false}) {
    Choice members = choice;
    std::erase_if(members, [&](size_t member) { return candidates[member].isProduct != ofProducts; });
    offer(std::move(members));
  }
  while (trials > 0 && !runs.empty()) {
    const Choice members = runs.top().members;
    runs.pop();
    Choice rest;
    std::ranges::set_difference(choice, members, std::back_inserter(rest));
    const double allowed = candidates[members[0]].isProduct ? std::max(goal * kShareOfProducts, error) : goal;
    if (!rest.empty()) {
      --trials;
      if (const double without = errorOf(rest); without <= allowed) {
        choice = std::move(rest);
        error = without;
        continue;
      }
    }
    if (members.size() == 1) continue;
    const auto middle = members.begin() + std::ssize(members) / 2;
    offer({members.begin(), middle});
    offer({middle, members.end()});
  }
  return choice;
}

}  // namespace

Choice fewestThatMeet(double goal, const std::vector<Candidate>& candidates, double errorOfNone, int64_t trials,
                      const std::function<double(const Choice&)>& errorOf) {
  const Choice suspects = those(candidates, [](const Candidate& op) { return op.isSuspect; });
  const Choice cheap = those(candidates, [](const Candidate& op) { return op.isSuspect || !op.isProduct; });
  const Choice all = those(candidates, [](const Candidate&) { return true; });
  double error = errorOfNone;
  size_t tried = 0;
  for (const Choice* start : {&suspects, &cheap, &all}) {
    if (start->size() == tried) continue;
    tried = start->size();
    error = errorOf(*start);
    if (error <= goal) return thinned(*start, error, goal, candidates, trials, errorOf);
  }
  if (error * kSlack >= errorOfNone) return {};
  return thinned(all, error, error * kSlack, candidates, trials, errorOf);
}

}  // namespace tomnn::repair
