#include <array>

#include "mnn/code/templates.hpp"

namespace tomnn::code {

const Phrase kGraph{
    R"text($helpers

class Model:
    def __init__(self):
$checks        # The backend ($backend), the precision ($precision) and the number of threads.
        F.set_global_executor_config($backendNumber, $precisionNumber, $threads)
        self.stored = {}
        for file in [$weightFiles]:
            self.stored.update(F.load_as_dict(str(HERE / file)))

    def forward($parameters):
        w, op = self.stored, self.op
$statements
    def run(self, arrays$flag):
        """Takes one array for each of INPUTS, and returns one for each of OUTPUTS."""
$prepare        return to_arrays(self.forward(*to_variables(arrays)))

    def ops(self, name, inputs, count):
        """Applies an op that Express has no builder for, and that is stored with the weights."""
        results = [self.stored[f"{name}:{index}" if index else name] for index in range(count)]
        return MNN.nn.load_module(results[0].inputs, results, False).forward(inputs)

    def op(self, name, inputs):
        return self.ops(name, inputs, 1)[0]
)text",
    R"text($helpers
class Model {
 public:
  Model() {
$checks    BackendConfig modes;
    modes.precision = BackendConfig::Precision_$precision;
    modes.power = BackendConfig::Power_$power;
    modes.memory = BackendConfig::Memory_$memory;
    executor = Executor::newExecutor(MNN_FORWARD_$backend, modes, $threads);
    if (!executor) fail("this build of MNN lacks the backend");
    executor->lazyEval = false;  // Each op runs at once, so that loops and branches can read its result.
    ExecutorScope scope(executor);
    for (const char* file : std::initializer_list<const char*>{$weightFiles}) {
      const std::map<std::string, VARP> stored = Variable::loadMap(file);
      if (stored.empty()) fail(std::string("cannot load ") + file);
      w.insert(stored.begin(), stored.end());
    }
  }

  VARPS forward($parameters) {
    ExecutorScope scope(executor);
$statements  }

  // Takes one array for each of kInputs, and returns one for each of kOutputs.
  std::vector<Array> run(const std::vector<Array>& inputs$flag) {
$prepare    ExecutorScope scope(executor);
    const VARPS variables = toVariables(inputs);
    return toArrays(forward($arguments));
  }

 private:
  // Applies an op that Express has no builder for, and that is stored with the weights.
  VARPS ops(const char* name, VARPS inputs, int count) {
    const EXPRP applied = Expr::create(w.at(name)->expr().first->extra(), std::move(inputs), count);
    VARPS results;
    for (int index = 0; index < count; ++index) results.push_back(Variable::create(applied, index));
    return results;
  }
  VARP op(const char* name, VARPS inputs) { return ops(name, std::move(inputs), 1)[0]; }

  std::shared_ptr<Executor> executor;
  std::map<std::string, VARP> w;
};
)text"};

const Phrase kStub{
    R"text(

def $0(inputs, attributes):
    # TODO: compute this custom op, and return the list of its results.
    raise NotImplementedError($1)
)text",
    R"text(
inline VARPS $0(const VARPS& inputs, const Attributes& attributes) {
  // TODO: compute this custom op, and return the list of its results.
  fail($1);
}
)text"};

std::span<const Helper> helpersOfGraphs() {
  static constexpr auto kHelpers = std::to_array<Helper>({
      {"scalar<", {"", R"text(
template <class T>
VARP scalar(T value) {
  return _Const(&value, {}, NCHW, halide_type_of<T>());
}
)text"}},
      {"list<", {"", R"text(
template <class T>
VARP list(std::initializer_list<T> values) {
  return _Const(values.begin(), {int(values.size())}, NCHW, halide_type_of<T>());
}
)text"}},
      {"integer(",
       {R"text(

def integer(variable):
    return variable.read_as_tuple()[0]
)text",
        R"text(
inline int integer(VARP variable) {
  const int* value = variable->readMap<int>();
  if (!value) fail("MNN could not run the model on these inputs");
  return *value;
}
)text"}},
      {"quantize(",
       {R"text(

def quantize(x, scale, zero, lowest, highest):
    """Rounds to the nearest value that an 8-bit code stands for."""
    return F.relu6(F.round(x / scale), lowest - zero, highest - zero) * scale
)text",
        R"text(
// Rounds to the nearest value that an 8-bit code stands for.
inline VARP quantize(VARP x, float scale, float zero, float lowest, float highest) {
  return _Relu6(_Round(x / _Scalar(scale)), lowest - zero, highest - zero) * _Scalar(scale);
}
)text"}},
      {"file_op(",
       {R"text(

def file_op(file, inputs):
    """Applies an op that runs only in a Module of its own."""
    return MNN.nn.load_module_from_file(str(HERE / file), [], []).forward(inputs)[0]
)text",
        R"text(
// Applies an op that runs only in a Module of its own.
inline VARP file_op(const char* file, const VARPS& inputs) {
  const std::shared_ptr<Module> net(Module::load({}, {}, file), Module::destroy);
  if (!net) fail(std::string("cannot load ") + file);
  return net->onForward(inputs).at(0);
}
)text"}},
      {"Attributes&", {"", R"text(
// One attribute of a custom op.
struct Setting {
  std::vector<double> numbers;
  std::vector<std::string> texts;
  VARP tensor;
};
using Attributes = std::map<std::string, Setting>;
inline Setting numbers(std::initializer_list<double> values) { return {values, {}, {}}; }
inline Setting texts(std::initializer_list<std::string> values) { return {{}, values, {}}; }
inline Setting tensor(VARP value) { return {{}, {}, value}; }
)text"}},
  });
  return kHelpers;
}

}  // namespace tomnn::code
