// Floats to and from decimal text, exactly, and quickly enough for millions of weights. The standard library's quick
// routines would add their large tables to the module.
#pragma once

#include <optional>
#include <string>

namespace tomnn {

// A few digits that read back as the same finite float, with a point or an exponent.
void appendDecimal(std::string& out, float value);
// The nearest float; "inf" and "nan" are numbers too. Empty when the text is none.
std::optional<float> parseDecimal(const std::string& text);

}  // namespace tomnn
