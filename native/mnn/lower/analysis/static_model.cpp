#include "mnn/lower/analysis/static_model.hpp"

#include "mnn/lower/analysis/module_api.hpp"
#include "mnn/ops/ops.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

[[noreturn]] void refuse(const Graph& graph, const Node& node, std::string_view reason) {
  std::vector<Diagnostic> blocker{{.code = Code::NeedsShape,
                                   .message = cat("saveStaticModel needs every size fixed, but ", reason),
                                   .hint = "Convert without saveStaticModel."}};
  graph.locate(blocker, node.origins);
  throw Failure(std::move(blocker));
}

}  // namespace

void requireStaticSizes(Graph& graph) {
  for (const Value* input : graph.main().arguments()) {
    if (input->type.isStatic()) continue;
    fail(Code::NeedsShape,
         cat("saveStaticModel needs every size fixed, but the input '", input->name, "' is ", describe(input->type)),
         "Give its shape in inputConfigFile or inputShape.");
  }
  if (const Node* node = firstNeedingModuleApi(graph)) refuse(graph, *node, "what this node does depends on values");
  for (const Node& node : graph.main()) {
    if (node.is(mnn_op::Shape)) refuse(graph, node, "this node measures a tensor as the model runs");
  }
  graph.remark({.code = Code::TiedToSizes,
                .message = "Every size is fixed, and the file holds no shape arithmetic.",
                .hint = "It is made of ordinary ops, so it does not run on a runtime built with MNN_BUILD_MINI.",
                .severity = Severity::Note});
}

}  // namespace tomnn
