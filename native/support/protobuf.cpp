#include "support/protobuf.hpp"

#include <algorithm>
#include <cstring>

#include "support/diagnostic.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn::protobuf {
namespace {

constexpr uint64_t kSmallestWindow = 64 << 10;
constexpr uint64_t kLargestWindow = 4 << 20;
// A body takes three messages: its node, its attribute and itself.
constexpr int kDeepestMessage = 3 * limits::kNesting + 8;
constexpr const char* kHint = "Copy or download the file again.";

[[noreturn]] void failDamaged(uint64_t offset, std::string_view reason) {
  fail(Code::DamagedFile, cat("the file is damaged at byte ", offset, ": ", reason), kHint);
}

void requireRoom(uint64_t bytes) {
  if (bytes > limits::kTensorBytes) {
    fail(Code::LimitExceeded, cat("a field of ", bytes, " bytes would have to be in memory as a whole"));
  }
}

}  // namespace

void Window::moveTo(uint64_t offset) {
  // Skipping less than the smallest window is cheaper than another read.
  const bool steady = offset >= start_ && offset - start_ <= bytes_.size() + kSmallestWindow;
  const uint64_t size = std::clamp<uint64_t>(steady ? 2 * bytes_.size() : 0, kSmallestWindow, kLargestWindow);
  bytes_.resize(static_cast<size_t>(std::min(size, fileSize_ - offset)));
  start_ = offset;
  read_(offset, bytes_);
}

void Window::copy(Range range, void* out) {
  auto* target = static_cast<std::byte*>(out);
  if (range.size > kLargestWindow) return read_(range.offset, {target, static_cast<size_t>(range.size)});
  while (range.size > 0) {
    if (range.offset - start_ >= bytes_.size()) moveTo(range.offset);
    const auto from = static_cast<size_t>(range.offset - start_);
    const size_t count = std::min(static_cast<size_t>(range.size), bytes_.size() - from);
    std::memcpy(target, bytes_.data() + from, count);
    target += count;
    range = {range.offset + count, range.size - count};
  }
}

void Reader::failPastEnd() const {
  if (depth_ > 0) failDamaged(position_, "a field runs past the end of its message");
  fail(Code::DamagedFile, cat("the file is truncated: a field runs past its end, at byte ", end_), kHint);
}

uint64_t Reader::readVarint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    if (position_ == end_) failPastEnd();
    const uint8_t byte = window_->byteAt(position_++);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  failDamaged(position_, "a number is too long");
}

bool Reader::next() {
  if (position_ == end_) return false;
  const uint64_t tag = readVarint();
  if (tag >> 3 == 0 || tag >> 32 != 0) failDamaged(position_, "a field has no valid number");
  field_ = static_cast<uint32_t>(tag >> 3);
  wire_ = static_cast<Wire>(tag & 7);
  uint64_t size = 0;
  switch (wire_) {
    case Wire::Varint:
      payload_.offset = position_;
      varint_ = readVarint();
      payload_.size = position_ - payload_.offset;
      return true;
    case Wire::Fixed64: size = 8; break;
    case Wire::Fixed32: size = 4; break;
    case Wire::Bytes: size = readVarint(); break;
    default: failDamaged(position_, "a field has no valid type");
  }
  if (size > end_ - position_) failPastEnd();
  payload_ = {position_, size};
  position_ += size;
  return true;
}

void Reader::expect(Wire wire) const {
  if (wire_ != wire) failDamaged(payload_.offset, cat("field ", field_, " has the wrong type"));
}

int64_t Reader::integer() const {
  expect(Wire::Varint);
  return static_cast<int64_t>(varint_);
}

float Reader::real() const {
  expect(Wire::Fixed32);
  float value = 0;
  window_->copy(payload_, &value);
  return value;
}

Range Reader::bytes() const {
  expect(Wire::Bytes);
  return payload_;
}

std::string Reader::text() const {
  requireRoom(bytes().size);
  std::string text(static_cast<size_t>(payload_.size), '\0');
  window_->copy(payload_, text.data());
  return text;
}

Reader Reader::message() const {
  if (depth_ >= kDeepestMessage) {
    fail(Code::LimitExceeded, cat("the model nests deeper than ", limits::kNesting, " levels"));
  }
  return {*window_, bytes(), depth_ + 1};
}

void Reader::appendTo(std::vector<int64_t>& values) const {
  if (wire_ != Wire::Bytes) return values.push_back(integer());
  requireRoom(payload_.size * sizeof(int64_t));
  Reader packed = message();
  while (packed.position_ < packed.end_) values.push_back(static_cast<int64_t>(packed.readVarint()));
}

void Reader::appendTo(std::vector<float>& values) const {
  if (wire_ != Wire::Bytes) return values.push_back(real());
  if (payload_.size % sizeof(float) != 0) failDamaged(payload_.offset, "a list of floats ends inside one");
  requireRoom(payload_.size);
  const size_t first = values.size();
  values.resize(first + static_cast<size_t>(payload_.size / sizeof(float)));
  window_->copy(payload_, values.data() + first);
}

int64_t takeVarint(std::span<const std::byte>& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes = bytes.subspan(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return static_cast<int64_t>(value);
  }
  fail(Code::DamagedFile, "the file is damaged: a list of numbers ends inside one", kHint);
}

}  // namespace tomnn::protobuf
