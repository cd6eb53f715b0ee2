#include "import/tensorflow/regions.hpp"

#include <algorithm>

#include "import/common/invalid_branch.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/inference.hpp"

namespace tomnn::tensorflow {
namespace {

// Abandons a region whose results turn out to need other values than it was begun with.
struct Rebuild {};

Values flatten(const Items& items) {
  Values values;
  for (const Item& item : items) {
    if (item.tensor != nullptr) values.push_back(item.tensor);
    for (Value* part : item.array ? item.array->parts() : Values{}) values.push_back(part);
  }
  return values;
}

Items unflatten(Items items, std::span<Value* const> values) {
  for (Item& item : items) {
    if (item.tensor != nullptr) item.tensor = values[0];
    if (item.array) item.array = item.array->withParts(values);
    values = values.subspan(item.array ? item.array->parts().size() : item.tensor != nullptr ? 1 : 0);
  }
  return items;
}

// Grows as an item needs more: the forms of an array, and last a fault.
int formOf(const Item& item) { return item.fault != 0 ? 3 : item.array ? item.array->form() : 0; }

// Gives each item at least the form of its model.
Items conformed(Builder& build, Faults& faults, Items items, const Items& models, const Values& witnesses = {}) {
  require(items.size() == models.size(), "a body gives ", items.size(), " results in place of ", models.size());
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].fault != 0 || models[i].fault != 0) {
      items[i] = faults.add({}, {items[i], models[i]});
      continue;
    }
    require(items[i].array.has_value() == models[i].array.has_value() && items[i].isComplex == models[i].isComplex,
            "a body's result ", i, " changes its kind");
    if (items[i].array) items[i].array = items[i].array->widenedLike(build, *models[i].array, witnesses);
  }
  return items;
}

// Keeps the wider of each pair in `models`, and tells whether any of `items` was.
bool widen(Items& models, const Items& items) {
  bool isWider = false;
  for (size_t i = 0; i < std::min(models.size(), items.size()); ++i) {
    if (formOf(items[i]) <= formOf(models[i])) continue;
    models[i] = items[i];
    isWider = true;
  }
  return isWider;
}

Value* asCondition(Builder& build, const Item& item) {
  require(item.tensor != nullptr, "a condition must be a tensor");
  return build.cast(compose::toScalar(build, item.tensor), Element::Bool);
}

// The earlier models, unless they are of other kinds.
Items recalled(const std::optional<Items>& models, const Items& items) {
  const auto fits = [](const Item& model, const Item& item) {
    return model.fault != 0 || item.fault != 0 ||
           (model.array.has_value() == item.array.has_value() && model.isComplex == item.isComplex);
  };
  return models && std::ranges::equal(*models, items, fits) ? *models : items;
}

}  // namespace

std::optional<size_t> knownWay(const Item& selector, size_t ways) {
  const std::optional<Ints> known = selector.tensor != nullptr ? compose::knownInts(selector.tensor) : std::nullopt;
  if (!known || known->size() != 1) return std::nullopt;
  return static_cast<size_t>(std::min<uint64_t>(static_cast<uint64_t>(known->front()), ways - 1));
}

void Regions::requireValid(const Items& results, size_t firstFault) {
  if (std::ranges::none_of(results, &Item::fault)) return;
  std::vector<Diagnostic> blockers = faults_.behind(results, firstFault);
  std::erase_if(blockers, [&](const Diagnostic& blocker) {
    if (blocker.code != Code::InvalidGraph) return true;
    invalidInBranches.insert(blocker.node);
    return !invalidAndNeeded.contains(blocker.node);
  });
  throwIfInvalid(blockers, 0);
}

