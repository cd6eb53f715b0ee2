#include "mnn/llm/weight_plan.hpp"

#include <set>

#include "kernels/quantize.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/int8_kernels.hpp"
#include "ops/builder.hpp"
#include "ops/constants/recipe.hpp"
#include "ops/constants/recipes.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

// The runtime has no bfloat16. A half holds each such weight exactly, down to 6e-5, and to 3e-8 below that.
ConstantPtr asHalves(const Matrix& matrix) {
  if (matrix.weights->encoding() != nullptr) return matrix.weights;
  const auto round = [name = matrix.name](const void* in, void* out, size_t count) {
    kernels::Loss loss;
    if (kernels::compressToHalf(static_cast<const float*>(in), static_cast<uint16_t*>(out), count, loss) > 0)
      fail(Code::ValueOutOfRange, cat("'", name, "' has a weight beyond 65504, the largest that fp16 holds"));
  };
  return recipe::fromHalves(recipe::mapped(matrix.weights, Element::U16, Hash("checked half"), round));
}

// The engine looks up only these two widths.
int widthOfTable(int bits, int64_t columns) { return bits <= 4 && columns % 2 == 0 ? 4 : 8; }

// 0 for whole rows.
int64_t blockWithin(int64_t columns, int64_t wanted) {
  constexpr int64_t kUnit = 16;
  for (int64_t block = std::min(wanted, columns) / kUnit * kUnit; block > 0; block -= kUnit) {
    if (columns % block == 0) return block;
  }
  return 0;
}

// Its operand is any rows of the right width.
Node& addTable(Model& model, Node& anyLayer) {
  Graph& graph = *model.imported.graph;
  Builder build(graph, Builder::Folding::None);
  build.origins = {static_cast<uint32_t>(graph.sources.size())};
  graph.sources.push_back({std::string(kTableName), "Embedding"});
  model.matrices.emplace(build.origins[0], model.table).first->second.name = kTableName;
  const Ints& dims = model.table.weights->dims();
  const Attributes attributes{{"common.kernelY", 1},
                              {"common.kernelX", 1},
                              {"common.inputCount", dims[1]},
                              {"common.outputCount", dims[0]},
                              {"bias", recipe::filled({dims[0]}, 0)}};
  const Type rows{Element::F32, Dims{anyLayer.operand(0)->type.dim(0), dims[0], 1, 1}};
  Node& table = build.createTyped(mnn_op::Convolution, {anyLayer.operand(0)}, attributes, {rows});
  table.result()->layout = Layout::NC4HW4;
  return table;
}

int requestedBits(const Options& options) { return options.fp16 ? 0 : options.weightQuantBits; }

}  // namespace

MatrixForm formOf(const Matrix& matrix, const Model& model, const Options& options) {
  const int64_t columns = matrix.weights->dims()[1];
  const bool isLookedUp = matrix.role == Matrix::Table || (matrix.role == Matrix::Head && model.tableIsHead);
  const bool needsFloats = matrix.role < Matrix::Head && leavesAThreadIdle(columns);
  int bits = matrix.role == Matrix::Gate || needsFloats ? 0 : requestedBits(options);
  if (matrix.role == Matrix::SharedValues && bits > 0 && bits <= 4 && matrix.type->bits == 0) bits = 8;
  // A table of its own stays on the disk, so fewer bits would save no memory and no time.
  if (isLookedUp && bits > 0) bits = model.tableIsHead ? widthOfTable(bits, columns) : 8;
  const int stored = matrix.type->bits;
  if (bits > 0 && (stored == 0 || bits < stored)) {
    const int64_t block = blockWithin(columns, options.weightQuantBlock);
    return {recipe::decoded(matrix.weights), safeWidthOfCodes(bits, block > 0 ? block : columns, 1), block};
  }
  const Encoding* codes = stored > 0 ? matrix.weights->encoding() : nullptr;
  if (codes != nullptr && isLookedUp)
    return {recipe::dequantized(codes->codes, codes->scales, codes->zeros, widthOfTable(stored, columns))};
  const bool staysFloat32 = matrix.type->name == "F32" && !options.fp16 && matrix.role != Matrix::Table;
  return {stored > 0 || staysFloat32 ? matrix.weights : asHalves(matrix)};
}

