// A body is built again whenever it turns out to need more than it was begun with, and so are the bodies inside it.
// If each of those started from nothing again, the time would double with every level. So an importer keeps what it
// has found out about a loop, and begins the next build of that loop with it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ops/builder.hpp"

namespace tomnn {

// A loop or a branch in the source: its definition, and what tells the calls of that apart.
using Site = std::pair<const void*, std::string>;

// Of the source node that is being built.
Site currentSite(const Builder& build, const void* definition);

// What was found with other operands may be more general than these need. The outer levels therefore start afresh,
// which costs a constant factor.
bool isNestedDeeply(const Builder& build);

template <class Finding>
class Findings {
 public:
  std::optional<Finding> recall(const Builder& build, const Site& site) const {
    const auto found = findings_.find(site);
    return found != findings_.end() && isNestedDeeply(build) ? std::optional(found->second) : std::nullopt;
  }
  void keep(const Site& site, Finding finding) { findings_.insert_or_assign(site, std::move(finding)); }

 private:
  std::map<Site, Finding> findings_;
};

// Remembers which sizes of the carried values change from one iteration to the next.
class LoopMemory {
 public:
  // As Builder::loop.
  Values loop(Builder& build, const Site& site, Value* tripCount, Value* condition, const Values& initial,
              const Builder::LoopBody& body);

 private:
  struct Change {
    bool ofRank = false;
    std::vector<bool> ofAxis = {};
  };

  Findings<std::vector<Change>> changes_;
};

}  // namespace tomnn
