// The form in which each matrix of a language model is stored.
#pragma once

#include "compress/layer_settings.hpp"
#include "import/llm/model.hpp"

namespace tomnn::llm {

// The convolution that holds the embeddings. Nothing runs it: the engine reads its rows from the .weight file.
inline constexpr std::string_view kTableName = "token_embeddings";

struct MatrixForm {
  ConstantPtr weights;
  // To be quantised to; 0 when they are written as they are.
  int bits = 0;
  int64_t block = 0;
};

MatrixForm formOf(const Matrix& matrix, const Model& model, const Options& options);

// Gives a matrix that is to be quantised its codes, or null to leave that to the writer.
using Fitting = std::function<ConstantPtr(const Matrix&, const MatrixForm&)>;

// Gives each convolution of the lowered graph its form, and adds the table. `fitted` may be empty. The settings are for
// the writer.
LayerSettings planWeights(Model& model, const Options& options, const Fitting& fitted);

// What happens to the weights, for the report.
void remarkOnWeights(Model& model, const Options& options, uint64_t weightBytes);

}  // namespace tomnn::llm
