// A language model as a graph, with the inputs and outputs by which MNN's engine calls it.
//
// input_ids       float [tokens, 1, width], the rows of `table`
// attention_mask  float [1, 1, tokens, keys] to add to the scores; with a window, two of those: without and with it
// position_ids    int32 [1, tokens]
// logits_index    int32 [1], the first token whose logits are wanted. An embedder does not have it.
// logits          float [1, tokens, vocabulary], or an embedder's sentence_embeddings [1, width]
#pragma once

#include <map>

#include "import/common/import.hpp"
#include "import/llm/source.hpp"
#include "reports.generated.hpp"

namespace tomnn::llm {

// The weights of a linear layer.
struct Matrix {
  enum Role : uint8_t {
    Layer,
    // It is small, and decides what the others do.
    Gate,
    // The values of attention where heads share them. The layer is then small, and rounding it costs most.
    SharedValues,
    Head,
    Table,
  };

  std::string name;
  ConstantPtr weights;  // [outputs, inputs, 1, 1]
  const TensorType* type;
  Role role = Layer;
};

struct Model {
  // Of a convolution, before or after lowering; null for another node.
  const Matrix* matrixOf(const Node& node) const;

  ImportedModel imported;
  LanguageReport facts;
  // By their place in Graph::sources.
  std::map<uint32_t, Matrix> matrices;
  Matrix table;
  bool tableIsHead = false;
  int64_t window = 0;
  bool isCausal = true;
  // Its activations pass the range of fp16.
  bool needsFloat32 = false;
};

// Fails for what it cannot go on from, and lists other blockers.
Model buildModel(Source& source);

}  // namespace tomnn::llm
