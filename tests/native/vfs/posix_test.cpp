#include "vfs/posix.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "failures.hpp"

namespace tomnn {
namespace {

namespace fs = std::filesystem;
using test::failureCodeOf;

class Posix : public testing::Test {
 protected:
  Posix() { fs::create_directories(folder); }
  ~Posix() override { fs::remove_all(folder); }

  static void append(Sink& sink, std::string_view text) { sink.append(std::as_bytes(std::span(text))); }
  std::string contents() {
    const auto file = files.open(path);
    std::string text(file->size(), ' ');
    file->read(0, std::as_writable_bytes(std::span(text)));
    return text;
  }
  auto fileCount() const { return std::distance(fs::directory_iterator(folder), {}); }

  fs::path folder = fs::temp_directory_path() / ("tomnn-posix-" + std::to_string(getpid()));
  std::string path = folder / "model.mnn";
  PosixFileSystem files;
};

TEST_F(Posix, TellsAMissingFileFromAFolder) {
  EXPECT_EQ(files.open(path), nullptr);
  EXPECT_EQ(failureCodeOf([&] { files.open(folder); }), Code::ReadFailed);
}

TEST_F(Posix, ReadsBeyondFourGibibytesButNotPastTheEnd) {
  constexpr uint64_t kOffset = uint64_t{5} << 30;
  std::ofstream(path).seekp(kOffset) << "x";
  const auto file = files.open(path);
  EXPECT_EQ(file->size(), kOffset + 1);
  std::byte bytes[2];
  file->read(kOffset - 1, bytes);
  EXPECT_EQ(bytes[1], std::byte{'x'});
  EXPECT_EQ(failureCodeOf([&] { file->read(kOffset, bytes); }), Code::ReadFailed);
}

TEST_F(Posix, ReplacesTheOutputOnlyOnCommit) {
  std::ofstream(path) << "old";
  PosixSink sink(path);
  append(sink, "ne");
  append(sink, "w");
  EXPECT_EQ(contents(), "old");
  sink.commit();
  EXPECT_EQ(contents(), "new");
  EXPECT_EQ(fileCount(), 1);
}

TEST_F(Posix, LeavesNothingOfAnAbandonedOrUnusedSink) {
  {
    PosixSink abandoned(path);
    append(abandoned, "half");
  }
  PosixSink(path).commit();
  EXPECT_EQ(fileCount(), 0);
}

TEST_F(Posix, FailsToWriteIntoAMissingFolder) {
  PosixSink sink(folder / "absent" / "model.mnn");
  EXPECT_EQ(failureCodeOf([&] { append(sink, "x"); }), Code::WriteFailed);
}

}  // namespace
}  // namespace tomnn
