// The code inside one tag of a chat template. The engine's Jinja is small, and passes over what it lacks in silence.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tomnn::llm {

using Words = std::vector<std::string>;

// What `respelled` calls in place of the filter `join`.
inline constexpr std::string_view kJoinMacro = "tomnn_join";

// Takes names, numbers, strings and signs up to the `closing` of the tag, which stays, with any - or + before it.
Words takeWords(std::string_view& text, std::string_view closing);
// With what the engine lacks spelt in what it has, where that can be done.
Words respelled(const Words& words);
// Adds the names of the filters, methods, tests and signs that the engine lacks.
void addLackedFeatures(const Words& words, std::set<std::string>& lacked);

}  // namespace tomnn::llm
