// What is known of one of the runtime's ops. The rows themselves are in ops.hpp.
#pragma once

#include <compare>

#include "ir/op.hpp"
#include "mnn/ops/shapes.hpp"
#include "support/text.hpp"

namespace tomnn {

struct Version {
  int release = 0;
  int feature = 0;
  int patch = 0;

  auto operator<=>(const Version&) const = default;
  std::string text() const { return cat(release, ".", feature, ".", patch); }
};

enum Backends : uint8_t {
  kNoBackend = 0,
  kCpu = 1,
  kOpenCl = 2,
  kMetal = 4,
  kVulkan = 8,
  kGpus = kOpenCl | kMetal | kVulkan,
  kAllBackends = kCpu | kGpus,
};

constexpr Backends operator|(Backends a, Backends b) { return static_cast<Backends>(+a | +b); }

// Which runtimes have an op, or one form of it. The GPUs are those of MNN 3.6.1. OpenCL keeps tensors in buffers or in
// images, depending on the device, and lacks what either mode lacks. Vulkan is its default build, which uses images.
struct Availability {
  Version first = {};
  Backends lackedBy = kNoBackend;
};

constexpr Availability since(int release, int feature, int patch) { return {{release, feature, patch}}; }
constexpr Availability notOn(Backends backends) { return {{}, backends}; }

struct RuntimeOp {
  enum Layouts : uint8_t { Plain, Packed, Either };
  // The runtime merges neighbours that do not compute into one copy.
  enum Work : uint8_t { Computes, Reshapes, Moves };

  const OpDef* def;  // The name, the parameter table and the arity.
  // Passes neither merge it nor look through it.
  bool isOpaque = false;
  shape_rule::Rule* shape = nullptr;
  bool mayLackTable = false;
  Layouts layouts = Plain;
  Work work = Computes;
  // Results have the element type and the layout of this operand, but for what the next three say.
  uint8_t likeOperand = 0;
  std::string_view gives = {};
  bool alsoGivesIndexes = false;
  bool measures = false;  // It reads its operand's shape and not its elements.
  Availability available = {};
};

// An op without a row has a blank and opaque one. `type` is a member of the schema's OpType.
const RuntimeOp& rowOf(std::string_view type);
const RuntimeOp& rowOf(const OpDef& op);

inline std::string_view opTypeOf(const OpDef& op) { return op.name.substr(op.name.find('.') + 1); }

}  // namespace tomnn
