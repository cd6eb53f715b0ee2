#include "import/tensorflow/regions.hpp"

#include <algorithm>

#include "ops/compose/shapes.hpp"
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

Items buildIf(Builder& build, Faults& faults, Value* condition, const std::function<Items(bool)>& buildBranch) {
  for (std::optional<Items> models;;) {
    Items results;
    const auto branch = [&](bool isFirst) {
      const Items items = buildBranch(isFirst);
      if (!models) models = items;
      results = conformed(build, faults, items, isFirst ? *models : results);
      if (widen(*models, results) && !isFirst) throw Rebuild{};
      return flatten(results);
    };
    try {
      const Values values = build.branch(condition, [&] { return branch(true); }, [&] { return branch(false); });
      return unflatten(results, values);
    } catch (const Rebuild&) {
      continue;
    }
  }
}

// Halves the ways, so that regions nest no deeper than they must.
Items buildWays(Builder& build, Faults& faults, Value* index, size_t from, size_t to,
                const std::function<Items(size_t)>& buildWay) {
  if (to - from == 1) return buildWay(from);
  const size_t middle = (from + to) / 2;
  return buildIf(build, faults, build.less(index, middle), [&](bool isLower) {
    return buildWays(build, faults, index, isLower ? from : middle, isLower ? middle : to, buildWay);
  });
}

}  // namespace

std::optional<size_t> knownWay(const Item& selector, size_t ways) {
  const std::optional<Ints> known = selector.tensor != nullptr ? compose::knownInts(selector.tensor) : std::nullopt;
  if (!known || known->size() != 1) return std::nullopt;
  return static_cast<size_t>(std::min<uint64_t>(static_cast<uint64_t>(known->front()), ways - 1));
}

Items buildChoice(Builder& build, Faults& faults, const Item& selector, size_t ways,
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
    return Items(count, faults.add({}, causes));
  }
  require(selector.tensor != nullptr, "a condition must be a tensor");
  Value* index = compose::toScalar(build, selector.tensor);
  if (index->type.element == Element::Bool) {
    require(ways == 2, "a boolean cannot choose among ", ways, " branches");
    return buildIf(build, faults, index, [&](bool holds) { return buildWay(holds ? 1 : 0); });
  }
  return buildWays(build, faults, build.select(build.less(index, 0), ways, index), 0, ways, buildWay);
}

Items buildWhile(Builder& build, Faults& faults, const Items& initial,
                 const std::function<Item(const Items&)>& condition, const std::function<Items(const Items&)>& body) {
  Item goesOn = condition(initial);
  if (knownWay(goesOn, 2) == 0) return initial;
  Value* const enters = goesOn.fault == 0 ? asCondition(build, goesOn) : nullptr;
  const Values witnesses = flatten(initial);
  for (Items models = initial; goesOn.fault == 0;) {
    const Items first = conformed(build, faults, initial, models, witnesses);
    widen(models, first);
    Items next;
    try {
      const Values values =
          build.loop(nullptr, enters, flatten(first), [&](Value* /*iteration*/, const Values& carried) {
            const Items current = unflatten(first, carried);
            next = conformed(build, faults, body(current), current);
            if (widen(models, next)) throw Rebuild{};
            goesOn = condition(next);
            if (goesOn.fault != 0) throw Rebuild{};
            Values results = flatten(next);
            results.insert(results.begin(), asCondition(build, goesOn));
            return results;
          });
      return unflatten(next, values);
    } catch (const Rebuild&) {
      continue;
    }
  }
  Items causes = body(initial);
  causes.push_back(goesOn);
  return Items(initial.size(), faults.add({}, causes));
}

}  // namespace tomnn::tensorflow
