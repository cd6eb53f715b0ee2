// A 64-bit hash that is the same on every host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <string_view>

namespace tomnn {

class Hash {
 public:
  Hash() = default;
  explicit Hash(std::string_view kind) { add(kind); }

  Hash& add(uint64_t word) {
    state_ = scramble(state_ + word) + 0x9e3779b97f4a7c15U;
    return *this;
  }
  Hash& add(std::string_view text) { return add(std::as_bytes(std::span(text))); }
  Hash& add(std::span<const int64_t> numbers) { return add(std::as_bytes(numbers)); }
  Hash& add(std::span<const std::byte> bytes) {
    add(bytes.size());
    for (; bytes.size() >= 8; bytes = bytes.subspan(8)) add(load(bytes.data(), 8));
    return bytes.empty() ? *this : add(load(bytes.data(), bytes.size()));
  }
  uint64_t value() const { return state_; }

 private:
  static uint64_t load(const std::byte* bytes, size_t count) {
    uint64_t word = 0;
    std::memcpy(&word, bytes, count);
    return word;
  }
  static uint64_t scramble(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
  }

  uint64_t state_ = 1;
};

}  // namespace tomnn
