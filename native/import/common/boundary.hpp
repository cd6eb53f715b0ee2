// What the options `inputShape`, `inputs` and `outputs` ask of a model's edges, whatever its format.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/types.hpp"
#include "options.generated.hpp"
#include "support/diagnostic.hpp"

namespace tomnn {

// All that is wrong with the options fails with Code::InvalidOption.
class Boundary {
 public:
  // The options must outlive it.
  explicit Boundary(const Options& options);

  const Options& options() const { return options_; }

  // Without repeats; empty when the option is not given.
  const std::vector<std::string_view>& cutInputs() const { return inputs_; }
  const std::vector<std::string_view>& cutOutputs() const { return outputs_; }
  bool cuts() const { return !inputs_.empty() || !outputs_.empty(); }

  // `tensors` lists all the model's tensors, and is called only when there is a cut.
  void checkNames(std::vector<std::string> inputs, const std::function<std::vector<std::string>()>& tensors) const;

  // Whether a shape names this tensor, which makes an optional input a real one.
  bool setsShapeOf(std::string_view input) const { return shapes_.contains(input); }
  // For what is an input anyway: the shape that names it, else the one without a name, else null.
  const Ints* shapeFor(std::string_view input) const;
  // The declared type with the shape that the user gave, if any. Every open dimension is a new unknown. A shape without
  // a name is for a lone input, so it fails for a second one.
  Type inputType(std::string_view input, const Type& declared) const;

 private:
  const Options& options_;
  std::vector<std::string_view> inputs_;
  std::vector<std::string_view> outputs_;
  std::map<std::string_view, Ints> shapes_;  // -1 is open.
  std::optional<Ints> loneShape_;
  // Which inputs a model needs shows only as it is imported.
  mutable std::optional<std::string> loneInput_;
};

// For a cut whose type is neither declared nor inferred.
[[noreturn]] void failUntypedInput(std::string_view name, std::string_view exampleShape = "1x3x?x224");

}  // namespace tomnn
