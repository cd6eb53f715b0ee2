// What a model keeps between calls. The runtime keeps nothing, so each such tensor becomes an input, and an output of
// the same name with "_next" that the caller feeds back. The first call takes zeros.
#pragma once

#include <map>
#include <set>

#include "ops/builder.hpp"

namespace tomnn::tflite {

struct Variable {
  std::string name;
  Value* initial = nullptr;  // What the model sets it to before the first call; null for zeros.
  Value* input = nullptr;    // Null until it is read before it is written.
  Value* current = nullptr;  // Null until it is used.
};

class State {
 public:
  explicit State(Builder& build) : build_(build) {}

  Variable& named(const std::string& name);
  // `type` is for a variable that has no initial value.
  Value* read(Variable& variable, const Type& type);
  void write(Variable& variable, Value* value);
  // Adds the outputs. A variable that is never written becomes its initial value again.
  void finish();

  // Writes set initial values.
  bool isInitializing = false;
  // The states of sequence layers that the user asked to have as inputs.
  std::set<std::string, std::less<>> requested;

 private:
  bool isInBody() const { return build_.anchor().parent() != &build_.graph().main(); }

  Builder& build_;
  std::map<std::string, Variable> variables_;
  std::vector<Variable*> inputs_;
  std::set<const Variable*> written_;
};

}  // namespace tomnn::tflite