Items Regions::buildIf(Value* condition, const Site& site, const std::function<Items(bool)>& buildBranch) {
  const std::optional<Items> earlier = models_.recall(build_, site);
  for (std::optional<Items> models;;) {
    std::optional<Items> results;
    const auto branch = [&](bool way) {
      const size_t firstFault = faults_.count();
      const Items items = buildBranch(way);
      requireValid(items, firstFault);
      const bool isFirst = !results;
      if (!models) models = recalled(earlier, items);
      results = conformed(build_, faults_, items, isFirst ? *models : *results);
      if (widen(*models, *results) && !isFirst) throw Rebuild{};
      return flatten(*results);
    };
    try {
      const Values values =
          buildValidBranches(build_, condition, [&] { return branch(true); }, [&] { return branch(false); });
      models_.keep(site, models.value());
      return unflatten(results.value(), values);
    } catch (const Rebuild&) {
      continue;
    }
  }
}

// Halves the ways, so that regions nest no deeper than they must.
Items Regions::buildWays(const Site& site, Value* index, size_t from, size_t to,
                         const std::function<Items(size_t)>& buildWay) {
  if (to - from == 1) return buildWay(from);
  const size_t middle = (from + to) / 2;
  return buildIf(build_.less(index, middle), site, [&](bool isLower) {
    try {
      return buildWays(site, index, isLower ? from : middle, isLower ? middle : to, buildWay);
    } catch (Failure& failure) {
      // No way in this half is valid.
      if (invalidAndNeeded.contains(failure.diagnostics.front().node)) throwIfInvalid(failure.diagnostics, 0);
      throw;
    }
  });
}

Items Regions::buildChoice(const NodeDef& node, const Item& selector, size_t ways,
                           const std::function<Items(size_t way)>& buildWay) {
  require(ways > 0, "there is no branch");
  if (const std::optional<size_t> way = knownWay(selector, ways)) return buildWay(*way);
  if (selector.fault != 0) {
    Items causes{selector};
    size_t count = 0;
    for (size_t way = 0; way < ways; ++way) {
      const Items results = buildWay(way);
      causes.insert(causes.end(), results.begin(), results.end());
      count = std::max(count, results.size());
    }
    return Items(count, faults_.add({}, causes));
  }
  require(selector.tensor != nullptr, "a condition must be a tensor");
  Value* index = compose::toScalar(build_, selector.tensor);
  if (index->type.element == Element::Bool) {
    require(ways == 2, "a boolean cannot choose among ", ways, " branches");
    return buildIf(index, currentSite(build_, &node), [&](bool holds) { return buildWay(holds ? 1 : 0); });
  }
  return buildWays(currentSite(build_, &node), build_.select(build_.less(index, 0), ways, index), 0, ways, buildWay);
}

Items Regions::buildWhile(const NodeDef& node, const Items& initial, const std::function<Item(const Items&)>& condition,
                          const std::function<Items(const Items&)>& body) {
  Item goesOn = condition(initial);
  if (knownWay(goesOn, 2) == 0) return initial;
  Value* const enters = goesOn.fault == 0 ? asCondition(build_, goesOn) : nullptr;
  const Values witnesses = flatten(initial);
  const Site site = currentSite(build_, &node);
  for (Items models = recalled(models_.recall(build_, site), initial); goesOn.fault == 0;) {
    const Items first = conformed(build_, faults_, initial, models, witnesses);
    widen(models, first);
    Items next;
    try {
      const Values values =
          loops_.loop(build_, site, nullptr, enters, flatten(first), [&](Value* /*iteration*/, const Values& carried) {
            const Items current = unflatten(first, carried);
            next = conformed(build_, faults_, body(current), current);
            if (widen(models, next)) throw Rebuild{};
            goesOn = condition(next);
            if (goesOn.fault != 0) throw Rebuild{};
            Values results = flatten(next);
            results.insert(results.begin(), asCondition(build_, goesOn));
            return results;
          });
      models_.keep(site, models);
      return unflatten(next, values);
    } catch (const Rebuild&) {
      continue;
    }
  }
  Items causes = body(initial);
  causes.push_back(goesOn);
  return Items(initial.size(), faults_.add({}, causes));
}

}  // namespace tomnn::tensorflow
