#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace tomnn::llm {

// The name and the text of a program that chats with the folder that it is in, or embeds lines of text. The language
// is "python" or "cpp".
std::pair<std::string, std::string> driverFor(std::string_view language, bool embeds);

}  // namespace tomnn::llm