LayerSettings planWeights(Model& model, const Options& options, const Fitting& fitted) {
  std::vector<Node*> layers = allNodes(model.imported.graph->main());
  std::erase_if(layers, [&](const Node* node) { return model.matrixOf(*node) == nullptr; });
  layers.push_back(&addTable(model, *layers.at(0)));
  LayerSettings settings;
  for (Node* node : layers) {
    const Matrix& matrix = *model.matrixOf(*node);
    if (node->origins.size() != 1) fail(Code::Internal, cat("a pass merged another op into '", matrix.name, "'"));
    const MatrixForm form = formOf(matrix, model, options);
    const ConstantPtr codes = fitted && form.bits > 0 ? fitted(matrix, form) : nullptr;
    node->attributes.set({"weight", codes ? codes : form.weights});
    // The offsets of wider or centred codes are no halves any more.
    const bool keepsHalfScales =
        matrix.type->hasHalfScales() && !(matrix.type->hasOffsets && matrix.role >= Matrix::Head);
    const bool hasCodes = form.bits > 0 || matrix.type->bits > 0;
    if (matrix.role == Matrix::Table || (matrix.role == Matrix::Head && hasCodes))
      node->attributes.set({"holdsVocabulary", true});
    if (form.bits > 0 ? options.weightQuantScaleBit == 16 : keepsHalfScales)
      node->attributes.set({"hasHalfScales", true});
    node->result()->name = matrix.name;
    settings.push_back({.node = node, .choices = {.bits = form.bits, .block = form.block}});
  }
  return settings;
}

void remarkOnWeights(Model& model, const Options& options, uint64_t weightBytes) {
  const auto note = [&](std::string message, std::string hint = {}) {
    model.imported.graph->remark(
        {.code = Code::Compressed, .message = std::move(message), .hint = std::move(hint), .severity = Severity::Note});
  };
  constexpr double kScaleBits = 0.5;
  double bitsAtFour = 0;
  std::set<std::string> again;
  std::set<std::string> widened;
  for (const auto& [origin, matrix] : model.matrices) {
    if (matrix.role == Matrix::Table && model.tableIsHead) continue;
    bitsAtFour += static_cast<double>(matrix.weights->count()) *
                  ((matrix.role == Matrix::Table || matrix.role == Matrix::SharedValues ? 8 : 4) + kScaleBits);
    const bool isQuantized = formOf(matrix, model, options).bits > 0;
    if (isQuantized ? matrix.type->bits > 0 : matrix.type->hasCodebook())
      (isQuantized ? again : widened).emplace(matrix.type->name);
  }
  const uint64_t others = model.facts.folderBytes - weightBytes;
  model.facts.bytesAt4Bits =
      requestedBits(options) == 4 ? model.facts.folderBytes : others + static_cast<uint64_t>(bitsAtFour / 8);
  const auto listed = [](const std::set<std::string>& names) {
    return join(std::vector(names.begin(), names.end()), ", ");
  };
  if (requestedBits(options) > 0) {
    const int64_t block = blockWithin(model.table.weights->dims()[1], options.weightQuantBlock);
    const int bits = safeWidthOfCodes(options.weightQuantBits, block, 1);
    note(cat("Weights are quantised to ", bits,
             " bits, with more for a few small layers, so the results differ from the source model's."),
         options.samples.empty()
             ? "--samples with a few pages of text makes the loss several times smaller. --check measures it."
             : "");
  } else if (options.fp16) {
    note("Weights are rounded to fp16, so the results differ from the source model's.");
  } else if (model.table.type->name == "F32") {
    note("The embeddings are rounded to fp16, the widest form that the engine looks up.");
  }
  if (!again.empty())
    note(cat("The ", listed(again), " tensors are quantised again, which adds to their error."),
         "Converting the 16-bit model loses less.");
  if (!widened.empty())
    note(cat("The runtime lacks the levels of ", listed(widened), ", so those tensors are stored exactly, in 8 bits."),
         "--weightQuantBits 4 quantises them again.");
}

}  // namespace tomnn::llm
