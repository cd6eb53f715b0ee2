// libFuzzer's entry points. TOMNN_FUZZ_TARGET chooses the target, so that one program serves for all.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "mutator.hpp"
#include "targets.hpp"

namespace {

using tomnn::fuzz::Target;

const Target& chosenTarget() {
  const char* name = std::getenv("TOMNN_FUZZ_TARGET");
  for (const Target& target : tomnn::fuzz::allTargets()) {
    if (name != nullptr && target.name == name) return target;
  }
  std::fputs("TOMNN_FUZZ_TARGET must name a target of tests/fuzz/targets.cpp\n", stderr);
  std::_Exit(2);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Target& target = chosenTarget();
  target.accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  const std::string changed = tomnn::fuzz::mutate({reinterpret_cast<char*>(data), size}, seed, [](std::string& bytes) {
    const size_t before = bytes.size();
    bytes.resize(before + 64);
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), before, bytes.size()));
  });
  return changed.copy(reinterpret_cast<char*>(data), room);
}
// NOLINTEND(readability-identifier-naming)
