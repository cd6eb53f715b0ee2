#include "import/llm/network.hpp"

#include <algorithm>

#include "ops/constants/recipes.hpp"
#include "ops/language/ops.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

constexpr int64_t kMostHeads = 4096;

// Models that share the two often store both. One that was trained with them apart differs in nearly every row.
bool looksTheSame(const Constant& a, const Constant& b) {
  const int64_t length = std::min<int64_t>(a.count(), 1 << 14);
  Floats first(static_cast<size_t>(length));
  Floats second = first;
  for (int64_t part = 0; part <= 4; ++part) {
    a.read((a.count() - length) * part / 4, length, first.data());
    b.read((a.count() - length) * part / 4, length, second.data());
    if (first != second) return false;
  }
  return true;
}

}  // namespace

Network::Network(Source& given, Model& result)
    : source(given),
      config(given.config),
      model(result),
      build(*result.imported.graph, Builder::Folding::All),
      width(config.size("hidden_size")),
      layers(config.size("num_hidden_layers", kMostLayers)),
      heads(config.size("num_attention_heads", kMostHeads)),
      keyHeads(config.sizeOr("num_key_value_heads", heads)),
      headSize(config.sizeOr("head_dim", width / heads)) {
  if (heads % keyHeads != 0) Config::refuse("num_key_value_heads", "must divide num_attention_heads");
  if (headSize < 1 || headSize > kMostHeads) Config::refuse("head_dim", cat("must be from 1 to ", kMostHeads));
}

Value* Network::input(const std::string& name, Element element, Dims dims) {
  Port port{name, isFloat(element) ? "float32" : "int32"};
  for (const Dim& dim : dims) port.dimNames.emplace_back(dim.isStatic() ? "" : "tokens");
  build.graph().inputs.push_back(std::move(port));
  return build.graph().main().addArgument({element, std::move(dims)}, name);
}

void Network::output(Value* value, const std::string& name) {
  value->name = name;
  build.graph().outputs.push_back({name, "float32"});
  build.graph().main().terminator().addOperand(value);
}

Value* Network::embeddings(int64_t window) {
  model.facts.layers = layers;
  model.facts.contextLength = config.size("max_position_embeddings", INT32_MAX);
  model.window = window < model.facts.contextLength ? window : 0;
  model.table = matrix(tableName, config.size("vocab_size", kMostTokens), width);
  model.table.role = Matrix::Table;
  const Dim tokens = Dim::unknown();
  Dims maskDims{1, 1, tokens, Dim::unknown()};
  if (model.window > 0) maskDims.insert(maskDims.begin(), 2);
  Value* x = input("input_ids", Element::F32, {tokens, 1, width});
  Value* mask = input("attention_mask", Element::F32, maskDims);
  positionIds = input("position_ids", Element::I32, {1, tokens});
  if (!source.pooling) firstLogit_ = input("logits_index", Element::I32, {1});
  enter(tableName, "Embedding");
  for (const int64_t which : {0, 1}) masks_.at(which) = model.window > 0 ? build.gather(mask, which, 0) : mask;
  positions = build.unsqueeze(build.cast(positionIds, Element::F32), {2, 3});
  return rows(x, width);
}

Matrix Network::head() {
  const bool isTied = config.flag("tie_word_embeddings");
  Matrix own = model.table;
  if (!isTied || source.tensors.find("lm_head.weight") != nullptr)
    own = matrix("lm_head", own.weights->dims()[0], width);
  model.tableIsHead = isTied && looksTheSame(*own.weights, *model.table.weights);
  return {"lm_head", model.tableIsHead ? model.table.weights : own.weights, own.type, Matrix::Head};
}

void Network::finish(Value* x, const std::string& normName, double cap) {
  if (source.pooling) return finishEmbedder(norm(x, normName));
  enter(normName, "Slice");
  Value* logits = linear(norm(build.apply(op::LastRows, {x, firstLogit_}), normName, cap > 0 ? 1 / cap : 1), head());
  if (cap > 0) logits = build.mul(build.unary(op::Tanh, logits), cap);
  output(build.reshape(logits, {1, -1, model.table.weights->dims()[0]}), "logits");
}

void Network::finishEmbedder(Value* x) {
  config.ignore({"tie_word_embeddings"});
  source.tensors.ignore("lm_head.weight");
  enter("pooling", "Pooling");
  x = build.reshape(x, {-1, width});
  const Pooling pooling = source.pooling.value_or(Pooling());
  if (pooling.kind == Pooling::Mean) {
    x = build.reduce(op::ReduceMean, x, {0}, true);
  } else {
    x = pooling.kind == Pooling::First ? build.slice(x, 0, 0, 1) : build.slice(x, 0, -1, kEnd);
  }
  if (pooling.normalizes) {
    const Attributes rms{{attr::normalizedAxes, 1}, {attr::epsilon, 1e-24F}, {attr::rms, true}};
    x = build.mul(build.apply(op::LayerNorm, {x}, rms), 1 / std::sqrt(static_cast<double>(width)));
  }
  output(x, "sentence_embeddings");
}

