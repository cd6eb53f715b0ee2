// Runs stored inputs through the fuzz targets: those that once found a fault, and a sample of the seeds.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>

#include "../fuzz/targets.hpp"

namespace tomnn::fuzz {
namespace {

namespace fs = std::filesystem;

// The model tests convert all of the fixtures, so this is only what the sanitizers have time for.
constexpr uintmax_t kSeedBytesOfATarget = 48 << 10;

std::vector<fs::path> inputsIn(const fs::path& folder) {
  std::error_code absent;
  const std::set<fs::path> sorted(fs::directory_iterator(folder, absent), {});
  return {sorted.begin(), sorted.end()};
}

bool replay(const Target& target, const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  bool isAccepted = false;
  EXPECT_NO_THROW(isAccepted = target.accepts(std::string(std::istreambuf_iterator<char>(file), {}))) << path;
  return isAccepted;
}

TEST(FuzzReplay, EarlierFindingsStayFixed) {
  const std::vector<fs::path> folders = inputsIn(TOMNN_SOURCE_DIR "/tests/fuzz/regressions");
  ASSERT_FALSE(folders.empty());
  for (const fs::path& folder : folders) {
    const auto target = std::ranges::find(allTargets(), folder.filename().string(), &Target::name);
    ASSERT_NE(target, allTargets().end()) << folder;
    for (const fs::path& path : inputsIn(folder)) replay(*target, path);
  }
}

// A target that refused all of its seeds would be fuzzing nothing but its first check.
TEST(FuzzReplay, EachTargetTakesItsSeeds) {
  const fs::path seeds = TOMNN_SOURCE_DIR "/build/seeds";
  if (!fs::exists(seeds)) GTEST_SKIP() << "There are no seeds; `npm test -- native` writes them.";
  for (const Target& target : allTargets()) {
    const std::vector<fs::path> paths = inputsIn(seeds / target.name);
    uintmax_t bytes = 0;
    for (const fs::path& path : paths) bytes += fs::file_size(path);
    int accepted = 0;
    int tried = 0;
    for (size_t i = 0; i < paths.size(); i += 1 + bytes / kSeedBytesOfATarget, ++tried)
      accepted += replay(target, paths[i]) ? 1 : 0;
    EXPECT_GT(2 * accepted, tried) << target.name;
  }
}

}  // namespace
}  // namespace tomnn::fuzz
