// The code inside one tag of a chat template. The engine's Jinja is small, and passes over what it lacks in silence.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tomnn::llm {

using Words = std::vector<std::string>;

// What `respelled` calls in place of two filters.
inline constexpr std::string_view kMacroPrefix = "tomnn_";
inline constexpr std::string_view kMacros =
    "{% macro tomnn_join(items, between) %}{% for item in items %}{{ item }}{% if not loop.last %}{{ between }}"
    "{% endif %}{% endfor %}{% endmacro %}"
    "{% macro tomnn_replace(text, old, new) %}{{ text.replace(old, new) }}{% endmacro %}{{ '' }}";

// Takes names, numbers, strings and signs up to the `closing` of the tag, which stays, with any - or + before it.
Words takeWords(std::string_view& text, std::string_view closing);
// With what the engine lacks spelt in what it has, where that can be done.
Words respelled(const Words& words);
// Adds the names of the filters, methods, tests and signs that the engine lacks.
void addLackedFeatures(const Words& words, std::set<std::string>& lacked);

}  // namespace tomnn::llm
