// Mutations that keep a file's structure whole, and so reach the code behind its parser.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace tomnn::fuzz {

// Changes one number, name or field of one member. `mutateBytes` is the mutation that knows no structure.
std::string mutate(std::string_view input, uint32_t seed, const std::function<void(std::string&)>& mutateBytes);

}  // namespace tomnn::fuzz
