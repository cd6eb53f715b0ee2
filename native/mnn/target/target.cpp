#include "mnn/target/target.hpp"

#include <charconv>

#include "support/diagnostic.hpp"

namespace tomnn {
namespace {

// "2.8" is 2.8.0, and no text is the stock runtime.
Version versionNamed(std::string_view option) {
  if (option.empty()) return kStockRuntime;
  Version version;
  const char* next = option.data();
  const char* const end = next + option.size();
  for (int* part : {&version.release, &version.feature, &version.patch}) {
    const auto [stop, error] = std::from_chars(next, end, *part);
    if (error != std::errc() || *part < 0 || (stop != end && *stop != '.')) break;
    next = stop + (stop != end ? 1 : 0);
    if (stop != end) continue;
    // MNNConvert reads a float, so a script may well pass 2.80. No release has had a tenth feature version.
    while (part == &version.feature && *part > 0 && *part % 10 == 0) *part /= 10;
    if (version >= kOldestRuntime) return version;
    fail(Code::InvalidOption,
         cat("targetVersion is ", option, ", but the oldest runtime that tomnn writes for is ", kOldestRuntime.text()));
  }
  fail(Code::InvalidOption, cat("targetVersion cannot read '", option, "'"), "Write it as 2.8 or 2.8.4.");
}

Backends backendsNamed(std::string_view option) {
  if (option == "cpu") return kCpu;
  if (option == "opencl") return kOpenCl;
  if (option == "vulkan") return kVulkan;
  return option == "metal" ? kMetal : kAllBackends;
}

}  // namespace

Target targetOf(const Options& options) {
  return {versionNamed(options.targetVersion), backendsNamed(options.backend)};
}

std::string requestedBackend(const Options& options) { return options.backend.empty() ? "cpu" : options.backend; }

}  // namespace tomnn
