#include "import/tensorflow/lone_node.hpp"

#include "import/tensorflow/evaluator.hpp"
#include "import/tensorflow/table.hpp"
#include "vfs/memory.hpp"

namespace tomnn::tensorflow {
namespace {

// A GraphDef of that node alone, which is given a name.
std::shared_ptr<const File> graphAround(std::string_view definition) {
  const std::string node = cat("\x0a\x01n", definition);
  std::string graph = "\x0a";
  for (size_t size = node.size(); size > 0; size >>= 7)
    graph += static_cast<char>((size & 0x7f) | (size > 0x7f ? 0x80 : 0));
  graph += node;
  const auto bytes = std::as_bytes(std::span(graph));
  MemoryFileSystem files;
  files.add("node", {bytes.begin(), bytes.end()});
  return files.open("node");
}

}  // namespace

bool readsOp(std::string_view op) { return opTable().find(op) != nullptr; }

Items importLoneNode(std::string_view op, std::string_view definition, const Items& inputs, Builder& build,
                     const Options& options) {
  Model model = parseModel(graphAround(definition));
  require(model.graph.nodes.size() == 1 && model.graph.nodes[0].op == op, "the op's options do not describe it");
  model.graph.nodes[0].name = "n";
  model.graph.nodes[0].inputs.clear();
  const Body body(model.graph);
  const Structure structure(body);
  const Scope scope{body, structure};
  Evaluator evaluator(model, nullptr, options, build.graph(), {});
  evaluator.build.insertBefore(build.anchor());
  evaluator.build.origins = build.origins;
  TfNode node(evaluator, scope, 0);
  node.setItems(inputs);
  return applyRow(*opTable().find(op), node, build);
}

}  // namespace tomnn::tensorflow
