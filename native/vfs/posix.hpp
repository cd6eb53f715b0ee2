// The operating system's files, for the native build.
#pragma once

#include <string>

#include "vfs/file.hpp"

namespace tomnn {

class PosixFileSystem final : public FileSystem {
 public:
  // Fails with Code::ReadFailed for a folder, or for a file that exists but cannot be opened.
  std::shared_ptr<const File> open(const std::string& path) override;
  std::optional<std::vector<std::string>> list(const std::string& path) override;
};

// Writes to a temporary file beside `path`, so that what is there stays as it was until `commit`.
class PosixSink final : public Sink {
 public:
  explicit PosixSink(std::string path) : path_(std::move(path)) {}
  PosixSink(const PosixSink&) = delete;
  PosixSink& operator=(const PosixSink&) = delete;
  // Removes an output that was not committed.
  ~PosixSink() override;

  void append(std::span<const std::byte> bytes) override;
  // Does nothing if nothing was appended.
  void commit();

 private:
  void createTemporary();
  [[noreturn]] void failWithErrno() const;

  std::string path_;
  std::string temporaryPath_;  // Empty while there is no such file.
  int descriptor_ = -1;
};

}  // namespace tomnn
