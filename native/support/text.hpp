// Building messages without iostreams, which would double the module's size.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tomnn {

// The shortest text that reads back as the same float.
std::string floatText(float value);

// One part of a message.
class Piece {
 public:
  Piece(std::string_view text) : text_(text) {}
  Piece(const std::string& text) : text_(text) {}
  Piece(const char* text) : text_(text) {}
  Piece(std::integral auto number) : kind_(Kind::Integer), integer_(static_cast<int64_t>(number)) {}
  Piece(std::floating_point auto number) : kind_(Kind::Real), real_(static_cast<float>(number)) {}
  Piece(const std::vector<int64_t>& list) : kind_(Kind::List), list_(&list) {}

  void appendTo(std::string& out) const;

 private:
  enum class Kind : uint8_t { Text, Integer, Real, List };
  Kind kind_ = Kind::Text;
  std::string_view text_;
  int64_t integer_ = 0;
  float real_ = 0;
  const std::vector<int64_t>* list_ = nullptr;
};

std::string catPieces(std::initializer_list<Piece> pieces);

template <class... Parts>
std::string cat(const Parts&... parts) {
  return catPieces({Piece(parts)...});
}

std::string join(std::span<const std::string> parts, std::string_view separator);

bool isAmong(std::string_view name, std::initializer_list<std::string_view> names);

// "Did you mean 'a' or 'b'?", from the candidates nearest to a mistyped name.
std::string suggestNearest(std::string_view name, std::span<const std::string> candidates);

}  // namespace tomnn
