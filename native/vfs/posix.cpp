#include "vfs/posix.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "support/diagnostic.hpp"

namespace tomnn {
namespace {

[[noreturn]] void failToRead(const std::string& path, const std::string& reason) {
  fail(Code::ReadFailed, "cannot read " + path + ": " + reason);
}

class PosixFile final : public File {
 public:
  PosixFile(std::string path, int descriptor, uint64_t size)
      : path_(std::move(path)), descriptor_(descriptor), size_(size) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override { ::close(descriptor_); }

  const std::string& path() const override { return path_; }
  uint64_t size() const override { return size_; }

  void read(uint64_t offset, std::span<std::byte> out) const override {
    while (!out.empty()) {
      const ssize_t count = ::pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) failToRead(path_, count == 0 ? "the file ends too early" : std::strerror(errno));
      offset += static_cast<uint64_t>(count);
      out = out.subspan(static_cast<size_t>(count));
    }
  }

 private:
  std::string path_;
  int descriptor_;
  uint64_t size_;
};

}  // namespace

std::optional<std::vector<std::string>> PosixFileSystem::list(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return std::nullopt;
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) names.push_back(entry.path().filename());
  if (error) failToRead(path, error.message());
  return names;
}

std::shared_ptr<const File> PosixFileSystem::open(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG) return nullptr;
    failToRead(path, std::strerror(errno));
  }
  if (!S_ISREG(status.st_mode)) failToRead(path, "it is not a regular file");
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) failToRead(path, std::strerror(errno));
  return std::make_shared<PosixFile>(path, descriptor, static_cast<uint64_t>(status.st_size));
}

PosixSink::~PosixSink() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporaryPath_.empty()) ::unlink(temporaryPath_.c_str());
}

void PosixSink::append(std::span<const std::byte> bytes) {
  if (temporaryPath_.empty()) createTemporary();
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) failWithErrno();
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
}

void PosixSink::commit() {
  if (temporaryPath_.empty()) return;
  if (::close(std::exchange(descriptor_, -1)) != 0) failWithErrno();
  if (std::rename(temporaryPath_.c_str(), path_.c_str()) != 0) failWithErrno();
  temporaryPath_.clear();
}

// Not mkstemp, whose files only their owner may read.
void PosixSink::createTemporary() {
  // A long name has no room for a suffix.
  const std::string folder = path_.substr(0, path_.find_last_of('/') + 1);
  for (int attempt = 0;; ++attempt) {
    std::string candidate = folder + ".tomnn-" + std::to_string(::getpid()) + "-" + std::to_string(attempt) + ".tmp";
    descriptor_ = ::open(candidate.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ >= 0) {
      temporaryPath_ = std::move(candidate);
      return;
    }
    if (errno != EEXIST) failWithErrno();
  }
}

void PosixSink::failWithErrno() const {
  const std::string reason = std::strerror(errno);
  fail(Code::WriteFailed, "cannot write " + path_ + ": " + reason);
}

}  // namespace tomnn
