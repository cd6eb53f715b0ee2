// A loaded Module on a GPU backend, behind a C interface for ctypes. gpu_process.py is its caller.
#include <MNN/Interpreter.hpp>
#include <MNN/expr/ExecutorScope.hpp>
#include <MNN/expr/ExprCreator.hpp>
#include <MNN/expr/Module.hpp>
#include <string>
#include <vector>

namespace {

namespace express = MNN::Express;
using Tensors = std::vector<MNN::Tensor*>;

// A process makes one and never frees it.
struct Loaded {
  std::shared_ptr<express::Executor::RuntimeManager> runtime;
  express::Module* module = nullptr;
  express::VARPS operands, results;
  std::string cpuOps;
};

halide_type_t typeOf(char kind, int bytes) {
  return {kind == 'f' ? halide_type_float : kind == 'i' ? halide_type_int : halide_type_uint, static_cast<uint8_t>(8 * bytes)};
}

void watchPlacement(Loaded& loaded) {
  loaded.runtime->setMode(MNN::Interpreter::Session_Debug);
  const auto afterOp = [&loaded](const Tensors& results, const MNN::OperatorInfo* op) {
    if (results[0]->host<void>() != nullptr) loaded.cpuOps += op->name() + '\n';
    return true;
  };
  express::ExecutorScope::Current()->setCallBack([](const Tensors&, const MNN::OperatorInfo*) { return true; }, afterOp);
}

}  // namespace

extern "C" {

// Null when MNN would put another backend in its place.
Loaded* openBackend(int type, int mode, bool inHalves) {
  MNN::BackendConfig settings;
  settings.precision = inHalves ? MNN::BackendConfig::Precision_Normal : MNN::BackendConfig::Precision_High;
  MNN::ScheduleConfig request;
  request.type = static_cast<MNNForwardType>(type);
  request.mode = mode;
  request.backendConfig = &settings;
  auto* loaded = new Loaded;
  loaded->runtime.reset(express::Executor::RuntimeManager::createRuntimeManager(request));
  int types[2] = {};
  if (loaded->runtime) loaded->runtime->getInfo(MNN::Interpreter::BACKENDS, types);
  return *types == type ? loaded : nullptr;
}

bool load(Loaded* loaded, const char* path, bool watches) {
  if (watches) watchPlacement(*loaded);
  loaded->module = express::Module::load({}, {}, path, loaded->runtime);
  return loaded->module != nullptr;
}

void addOperand(Loaded* loaded, const void* data, char kind, int bytes, const int* dims, int rank) {
  const bool isChannelsLast = loaded->module->getInfo()->inputs.at(loaded->operands.size()).order == express::NHWC;
  const auto order = isChannelsLast ? express::NHWC : express::NCHW;
  loaded->operands.push_back(express::_Const(data, {dims, dims + rank}, order, typeOf(kind, bytes)));
}

// Uses the operands up, and gives the number of results.
int forward(Loaded* loaded) {
  loaded->results = loaded->module->onForward(loaded->operands);
  loaded->operands.clear();
  return static_cast<int>(loaded->results.size());
}

// Gives the rank.
int describeResult(Loaded* loaded, int index, int* dims, bool* isFloat) {
  const express::Variable::Info& info = *loaded->results[index]->getInfo();
  std::copy(info.dim.begin(), info.dim.end(), dims);
  *isFloat = info.type.code == halide_type_float;
  return static_cast<int>(info.dim.size());
}

const void* readResult(Loaded* loaded, int index) { return loaded->results[index]->readMap<void>(); }

const char* opsOnCpu(Loaded* loaded) { return loaded->cpuOps.c_str(); }
}
