// The virtual filesystem over the host's JavaScript objects, whose types are in wasm/src/host.ts.
#pragma once

#include <emscripten/val.h>

#include <set>
#include <string>
#include <utility>

#include "vfs/file.hpp"

namespace tomnn {

class HostFile final : public File {
 public:
  HostFile(std::string path, emscripten::val file);

  const std::string& path() const override { return path_; }
  uint64_t size() const override { return size_; }
  void read(uint64_t offset, std::span<std::byte> out) const override;

 private:
  std::string path_;
  emscripten::val file_;
  uint64_t size_;
};

class HostFileSystem final : public FileSystem {
 public:
  explicit HostFileSystem(emscripten::val files) : files_(std::move(files)) {}
  std::shared_ptr<const File> open(const std::string& path) override;
  std::optional<std::vector<std::string>> list(const std::string& path) override;

 private:
  emscripten::val files_;
  std::set<std::string> counted_;  // Paths whose size has raised the heap's limit.
};

class HostSink final : public Sink {
 public:
  explicit HostSink(emscripten::val sink) : sink_(std::move(sink)) {}
  void append(std::span<const std::byte> bytes) override;

 private:
  emscripten::val sink_;
};

}  // namespace tomnn