size_t Network::layerType(int64_t layer, std::initializer_list<std::string_view> known, size_t usual) {
  const Json& types = config["layer_types"];
  if (types.isNull()) return usual;
  if (std::ssize(types.items) != layers) Config::refuse("layer_types", cat("must list ", layers, " layers"));
  Json one;
  one.set("layer_types", types.items[layer]);
  return Config(std::move(one)).choice("layer_types", known);
}

Rotation Network::rotation(const Json& parameters) {
  if (!parameters.isNull() && parameters.kind != Json::Kind::Object)
    Config::refuse("rope_scaling", "must be an object");
  enter("rotary_emb", "RotaryEmbedding");
  return rotationFor(parameters, config, headSize, positions, build);
}

Rotation Network::rotation() {
  const Json& parameters = config["rope_parameters"];
  return rotation(config.has("rope_scaling") ? config["rope_scaling"] : parameters);
}

void Network::enter(const std::string& name, std::string_view op) {
  std::vector<SourceNode>& sources = build.graph().sources;
  build.origins = {static_cast<uint32_t>(sources.size())};
  sources.push_back({name, std::string(op)});
  ++model.imported.sourceOps[std::string(op)];
}

Matrix Network::matrix(const std::string& name, int64_t outputs, int64_t inputs) {
  const StoredTensor* stored = source.tensors.find(name + ".weight");
  return {name, recipe::reshaped(source.tensors.take(name + ".weight", {outputs, inputs}), {outputs, inputs, 1, 1}),
          stored != nullptr && stored->type != nullptr ? stored->type : floatType("F32")};
}

Value* Network::vector(const std::string& name, const Ints& dims) {
  const ConstantPtr values = recipe::decoded(source.tensors.take(name, dims));
  model.facts.parameters += values->count();
  return build.constant(values);
}

Value* Network::linear(Value* x, const Matrix& matrix, Value* bias) {
  enter(matrix.name, "Linear");
  model.matrices.emplace(build.origins[0], matrix);
  Value* result = build.conv(x, build.constant(matrix.weights), bias, Window::plain(2));
  result->name = matrix.name;
  return result;
}

Value* Network::linear(Value* x, const std::string& name, int64_t outputs, bool hasBias) {
  const Matrix weights = matrix(name, outputs, x->type.dim(1).value());
  return linear(x, weights, hasBias ? vector(name + ".bias", {outputs}) : nullptr);
}

Value* Network::linearPart(Value* x, Matrix whole, std::string_view part, int64_t first, int64_t outputs) {
  whole.name += cat(".", part);
  whole.weights = recipe::sliced(whole.weights, 0, first, outputs);
  return linear(x, whole);
}

Value* Network::normScale(const std::string& name, int64_t size, double gain) {
  Value* scale = vector(name + ".weight", {size});
  // A GGUF has the sum.
  if (normsAddOne && !source.isGguf) scale = build.add(scale, 1);
  return gain == 1 ? scale : build.mul(scale, gain);
}

Value* Network::norm(Value* x, const std::string& name, double gain) {
  enter(name, "RMSNorm");
  const int64_t size = x->type.dim(1).value();
  return build.apply(
      op::LayerNorm, {x, build.reshape(normScale(name, size, gain), {size, 1, 1})},
      {{attr::normalizedAxes, 3}, {attr::epsilon, static_cast<float>(config.number(epsilonKey))}, {attr::rms, true}});
}

Value* Network::activation(Value* x) {
  constexpr std::array kFunctions{&op::Silu, &op::Silu, &op::Gelu, &op::GeluTanh, &op::GeluTanh, &op::Relu};
  const size_t choice =
      config.choice(activationKey, {"silu", "swish", "gelu", "gelu_pytorch_tanh", "gelu_new", "relu"});
  return build.unary(*kFunctions.at(choice), x);
}

Value* Network::mlp(Value* x, const std::string& name, int64_t size, bool hasBias) {
  Value* gate = linear(x, name + ".gate_proj", size, hasBias);
  Value* up = linear(x, name + ".up_proj", size, hasBias);
  return linear(gated(gate, up), name + ".down_proj", width, hasBias);
}

Value* Network::attend(Value* query, Value* key, Value* value, const std::string& name, const Attention& how) {
  if (2 * keyHeads <= heads) model.matrices.at(value->producer()->origins[0]).role = Matrix::SharedValues;
  enter(name, "Attention");
  Values operands{query, key, value, how.rotation.cos, how.rotation.sin, masks_.at(how.hasWindow ? 1 : 0)};
  if (!how.queryNorm.empty()) {
    operands.push_back(normScale(cat(name, ".", how.queryNorm), headSize, how.gain));
    operands.push_back(normScale(cat(name, ".", how.keyNorm), headSize));
  }
  return build.apply(op::RotaryAttention, operands,
                     {{attr::heads, heads},
                      {attr::keyHeads, keyHeads},
                      {attr::epsilon, static_cast<float>(config.number(epsilonKey))}});
}

Value* Network::attention(Value* x, const std::string& name, const Attention& how, bool hasBias) {
  Value* query = linear(x, name + ".q_proj", heads * headSize, hasBias);
  Value* key = linear(x, name + ".k_proj", keyHeads * headSize, hasBias);
  Value* value = linear(x, name + ".v_proj", keyHeads * headSize, hasBias);
  return attend(query, key, value, name, how);
}

}  // namespace tomnn::llm
