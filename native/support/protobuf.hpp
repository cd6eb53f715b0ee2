// A lazy reader of the protobuf wire format. It reads a file through a window and never touches a payload that it is
// not asked for. Malformed data fails with Code::DamagedFile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace tomnn::protobuf {

struct Range {
  uint64_t offset = 0;
  uint64_t size = 0;
};

// The part of a file that is in memory. Reads are few, since a browser charges a millisecond for each: the window
// grows while it moves forward steadily, and starts small again after a skipped payload.
class Window {
 public:
  using Read = std::function<void(uint64_t offset, std::span<std::byte> out)>;

  Window(uint64_t fileSize, Read read) : fileSize_(fileSize), read_(std::move(read)) {}

  uint64_t fileSize() const { return fileSize_; }
  // The offset must be inside the file.
  uint8_t byteAt(uint64_t offset) {
    if (offset - start_ >= bytes_.size()) moveTo(offset);
    return static_cast<uint8_t>(bytes_[static_cast<size_t>(offset - start_)]);
  }
  // The range must be inside the file.
  void copy(Range range, void* out);

 private:
  void moveTo(uint64_t offset);

  uint64_t fileSize_;
  Read read_;
  uint64_t start_ = 0;
  std::vector<std::byte> bytes_;
};

enum class Wire : uint8_t { Varint = 0, Fixed64 = 1, Bytes = 2, Fixed32 = 5 };

// Steps through the fields of one message: `while (reader.next()) switch (reader.field()) ...`.
class Reader {
 public:
  explicit Reader(Window& window) : Reader(window, {0, window.fileSize()}, 0) {}

  // Moves to the next field, whether or not this one was read. False at the end of the message.
  bool next();
  uint32_t field() const { return field_; }
  Wire wire() const { return wire_; }
  // Where the field's value is stored, without its tag and length.
  Range payload() const { return payload_; }

  // Each fails when the field has another wire type.
  int64_t integer() const;
  float real() const;
  Range bytes() const;
  std::string text() const;
  Reader message() const;
  // A repeated field's values, packed or not.
  void appendTo(std::vector<int64_t>& values) const;
  void appendTo(std::vector<float>& values) const;

 private:
  Reader(Window& window, Range range, int depth)
      : window_(&window), position_(range.offset), end_(range.offset + range.size), depth_(depth) {}

  uint64_t readVarint();
  void expect(Wire wire) const;
  [[noreturn]] void failPastEnd() const;

  Window* window_;
  uint64_t position_;
  uint64_t end_;
  int depth_;
  uint32_t field_ = 0;
  Wire wire_ = Wire::Varint;
  Range payload_;
  uint64_t varint_ = 0;
};

// Takes one varint off the front of `bytes`.
int64_t takeVarint(std::span<const std::byte>& bytes);

}  // namespace tomnn::protobuf
