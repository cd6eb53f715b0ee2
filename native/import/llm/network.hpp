// The blocks that the families are built from. Values are rows, [tokens, channels, 1, 1], and names are those of
// tensors without their ending.
#pragma once

#include "import/llm/model.hpp"
#include "import/llm/rotation.hpp"

namespace tomnn::llm {

struct Attention {
  Rotation rotation;
  bool hasWindow = false;
  // Of the norms for each head of queries and keys, if there are any.
  std::string queryNorm = {};
  std::string keyNorm = {};
  // On top of 1 / sqrt(head size). It needs the norms.
  double gain = 1;
};

class Network {
 public:
  Network(Source& given, Model& result);

  // Declares the inputs. `window` is 0 when every layer sees all earlier tokens.
  Value* embeddings(int64_t window = 0);
  // Ends the graph after a last norm: with the logits, which `cap` bounds unless it is 0, or an embedder's vector.
  void finish(Value* x, const std::string& normName, double cap = 0);
  void finishEmbedder(Value* x);

  // The place of a layer's type among `known`, or else of `usual`.
  size_t layerType(int64_t layer, std::initializer_list<std::string_view> known, size_t usual);
  Rotation rotation(const Json& parameters);
  // From rope_parameters, or the older rope_scaling.
  Rotation rotation();

  // Is where what is built next comes from, in messages and the graph view.
  void enter(const std::string& name, std::string_view op);
  Matrix matrix(const std::string& name, int64_t outputs, int64_t inputs);
  Value* vector(const std::string& name, const Ints& dims);
  Value* linear(Value* x, const Matrix& matrix, Value* bias = nullptr);
  Value* linear(Value* x, const std::string& name, int64_t outputs, bool hasBias = false);
  // One of several layers that are stored as one.
  Value* linearPart(Value* x, Matrix whole, std::string_view part, int64_t first, int64_t outputs);
  Value* normScale(const std::string& name, int64_t size, double gain = 1);
  Value* norm(Value* x, const std::string& name, double gain = 1);
  Value* activation(Value* x);
  Value* gated(Value* gate, Value* up) { return build.mul(up, activation(gate)); }
  Value* mlp(Value* x, const std::string& name, int64_t size, bool hasBias = false);
  Value* attend(Value* query, Value* key, Value* value, const std::string& name, const Attention& how);
  // With the usual linear layers before it, but not the one after.
  Value* attention(Value* x, const std::string& name, const Attention& how, bool hasBias);
  Value* rows(Value* x, int64_t channels) { return build.reshape(x, {-1, channels, 1, 1}); }

  Source& source;
  Config& config;
  Model& model;
  Builder build;
  int64_t width;
  int64_t layers;
  int64_t heads;
  int64_t keyHeads;
  int64_t headSize;
  // Families may set these before they build.
  std::string_view epsilonKey = "rms_norm_eps";
  std::string_view activationKey = "hidden_act";
  std::string tableName = "embed_tokens";
  bool normsAddOne = false;
  // Both are there once the inputs are: int32 [1, tokens], and floats [1, tokens, 1, 1].
  Value* positionIds = nullptr;
  Value* positions = nullptr;

 private:
  Value* input(const std::string& name, Element element, Dims dims);
  void output(Value* value, const std::string& name);
  Matrix head();

  std::array<Value*, 2> masks_{};
  Value* firstLogit_ = nullptr;
};

// Each builds the whole graph. They are in families.cpp, hybrids.cpp and bert.cpp.
void buildLlama(Network& net);
void buildQwen(Network& net);
void buildGemma3(Network& net);
void buildPhi3(Network& net);
void buildQwen35(Network& net);
void buildLfm2(Network& net);
void buildBert(Network& net);

}  // namespace tomnn::llm
