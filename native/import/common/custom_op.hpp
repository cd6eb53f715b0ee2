// What the option `allowCustomOp` makes of an op that an importer does not know, whatever its format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ops/builder.hpp"
#include "options.generated.hpp"

namespace tomnn {

inline constexpr const char* kCustomOpHint = "To keep it for code of your own to run, pass --allowCustomOp.";

class CustomOp {
 public:
  // `engine` names the source framework, as MNNConvert spells it.
  CustomOp(std::string_view engine, std::string_view type);

  // Starts an attribute. The calls after it give its value, and may set several of its fields.
  CustomOp& attribute(std::string_view key);
  // Integers saturate to 32 bits.
  CustomOp& integer(int64_t value);
  CustomOp& real(float value);
  CustomOp& flag(bool value);
  CustomOp& text(std::string_view value);
  // For a source that does not tell 2 from 2.0.
  CustomOp& number(double value);
  // As TensorFlow and MNN both number them.
  CustomOp& dataTypes(const Ints& values);
  CustomOp& integers(Ints values);
  CustomOp& reals(Floats values);
  CustomOp& appendText(std::string_view value);
  CustomOp& tensor(const ConstantPtr& value);

  // Options that only the op's own code can read.
  void setInfo(std::string_view bytes);

  // A null operand is one that is left out. `results` has what is known of each result, and an empty entry is guessed.
  Values build(Builder& build, Values operands, const std::vector<std::optional<Type>>& results);

 private:
  CustomOp& set(std::string_view field, AttributeValue value);

  Attributes fields_;
  int64_t fieldCount_ = 0;
  int64_t attributeCount_ = 0;
  int64_t textCount_ = 0;
};

// What to believe of the type that a model declares for such an op's result. Its sizes are those of the example that
// was exported, so they hold only while the inputs have fixed sizes of the model's own.
Type believedType(Type declared, const Graph& graph, const Options& options);

}  // namespace tomnn
