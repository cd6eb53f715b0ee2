#include "mnn/file/read/transformer_options.hpp"

#include "mnn/file/read/main_graph.hpp"
#include "mnn/file/read/packed_rows.hpp"

namespace tomnn::mnn_file {

void applyTransformerOptions(ImportedModel& model, const Options& options) {
  if (options.transformerFuse) {
    fail(Code::InvalidOption, "transformerFuse does not apply to a model that is already in MNN's format",
         "Convert its source with it.");
  }
  StoredNet& net = *model.net;
  if (!hasUnpackedRotation(net.root)) return;
  if (!options.transformerFuseC4 || options.optimizeLevel == 0 || !net.mayBeRewritten) {
    model.graph->remark(
        {.code = Code::RuntimeLimit,
         .message = "The runtime cannot run the model's RoPE ops until their operands are packed.",
         .hint = "Convert the .mnn file again with transformerFuseC4 and optimizeLevel 1, the defaults.",
         .severity = Severity::Warning});
    return;
  }
  packRows(net.root);
  auto graph = std::make_unique<Graph>();
  graph->remarks = std::move(model.graph->remarks);
  net.mayBeRewritten = importMainGraph(net.root, *graph);
  graph->remark({.code = Code::NeedsRuntimeFeature,
                 .message = "The fused ops pass packed tensors, which needs MNN 3.6.1 built with "
                            "MNN_SUPPORT_TRANSFORMER_FUSE.",
                 .severity = Severity::Note});
  model.graph = std::move(graph);
}

}  // namespace tomnn::mnn_file
