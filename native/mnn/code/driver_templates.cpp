#include "mnn/code/templates.hpp"

namespace tomnn::code {

const Phrase kRuntime{
    R"text(        config = {
            "backend": "$backend",
            "numThread": $threads,
            "precision": $precisionNumber,  # $precision
            "power": $powerNumber,  # $power
            "memory": $memoryNumber,  # $memory
        })text",
    R"text(    BackendConfig modes;
    modes.precision = BackendConfig::Precision_$precision;
    modes.power = BackendConfig::Power_$power;
    modes.memory = BackendConfig::Memory_$memory;
    ScheduleConfig config;
    config.type = MNN_FORWARD_$backend;
    config.numThread = $threads;
    config.backendConfig = &modes;)text"};

const Phrase kSessionDriver{
    R"text(

class Model:
    def __init__(self, path=HERE / $modelFile):
$checks$runtime
        self.interpreter = MNN.Interpreter(str(path))
        self.session = self.interpreter.createSession(config)

    def run(self, arrays$flag):
        """Takes one array for each of INPUTS, and returns one for each of OUTPUTS."""
$prepare        interpreter, session = self.interpreter, self.session
        tensors = [interpreter.getSessionInput(session, name) for name, *_ in INPUTS]
        variables = to_variables(arrays)
        for tensor, variable in zip(tensors, variables):
            interpreter.resizeTensor(tensor, tuple(variable.shape))
        interpreter.resizeSession(session)
        for tensor, variable in zip(tensors, variables):
            if variable.size:
                tensor.copyFrom(MNN.Tensor(variable))
        if interpreter.runSession(session) != 0:
            raise RuntimeError("MNN could not run the model on these inputs")
        return to_arrays([self.output(name) for name in OUTPUTS])

    def output(self, name):
        tensor = self.interpreter.getSessionOutput(self.session, name)
        is_channels_last = tensor.getDimensionType() == MNN.Tensor_DimensionType_Tensorflow
        host = MNN.Tensor(tensor, tensor.getDimensionType() if is_channels_last else MNN.Tensor_DimensionType_Caffe)
        tensor.copyToHostTensor(host)
        shape = list(tensor.getShape())
        dtype = F.float if tensor.getDataType() is MNN.Halide_Type_Float else F.int
        return F.const([] if 0 in shape else host.getHost(), shape, F.NCHW, dtype)
)text",
    R"text(
class Model {
 public:
  explicit Model(const std::string& path = $modelFile)
      : interpreter(Interpreter::createFromFile(path.c_str()), Interpreter::destroy) {
$checks$runtime
    session = interpreter ? interpreter->createSession(config) : nullptr;
    if (!session) fail("cannot load " + path);
  }

  // Takes one array for each of kInputs, and returns one for each of kOutputs.
  std::vector<Array> run(const std::vector<Array>& inputs$flag) {
$prepare    for (size_t i = 0; i < kInputs.size(); ++i) interpreter->resizeTensor(input(i), inputs.at(i).shape);
    interpreter->resizeSession(session);
    int status = 0;
    interpreter->getSessionInfo(session, Interpreter::RESIZE_STATUS, &status);
    if (status != 0) fail("the model does not take inputs of these shapes");
    for (size_t i = 0; i < kInputs.size(); ++i) {
      Tensor host(input(i), kInputs[i].layout == NHWC ? Tensor::TENSORFLOW : Tensor::CAFFE);
      if (inputs[i].bytes.copy(host.host<char>(), host.size()) > 0) input(i)->copyFromHostTensor(&host);
    }
    if (interpreter->runSession(session) != NO_ERROR) fail("MNN could not run the model on these inputs");

    std::vector<Array> outputs;
    for (const std::string& name : kOutputs) {
      const Tensor* output = interpreter->getSessionOutput(session, name.c_str());
      Tensor host(output, output->getDimensionType() == Tensor::TENSORFLOW ? Tensor::TENSORFLOW : Tensor::CAFFE);
      if (host.size() > 0) output->copyToHostTensor(&host);
      outputs.push_back({host.getType(), host.shape(), std::string(host.host<char>(), host.host<char>() + host.size())});
    }
    return outputs;
  }

 private:
  Tensor* input(size_t index) { return interpreter->getSessionInput(session, kInputs[index].name.c_str()); }

  std::shared_ptr<Interpreter> interpreter;
  Session* session;
};
)text"};

const Phrase kModuleDriver{
    R"text(

class Model:
    def __init__(self, path=HERE / $modelFile):
$checks$runtime
        runtime = MNN.nn.create_runtime_manager([config])
        self.module = MNN.nn.load_module_from_file(str(path), $names, runtime_manager=runtime)

    def run(self, arrays$flag):
        """Takes one array for each of INPUTS, and returns one for each of OUTPUTS."""
$prepare        return to_arrays(self.module.forward(to_variables(arrays)))
)text",
    R"text(
class Model {
 public:
  explicit Model(const std::string& path = $modelFile) {
$checks$runtime
    std::shared_ptr<Executor::RuntimeManager> runtime(Executor::RuntimeManager::createRuntimeManager(config));
    std::vector<std::string> inputNames;
    for (const Port& port : kInputs) inputNames.push_back(port.name);
    net.reset(Module::load(inputNames, kOutputs, path.c_str(), runtime), Module::destroy);
    if (!net) fail("cannot load " + path);
  }

  // Takes one array for each of kInputs, and returns one for each of kOutputs.
  std::vector<Array> run(const std::vector<Array>& inputs$flag) {
$prepare    return toArrays(net->onForward(toVariables(inputs)));
  }

 private:
  std::shared_ptr<Module> net;
};
)text"};

}  // namespace tomnn::code
