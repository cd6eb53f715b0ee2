// A custom op's options, where they are a FlexBuffers map of numbers.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tomnn::tflite {

// Entries that are not numbers or flags are left out. Fails with Code::DamagedFile.
std::map<std::string, float, std::less<>> readFlexMap(std::string_view bytes);

// The NodeDef in the options of a Flex op, which are a vector of its name and that.
std::string readFlexNode(std::string_view bytes);

}  // namespace tomnn::tflite
