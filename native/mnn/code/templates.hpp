// The fixed text of the programs.
#pragma once

#include <span>

#include "mnn/code/syntax.hpp"

namespace tomnn::code {

// The whole file, around $conversions, $preprocessing, $model and $main.
extern const Phrase kProgram;
// The command line.
extern const Phrase kMain;
// Between arrays and Express's variables.
extern const Phrase kConversions;

// For a model with preprocessing: the function with its table of $steps, and the lines that call it.
extern const Phrase kPreprocessing;
struct Insertion {
  const char* blank;
  Phrase code;
};
std::span<const Insertion> usesOfPreprocessing();

// The class Model of a driver, and the $runtime settings in it.
extern const Phrase kSessionDriver;
extern const Phrase kModuleDriver;
extern const Phrase kRuntime;

// The class Model of an emitted graph.
extern const Phrase kGraph;
// The function $0 for a custom op, which fails with the message $1.
extern const Phrase kStub;

struct Helper {
  const char* use;  // It is left out unless the statements have this text.
  Phrase code;
};
std::span<const Helper> helpersOfGraphs();

}  // namespace tomnn::code
