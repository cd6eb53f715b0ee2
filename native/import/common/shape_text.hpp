// Shapes as people type them: 1x3x?x224, 1,3,224,224, [batch, 3, 224, 224], (None, 3), 1*3*8, 1×3×8 or 1 3 8.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace tomnn {

// -1 is an open size, and no sizes are a scalar's. Nothing if the text is no shape.
std::optional<std::vector<int64_t>> parseShape(std::string_view text);

std::string_view trimmed(std::string_view text);

}  // namespace tomnn
