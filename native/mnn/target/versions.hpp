// Releases of the runtime, and those that lowering has to know of.
#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace tomnn {

struct Version {
  int release = 0;
  int feature = 0;
  int patch = 0;

  auto operator<=>(const Version&) const = default;
  std::string text() const;
};

inline constexpr Version kOldestRuntime{2, 0, 0};
// For older ones there is only the history of the schema to go by.
inline constexpr Version kOldestTestedRuntime{2, 8, 0};
inline constexpr Version kStockRuntime{3, 6, 1};

inline constexpr Version kFirstWithFusedRelu{2, 1, 2};
inline constexpr Version kFirstWithIdentity{2, 2, 2};
inline constexpr Version kFirstWithRmsNorm{2, 8, 4};
inline constexpr Version kFirstWithSilu{3, 0, 1};

// Reads the option `targetVersion`: "2.8" is 2.8.0, and no text is the stock runtime. Fails with Code::InvalidOption.
Version targetRuntime(std::string_view option);

}  // namespace tomnn
