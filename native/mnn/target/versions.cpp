#include "mnn/target/versions.hpp"

#include <charconv>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {

std::string Version::text() const { return cat(release, ".", feature, ".", patch); }

Version targetRuntime(std::string_view option) {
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

}  // namespace tomnn
