#include "support/protobuf.hpp"

#include <gtest/gtest.h>

#include <cstring>

#include "support/diagnostic.hpp"

namespace tomnn::protobuf {
namespace {

using namespace std::string_literals;

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string numberField(uint64_t field, int64_t value) { return varint(field << 3) + varint(value); }
std::string bytesField(uint64_t field, const std::string& bytes) {
  return varint(field << 3 | 2) + varint(bytes.size()) + bytes;
}

struct CountedFile {
  explicit CountedFile(std::string content) : bytes(std::move(content)) {}

  std::string bytes;
  size_t reads = 0;
  size_t bytesRead = 0;
  Window window{bytes.size(), [this](uint64_t offset, std::span<std::byte> out) {
                  ASSERT_LE(offset + out.size(), bytes.size());
                  std::memcpy(out.data(), bytes.data() + offset, out.size());
                  ++reads;
                  bytesRead += out.size();
                }};
};

// Field 1 is a message, and any other a list of integers.
void readAll(Reader reader) {
  std::vector<int64_t> numbers;
  while (reader.next()) reader.field() == 1 ? readAll(reader.message()) : reader.appendTo(numbers);
}

std::optional<Code> failureOf(const std::string& bytes) {
  CountedFile file(bytes);
  try {
    readAll(Reader(file.window));
  } catch (const Failure& failure) {
    return failure.diagnostics.front().code;
  }
  return std::nullopt;
}

TEST(Protobuf, ReadsEachKindOfField) {
  CountedFile file(numberField(1, -5) + "\x15\0\0\xc0\x3f"s + "\x19" + "12345678" +
                   bytesField(300, bytesField(2, "name")));
  Reader reader(file.window);
  ASSERT_TRUE(reader.next());
  EXPECT_EQ(reader.integer(), -5);
  ASSERT_TRUE(reader.next());
  EXPECT_EQ(reader.real(), 1.5F);
  ASSERT_TRUE(reader.next());
  EXPECT_EQ(reader.wire(), Wire::Fixed64);
  ASSERT_TRUE(reader.next());
  EXPECT_EQ(reader.field(), 300U);
  Reader inner = reader.message();
  ASSERT_TRUE(inner.next());
  EXPECT_EQ(inner.text(), "name");
  EXPECT_FALSE(inner.next());
  EXPECT_FALSE(reader.next());
}

TEST(Protobuf, JoinsPackedAndSingleValues) {
  CountedFile file(numberField(1, 7) + bytesField(1, varint(300) + varint(-1)) + "\x15\0\0\x80\x3f"s +
                   bytesField(2, "\0\0\0\x40\0\0\x40\x40"s));
  std::vector<int64_t> integers;
  std::vector<float> floats;
  for (Reader reader(file.window); reader.next();)
    reader.field() == 1 ? reader.appendTo(integers) : reader.appendTo(floats);
  EXPECT_EQ(integers, (std::vector<int64_t>{7, 300, -1}));
  EXPECT_EQ(floats, (std::vector<float>{1, 2, 3}));
}

TEST(Protobuf, ReadsManySmallFieldsInFewReads) {
  std::string bytes;
  for (int i = 0; i < 40'000; ++i) bytes += bytesField(1, std::string(100, 'x') + std::to_string(i));
  CountedFile file(bytes);
  int count = 0;
  for (Reader reader(file.window); reader.next(); ++count) ASSERT_EQ(reader.text().substr(100), std::to_string(count));
  EXPECT_EQ(count, 40'000);
  EXPECT_LE(file.reads, 8U);
}

TEST(Protobuf, SkipsPayloads) {
  std::string bytes;
  for (int i = 0; i < 8; ++i) bytes += bytesField(9, std::string(2 << 20, 'x'));
  CountedFile file(bytes);
  for (Reader reader(file.window); reader.next();) EXPECT_EQ(reader.bytes().size, 2U << 20);
  EXPECT_EQ(file.reads, 8U);
  EXPECT_LT(file.bytesRead, bytes.size() / 16);
}

TEST(Protobuf, RefusesDamagedData) {
  const std::string whole = bytesField(1, numberField(2, 1 << 20) + bytesField(3, varint(1 << 20)));
  EXPECT_EQ(failureOf(whole), std::nullopt);
  for (size_t size = 1; size < whole.size(); ++size) EXPECT_EQ(failureOf(whole.substr(0, size)), Code::DamagedFile);
  for (const std::string& bytes : {"\0\0"s, "\x13"s, "\x10" + std::string(11, '\xff'), "\x0a" + varint(-1),
                                   numberField(1, 1), bytesField(2, "\x80"), bytesField(1, "\x12\x05") + "12345"}) {
    EXPECT_EQ(failureOf(bytes), Code::DamagedFile);
  }
}

TEST(Protobuf, LimitsNesting) {
  std::string bytes;
  for (int depth = 0; depth < 1000; ++depth) bytes = bytesField(1, bytes);
  EXPECT_EQ(failureOf(bytes), Code::LimitExceeded);
}

}  // namespace
}  // namespace tomnn::protobuf
