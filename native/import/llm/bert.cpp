// BERT as an embedder. Every token sees every other, so it needs no cache and is made of ordinary ops.
#include "import/llm/network.hpp"

#include "support/text.hpp"

namespace tomnn::llm {
namespace {

Value* centredNorm(Network& net, Value* x, const std::string& name) {
  net.enter(name, "LayerNorm");
  Value* scale = net.vector(name + ".weight", {net.width});
  Value* bias = net.vector(name + ".bias", {net.width});
  const Attributes attributes{{attr::normalizedAxes, 1},
                              {attr::epsilon, static_cast<float>(net.config.number("layer_norm_eps"))}};
  return net.rows(net.build.apply(op::LayerNorm, {net.build.reshape(x, {1, -1, net.width}), scale, bias}, attributes),
                  net.width);
}

Value* attendToAll(Network& net, Value* x, const std::string& name) {
  Builder& build = net.build;
  const auto headsOf = [&](const char* part) {
    Value* rows = net.linear(x, name + part, net.heads * net.headSize, true);
    return build.transpose(build.reshape(rows, {1, -1, net.heads, net.headSize}), {0, 2, 1, 3});
  };
  Value* query = headsOf(".query");
  Value* key = headsOf(".key");
  Value* value = headsOf(".value");
  net.enter(name, "Attention");
  // Scaling the query instead would be merged into its weights, and those are to stay the source's.
  Value* scores = build.mul(build.matMul(query, build.transpose(key, {0, 1, 3, 2})),
                            1 / std::sqrt(static_cast<double>(net.headSize)));
  return net.rows(build.transpose(build.matMul(build.softmax(scores, 3), value), {0, 2, 1, 3}),
                  net.heads * net.headSize);
}

}  // namespace

void buildBert(Network& net) {
  Config& config = net.config;
  Builder& build = net.build;
  config.choice("position_embedding_type", {"absolute"});
  if (config.flag("is_decoder")) Config::refuse("is_decoder", "must be false");
  net.model.isCausal = false;
  net.tableName = "embeddings.word_embeddings";
  Value* x = net.embeddings();
  Value* places = net.vector("embeddings.position_embeddings.weight", {net.model.facts.contextLength, net.width});
  Value* types = net.vector("embeddings.token_type_embeddings.weight", {config.size("type_vocab_size"), net.width});
  // A longer text than the model was made for repeats its last position, and does not read past the table.
  Value* indexes = build.min(build.reshape(net.positionIds, {-1}), net.model.facts.contextLength - 1);
  x = build.add(build.reshape(x, {-1, net.width}), build.gather(places, indexes, 0));
  x = centredNorm(net, build.add(x, build.slice(types, 0, 0, 1)), "embeddings.LayerNorm");
  for (int64_t layer = 0; layer < net.layers; ++layer) {
    const auto name = [&](const char* part) { return cat("encoder.layer.", layer, ".", part); };
    Value* seen =
        net.linear(attendToAll(net, x, name("attention.self")), name("attention.output.dense"), net.width, true);
    x = centredNorm(net, build.add(x, seen), name("attention.output.LayerNorm"));
    Value* wide = net.activation(net.linear(x, name("intermediate.dense"), config.size("intermediate_size"), true));
    x = centredNorm(net, build.add(x, net.linear(wide, name("output.dense"), net.width, true)),
                    name("output.LayerNorm"));
  }
  net.finishEmbedder(x);
}

}  // namespace tomnn::llm
