// Runs the cases in tests/passes. A file is named after its pass, and a case is:
//
//   == what it shows
//   after: Pass Pass      (optional: passes that prepare the graph)
//   with: forTraining     (optional: switches to turn over, and name=value)
//   graph(...) {...}
//   -- becomes
//   graph(...) {...}      (or "-- stays", or "-- is refused" and the message)
//
// With TOMNN_UPDATE=1 in the environment, what follows each "--" is written anew. The first graph has only neutral ops,
// and the result must give the same outputs as it, so that a wrong expectation cannot be recorded.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <type_traits>

#include "../graphs.hpp"
#include "api/pass_table.hpp"
#include "same_answers.hpp"

namespace tomnn {
namespace {

std::filesystem::path fileOf(std::string_view pass) {
  return std::filesystem::path(TOMNN_SOURCE_DIR) / "tests/passes" / (std::string(pass) + ".txt");
}

struct Case {
  std::string head;  // Everything before the "--" line.
  std::string text;
  std::vector<std::string> preparation;
  Options options;
  std::string expected;

  void addLine(const std::string& line) {
    if (!expected.empty() || line.starts_with("--")) {
      if (!line.empty()) expected += line + '\n';
      return;
    }
    head += line + '\n';
    std::istringstream words(line);
    std::string key;
    words >> key;
    if (key != "==" && key != "after:" && key != "with:") text += line + '\n';
    for (std::string word; words >> word;) {
      if (key == "after:") preparation.push_back(word);
      if (key == "with:") setOption(word);
    }
  }

  // A switch's name, or name=value.
  void setOption(const std::string& word) {
    const size_t equals = word.find('=');
    const std::string wanted = word.substr(0, equals);
    visitOptions(options, [&]<class T>(std::string_view name, T& value) {
      if (name != wanted) return;
      if constexpr (std::is_same_v<T, bool>) value = !value;
      if constexpr (std::is_same_v<T, int>) value = std::stoi(word.substr(equals + 1));
      if constexpr (std::is_same_v<T, std::string>) value = word.substr(equals + 1);
    });
  }

  std::string outcome(const Pass& pass) {
    options.verifyEachPass = true;
    const std::unique_ptr<Graph> graph = test::graphOf(text);
    Rewriter rewriter(*graph, options, Builder::Folding::All);
    for (const std::string& name : preparation) runPass(passNamed(name), rewriter);
    const std::string before = print(*graph);
    try {
      runPass(pass, rewriter);
    } catch (const Failure& failure) {
      if (failure.diagnostics.front().code == Code::Internal) throw;
      return std::string("-- is refused\n") + failure.what() + '\n';
    }
    const std::string after = print(*graph);
    EXPECT_EQ(print(*test::graphOf(after)), after) << "the text does not read back";
    constexpr std::string_view kLayoutPass = "AddTensorFormatConverter";
    const bool hasLayouts = pass.name == kLayoutPass || std::ranges::count(preparation, kLayoutPass) > 0;
    // Lowering would run these a second time, which they do not allow, so they are evaluated in their place there.
    const bool isLeftToLowering =
        isAmong(pass.name, {"TagChannelsLast", "LowerBranches", "CloseRegions", "StackOnCpu"});
    const std::unique_ptr<Graph> lowered = isLeftToLowering ? test::graphOf(text) : nullptr;
    if (lowered) test::runPipeline(*lowered, options);
    EXPECT_NO_THROW(
        test::expectSameAnswers(lowered ? *lowered : *graph, *test::graphOf(text), options, hasLayouts || lowered));
    return after == before ? "-- stays\n" : "-- becomes\n" + after;
  }
};

std::vector<std::string_view> runnablePasses() {
  std::vector<std::string_view> names;
  for (const Pass& pass : passTable()) {
    if (pass.doneBy.empty()) names.push_back(pass.name);
  }
  return names;
}

class PassText : public testing::TestWithParam<std::string_view> {};

TEST_P(PassText, GivesTheExpectedGraphs) {
  std::vector<Case> cases;
  std::ifstream file(fileOf(GetParam()));
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("==") || cases.empty()) cases.emplace_back();
    cases.back().addLine(line);
  }
  ASSERT_FALSE(cases.empty()) << "every pass needs " << fileOf(GetParam());
  const bool updates = std::getenv("TOMNN_UPDATE") != nullptr;  // NOLINT(concurrency-mt-unsafe)
  std::string rewritten;
  bool hasEffect = false;
  for (Case& one : cases) {
    SCOPED_TRACE(one.head.substr(0, one.head.find('\n')));
    const std::string outcome = one.outcome(passNamed(GetParam()));
    if (!updates) EXPECT_EQ(outcome, one.expected);
    hasEffect |= outcome != "-- stays\n";
    rewritten += (rewritten.empty() ? "" : "\n") + one.head + outcome;
  }
  EXPECT_TRUE(hasEffect) << "these cases would hold for a pass that does nothing";
  if (updates && !HasFailure()) std::ofstream(fileOf(GetParam())) << rewritten;
}

INSTANTIATE_TEST_SUITE_P(Passes, PassText, testing::ValuesIn(runnablePasses()),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace tomnn
