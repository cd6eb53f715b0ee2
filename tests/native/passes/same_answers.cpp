#include "same_answers.hpp"

#include <functional>

#include "../graphs.hpp"
#include "api/check/comparison.hpp"
#include "api/pipeline.hpp"
#include "eval/source_program.hpp"
#include "mnn/file/read/readers.hpp"
#include "mnn/file/write/writer.hpp"
#include "vfs/memory.hpp"

namespace tomnn::test {
namespace {

bool isNeutral(const Graph& graph) {
  return std::ranges::none_of(allNodes(graph.main()),
                              [](const Node* node) { return node->op->name.starts_with("mnn."); });
}

Constants outputsOf(const Graph& neutral, const Constants& inputs) {
  const check::SourceProgram program(neutral);
  check::RunState state;
  return check::Run(program, inputs, state).results();
}

// With only the passes that the runtime needs, so that none makes up for the one under test.
void finishLowering(Graph& graph, Options options, bool hasLayouts) {
  options.optimizeLevel = 0;
  graph.sourceFormat = "ONNX";  // The writer records one.
  if (hasLayouts) {
    Rewriter rewriter(graph, options, Builder::Folding::All);
    runPass(passNamed("NameOutputs"), rewriter);
  } else {
    runPipeline(graph, options);
  }
}

StoredNet writtenAndRead(const Graph& lowered, const Options& options) {
  MnnWriter writer(lowered, options);
  MemorySink model;
  MemorySink weights;
  while (writer.step(model, weights)) {
  }
  MemoryFileSystem files;
  files.add("model.mnn", model.bytes());
  return {mnn_file::readBinary(files.open("model.mnn"))};
}

void compareInRounds(const Graph& source, const std::function<Constants(const Constants& inputs)>& evaluate) {
  int compared = 0;
  for (int round = 0; round < kInputRounds; ++round) {
    SCOPED_TRACE(testing::Message() << "inputs of round " << round);
    const Constants inputs = inputsFor(source, round);
    Constants expected;
    try {
      expected = outputsOf(source, inputs);
    } catch (const Failure& failure) {
      // Such as an index outside its axis, for which there is no right answer.
      if (failure.diagnostics.front().code != Code::InvalidGraph) throw;
      continue;
    }
    expectSameOutputs(evaluate(inputs), expected);
    ++compared;
  }
  EXPECT_GT(compared, 0) << "the graph takes none of the inputs";
}

}  // namespace

void runPipeline(Graph& graph, const Options& options) {
  Pipeline pipeline(graph, options);
  pipeline.simplify();
  pipeline.merge();
  pipeline.lower();
  pipeline.layOut();
}

void expectSameAnswers(Graph& result, const Graph& source, const Options& options, bool hasLayouts) {
  ASSERT_TRUE(isNeutral(source)) << "write the case in neutral ops, and lower it with 'after:'";
  if (isNeutral(result)) {
    compareInRounds(source, [&](const Constants& inputs) { return outputsOf(result, inputs); });
    return;
  }
  finishLowering(result, options, hasLayouts);
  const StoredNet net = writtenAndRead(result, options);
  const std::span<const std::string> outputs = net.root.texts("outputName");
  const check::NetProgram file(net, {outputs.begin(), outputs.end()});
  compareInRounds(source, [&](const Constants& inputs) {
    check::FileRemarks remarks;
    Constants actual = check::runAlone(file, source, inputs, {}, remarks);
    if (remarks.obstacle) ADD_FAILURE() << remarks.obstacle->diagnostic.message;
    return actual;
  });
}

}  // namespace tomnn::test
