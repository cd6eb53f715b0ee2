// Makes small lowered graphs by hand, writes them and reads the files back.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "failures.hpp"
#include "kernels/samples.hpp"
#include "mnn/file/write/writer.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn_generated.h"
#include "vfs/memory.hpp"

namespace tomnn::test {

namespace wire = ::mnn;

template <class T>
std::vector<T> listOf(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? std::vector<T>() : std::vector<T>(vector->begin(), vector->end());
}

using Names = std::vector<std::string>;

inline Names namesOf(const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* vector) {
  Names names;
  for (const flatbuffers::String* name : *vector) names.push_back(name->str());
  return names;
}

inline ConstantPtr randomConstant(const Ints& dims, float reach = 1, unsigned seed = 1) {
  size_t count = 1;
  for (const int64_t dim : dims) count *= static_cast<size_t>(dim);
  return floatConstant(dims, uniformFloats(count, -reach, reach, seed));
}

class LoweredGraph : public testing::Test {
 protected:
  LoweredGraph() { graph.sourceFormat = "ONNX"; }

  Value* input(std::string name, Type type = {Element::F32, Dims{1}}) {
    return graph.main().addArgument(std::move(type), std::move(name));
  }

  Value* add(const OpDef& op, const Values& operands, Attributes attributes = {}) {
    return graph.createNode(op, operands, std::move(attributes), region->terminator()).addResult({});
  }

  Value* constant(const ConstantPtr& value) { return add(op::Constant, {}, {{attr::value, value}}); }

  // The weights are [outputs, inputs, height, width].
  Value* convolution(const ConstantPtr& weights, unsigned biasSeed = 1) {
    const Ints& dims = weights->dims();
    return add(mnn_op::Convolution, {constant(randomConstant({1}))},
               {{"common.outputCount", dims[0]},
                {"common.inputCount", dims[1]},
                {"common.kernelY", dims[2]},
                {"common.kernelX", dims[3]},
                {"weight", weights},
                {"bias", randomConstant({dims[0]}, 1, biasSeed)}});
  }

  // Also checks what holds for every file.
  const wire::Net& write() {
    model = MemorySink();
    weightFile = MemorySink();
    MnnWriter writer(graph, options);
    const uint64_t modelBytes = writer.modelBytes(), weightBytes = writer.weightBytes();
    while (writer.step(model, weightFile)) {
    }
    EXPECT_EQ(model.bytes().size(), modelBytes);
    EXPECT_EQ(weightFile.bytes().size(), weightBytes);
    EXPECT_EQ(writer.bytesWritten(), modelBytes + weightBytes);
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(model.bytes().data()), model.bytes().size());
    EXPECT_TRUE(wire::VerifyNetBuffer(verifier));
    remarks = writer.remarks();
    compression = writer.compression();
    return *wire::GetNet(model.bytes().data());
  }

  const wire::Op& writeLastOp() { return **write().oplists()->rbegin(); }
  std::optional<Code> failureOfWriting() {
    return failureCodeOf([&] { write(); });
  }

  Graph graph;
  Region* region = &graph.main();  // Where nodes are added.
  Options options;

  MemorySink model, weightFile;
  std::vector<Diagnostic> remarks;
  std::optional<CompressionReport> compression;
};

}  // namespace tomnn::test
