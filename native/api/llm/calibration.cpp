#include "api/llm/calibration.hpp"

#include <deque>

#include "api/llm/layer_run.hpp"
#include "api/llm/sample_texts.hpp"
#include "compress/compensation.hpp"
#include "eval/tensors.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

Quantization quantizationFor(const MatrixForm& form, const Options& options) {
  return {.bits = form.bits,
          .groupLength = form.block > 0 ? form.block : form.weights->dims()[1],
          .asymmetric = options.weightQuantAsymmetric,
          .halfScales = options.weightQuantScaleBit == 16};
}

// Runs the model as far as the layer that is asked for. Each layer learns from what the quantised ones before it gave.
class Calibrator {
 public:
  Calibrator(Model model, std::vector<Ints> texts, Options options)
      : model_(std::move(model)), texts_(std::move(texts)), options_(std::move(options)) {
    for (const auto& [origin, matrix] : model_.matrices) byName_[matrix.name] = &matrix;
  }

  const CodedWeights& codesOf(const std::string& name) {
    const Matrix* wanted = byName_.at(name);
    const auto isWanted = [&](const Fitted& layer) { return layer.matrix == wanted; };
    if (!run_) run_.emplace(model_, texts_, *model_.table.weights, std::bind_front(&Calibrator::fit, this));
    while (std::ranges::none_of(fitted_, isWanted)) {
      if (run_->stepsDone() == run_->steps())
        fail(Code::Internal, cat("the codes of '", name, "' were read out of order"));
      fitted_.clear();
      run_->step();
    }
    while (!isWanted(fitted_.front())) fitted_.pop_front();
    return *fitted_.front().codes;
  }

 private:
  struct Fitted {
    const Matrix* matrix;
    CodedPtr codes;
  };

  ConstantPtr fit(const Matrix& matrix, const Constants& inputs) {
    const MatrixForm form = formOf(matrix, model_, options_);
    if (form.bits > 0) {
      // Queries, keys and values have one input, and so have a gate and its layer.
      if (inputs != inputs_ || inputs.empty()) {
        compensation_.clear();
        InputMoments moments(form.weights->dims()[1]);
        for (const ConstantPtr& rows : inputs) moments.add(check::floatsOf(*rows));
        compensation_.emplace_back(std::move(moments));
        inputs_ = inputs;
      }
      fitted_.push_back(
          {&matrix, compensated(form.weights, quantizationFor(form, options_), compensation_, matrix.name)});
    }
    if (matrix.role == Matrix::Head) return nullptr;
    return form.bits > 0 ? fitted_.back().codes : matrix.weights;
  }

  Model model_;
  std::vector<Ints> texts_;
  Options options_;
  std::map<std::string, const Matrix*> byName_;
  std::optional<LayerRun> run_;
  // Of the last step, which for experts has many.
  std::deque<Fitted> fitted_;
  Constants inputs_;
  std::vector<Compensation> compensation_;
};

// The floats of a fitted matrix, or one part of its encoding.
class FittedPart final : public Constant {
 public:
  enum Part : uint8_t { Weights, Codes, Scales, Zeros };

  FittedPart(Part part, const Ints& dims, const std::shared_ptr<Calibrator>& calibrator, const std::string& name,
             const Quantization& how)
      : Constant(part == Codes ? Element::I8 : Element::F32,
                 part < Scales ? dims : Ints{dims[0], dims[1] / how.groupLength, 1, 1}),
        part_(part),
        calibrator_(calibrator),
        name_(name),
        middle_(how.levels() / 2) {
    if (part != Weights) return;
    const auto other = [&](Part which) { return std::make_shared<FittedPart>(which, dims, calibrator, name, how); };
    encoding_ = {Encoding::Kind::Quantized, other(Codes), how.bits, other(Scales),
                 how.asymmetric ? other(Zeros) : nullptr};
  }

  void read(int64_t first, int64_t count, void* out) const override {
    const CodedWeights& coded = calibrator_->codesOf(name_);
    if (part_ == Weights) return coded.read(first, count, out);
    if (part_ == Codes) {
      const std::span codes(static_cast<uint8_t*>(out), static_cast<size_t>(count));
      coded.readCodes(first, count, codes.data());
      for (uint8_t& code : codes) code = static_cast<uint8_t>(code - middle_);
      return;
    }
    Floats grids(static_cast<size_t>(2 * count));
    coded.readGrids(first, count, grids.data());
    for (int64_t i = 0; i < count; ++i) {
      // A zero point can express an origin only through a step. A group without one has only its first code.
      const bool isFlat = coded.how.asymmetric && !(grids[2 * i + 1] > 0);
      const float step = isFlat ? 0x1p-14F : grids[2 * i + 1];
      const auto codeOfOrigin = static_cast<float>((isFlat ? coded.how.firstCode() : 0) - middle_);
      static_cast<float*>(out)[i] = part_ == Scales ? step : codeOfOrigin - grids[2 * i] / step;
    }
  }
  uint64_t identity() const override { return Hash("fitted").add(name_).add(part_).value(); }
  const Encoding* encoding() const override { return part_ == Weights ? &encoding_ : nullptr; }

 private:
  Part part_;
  std::shared_ptr<Calibrator> calibrator_;
  std::string name_;
  int middle_;
  Encoding encoding_;
};

}  // namespace

Fitting calibrationFor(Source& source, Model& model, FileSystem& files, const Options& options) {
  // The activations of all are held, and more would gain little.
  constexpr int64_t kMostSampleTokens = 8192;
  if (options.samples.empty()) return {};
  if (options.weightQuantBits == 0 || options.fp16) {
    model.imported.graph->remark({.code = Code::UnusedSamples,
                                  .message = "The samples were not used: only quantised weights are fitted to them.",
                                  .severity = Severity::Warning});
    return {};
  }
  std::vector<Ints> texts = piecesOf(readTexts(files, options.samples), source.tokenizer, model, kMostSampleTokens);
  for (const Ints& text : texts) model.facts.sampleTokens += std::ssize(text);
  // Lowering changes the first graph.
  const auto calibrator = std::make_shared<Calibrator>(buildModel(source), std::move(texts), options);
  return
      [calibrator, options, isTied = model.tableIsHead](const Matrix& matrix, const MatrixForm& form) -> ConstantPtr {
        if (matrix.role == Matrix::Table && !isTied) return nullptr;
        return std::make_shared<FittedPart>(FittedPart::Weights, form.weights->dims(), calibrator,
                                            matrix.role == Matrix::Table ? "lm_head" : matrix.name,
                                            quantizationFor(form, options));
      };
}

}  // namespace tomnn::llm
