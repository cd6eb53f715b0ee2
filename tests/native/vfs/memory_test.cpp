#include "vfs/memory.hpp"

#include <gtest/gtest.h>

#include "failures.hpp"

namespace tomnn {
namespace {

using Bytes = std::vector<std::byte>;
const Bytes kBytes{std::byte{1}, std::byte{2}, std::byte{3}};

TEST(MemoryFileSystem, ReadsRangesOfWhatWasAdded) {
  MemoryFileSystem files;
  files.add("a/b", kBytes);
  EXPECT_EQ(files.open("b"), nullptr);
  const auto file = files.open("a/b");
  EXPECT_EQ(file->path(), "a/b");
  EXPECT_EQ(file->size(), 3U);
  Bytes out(2);
  file->read(1, out);
  EXPECT_EQ(out, (Bytes{kBytes[1], kBytes[2]}));
  EXPECT_EQ(test::failureCodeOf([&] { file->read(2, out); }), Code::ReadFailed);
  EXPECT_EQ(test::failureCodeOf([&] { file->read(UINT64_MAX, out); }), Code::ReadFailed);
}

TEST(MemorySink, Grows) {
  MemorySink sink;
  sink.append(std::span(kBytes).first(1));
  sink.append(std::span(kBytes).last(2));
  EXPECT_EQ(sink.bytes(), kBytes);
}

}  // namespace
}  // namespace tomnn
