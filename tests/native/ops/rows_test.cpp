#include <gtest/gtest.h>

#include "failures.hpp"
#include "graphs.hpp"
#include "ir/verifier.hpp"
#include "mnn/file/record.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/runtime_features.hpp"
#include "ops/custom.hpp"

namespace tomnn::test {
namespace {

TEST(Rows, NameTheSchemasOpsAndTablesAndAreInTheCatalog) {
#define TOMNN_ADDRESS(type, ...) &mnn_op::type,
  for (const OpDef* op : {&mnn_op::Extra, TOMNN_MNN_OPS(TOMNN_ADDRESS) TOMNN_OPAQUE_MNN_OPS(TOMNN_ADDRESS)}) {
#undef TOMNN_ADDRESS
    EXPECT_EQ(findOp(op->name), op) << op->name;
    EXPECT_LE(op->minOperands, op->maxOperands) << op->name;
    const Record record = newOp(*op);
    EXPECT_EQ(rowOf(record.member("type")).def, op) << op->name;
    EXPECT_EQ(parametersIf(record, *op) == nullptr, op->table.empty()) << op->name;
  }
}

TEST(Rows, AreBlankForOtherOps) {
  EXPECT_EQ(findOp("mnn.Pool"), nullptr);
  EXPECT_TRUE(rowOf("Reverse").isOpaque);
  // The neutral op of the same name.
  EXPECT_EQ(rowOf(*findOp("Concat")).work, RuntimeOp::Computes);
  EXPECT_EQ(rowOf(mnn_op::Concat).work, RuntimeOp::Moves);
}

TEST(Rows, LetADumpWithACustomOpParseBack) {
  Graph graph;
  graph.inputs.push_back({"x", "float32"});
  const Type type{Element::F32, Dims{2}};
  const Attributes fields{{"type", "Mine"}, {"attr.0.key", "mode"}, {"attr.0.list.s.0", "fast"}};
  graph.createNode(mnn_op::Extra, {graph.main().addArgument(type, "x")}, fields, graph.main().terminator())
      .addResult(type);
  EXPECT_EQ(print(*graphOf(print(graph))), print(graph));
}

TEST(Rows, GiveTheVerifierTheArity) {
  const auto failureWith = [](size_t operands) {
    Graph graph;
    graph.inputs.push_back({"x", "float32"});
    const Values values(operands, graph.main().addArgument({}));
    graph.createNode(mnn_op::MatMul, values, {}, graph.main().terminator()).addResult({});
    return failureCodeOf([&] { verify(graph, "a pass"); });
  };
  EXPECT_EQ(failureWith(1), Code::Internal);
  EXPECT_EQ(failureWith(2), std::nullopt);
  EXPECT_EQ(failureWith(3), std::nullopt);
  EXPECT_EQ(failureWith(4), Code::Internal);
}

TEST(Rows, GiveTheVerifierTheShapes) {
  const auto failureWith = [](std::string_view op, std::string_view result) {
    const auto graph = graphOf(cat("graph(%x: f32[1,2,7,4]) {\n %y = mnn.", op, " : ", result, "\n return %y\n}"));
    return failureCodeOf([&] { verify(*graph, "a pass", checkShapeRule); });
  };
  for (const auto& [op, result] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Softmax(%x)", "f32[1,2,7,4]"},
           {"BinaryOp(%x, f32[2,1,1,1](1, 2))", "f32[2,2,7,4]"},
           {"ConvertTensor(%x)", "f32[1,7,4,2]@NHWC"},
           {"Convolution(%x) {common.outputCount = 5, common.kernelY = 3, common.strideY = 2}", "f32[1,5,3,4]"},
           {"Pooling(%x) {kernelY = 2, kernelX = 2, strideY = 2, strideX = 2}", "f32[1,2,4,2]"},
           {"Reshape(%x, i32[3](0, 0, -1))", "f32[1,2,28]"},
           {"Permute(%x) {dims = [3, 2, 1, 0]}", "f32[4,7,2,1]"},
           {"Squeeze(%x) {squeezeDims = [0]}", "f32[2,7,4]"},
           {"Concat(%x, %x) {axis = 1}", "f32[1,4,7,4]"},
           {"Reduction(%x) {dim = [2]}", "f32[1,2,4]"},
           {"GatherV2(%x, i32[3](0, 1, 1), i32[](2))", "f32[1,2,3,4]"},
           {"MatMul(%x, %x) {transposeB = 1}", "f32[1,2,7,7]"}}) {
    EXPECT_EQ(failureWith(op, result), std::nullopt) << op;
    EXPECT_EQ(failureWith(op, "f32[1,2,7,9]"), Code::Internal) << op;
  }
}

Target targetFor(const char* version, const char* backend) {
  Options options;
  options.targetVersion = version;
  options.backend = backend;
  return targetOf(options);
}

TEST(Target, HasWhatItsReleaseHas) {
  EXPECT_FALSE(targetFor("2.8", "cpu").has(feature::kRmsNorm));
  EXPECT_TRUE(targetFor("2.8.4", "cpu").has(feature::kRmsNorm));
  EXPECT_FALSE(targetFor("2.8.4", "cpu").supports(mnn_op::Attention));
  EXPECT_TRUE(targetFor("", "cpu").supports(mnn_op::Attention));
}

TEST(Target, LacksWhatItsBackendLacks) {
  EXPECT_FALSE(targetFor("", "opencl").supports(mnn_op::ArgMax));
  EXPECT_TRUE(targetFor("", "metal").supports(mnn_op::ArgMax));
  EXPECT_FALSE(targetFor("", "metal").supports(mnn_op::Where));
  EXPECT_TRUE(targetFor("", "cpu").supports(mnn_op::Where));
}

TEST(Target, SuffersEveryFaultUnlessAKnownBackendIsNamed) {
  for (const char* backend : {"", "auto", "cuda"}) {
    EXPECT_TRUE(targetFor("", backend).suffers(fault::kIntegerSelect));
    EXPECT_TRUE(targetFor("", backend).suffers(fault::kCubicResize));
    EXPECT_TRUE(targetFor("", backend).suffers(fault::kPoolSame));
  }
  EXPECT_TRUE(targetFor("", "vulkan").suffers(fault::kCubicResize));
  EXPECT_FALSE(targetFor("", "vulkan").suffers(fault::kIntegerSelect));
  EXPECT_FALSE(targetFor("", "cpu").suffers(fault::kNoInt8));
}

TEST(Target, IsHeldAgainstTheOpsOfAFileAndTheirForms) {
  NetSurvey survey;
  survey.facts = {{{"Stft", "inputs=4"}, "a"},
                  {{"DeconvolutionDepthwise", "inputs=2"}, "b"},
                  {{"DeconvolutionDepthwise", "inputs=3"}, "c"},
                  {{"UnaryOp", "UnaryOp.opType=ERF"}, "d"}};
  const auto [onOpenCl, onMetal, onVulkan] = cpuFallbacksOf(survey);
  using Ops = std::vector<std::string>;
  EXPECT_EQ(onOpenCl, (Ops{"DeconvolutionDepthwise", "DeconvolutionDepthwise with computed weights", "Stft"}));
  EXPECT_EQ(onMetal, (Ops{"DeconvolutionDepthwise with computed weights", "Stft", "UnaryOp ERF"}));
  EXPECT_EQ(onVulkan, onMetal);
  EXPECT_EQ(oldestRuntimeFor(survey, kStockRuntime).text(), "3.0.2");
  EXPECT_EQ(failureCodeOf([&] { requireRunsOn({3, 0, 1}, survey); }), Code::NeedsNewerRuntime);
  EXPECT_EQ(failureCodeOf([&] { requireRunsOn({3, 0, 2}, survey); }), std::nullopt);
}

}  // namespace
}  // namespace tomnn::test
