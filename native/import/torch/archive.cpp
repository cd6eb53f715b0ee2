#include "import/torch/archive.hpp"

#include <algorithm>
#include <charconv>

#include "import/torch/pickle.hpp"
#include "support/text.hpp"

namespace tomnn::torch {
namespace {

constexpr std::string_view kTrace = "torch.jit.trace(model.eval(), example).save(\"model.pt\")";

std::string_view lastPart(std::string_view name) { return name.substr(name.rfind('.') + 1); }

}  // namespace

Archive::Archive(ZipArchive zip, const std::string& path) : zip_(std::move(zip)) {
  const std::vector<std::string> names = zip_.names();
  if (!names.empty()) root_ = names.back().substr(0, names.back().find('/') + 1);
  checkKind(path);
  const std::string version = read(zip_.contains(root_ + "version") ? "version" : ".data/version");
  std::from_chars(version.data(), version.data() + version.size(), version_);
  if (read("byteorder") == "big") fail(Code::UnknownFormat, "the archive was written on a big-endian machine");
}

void Archive::checkKind(const std::string& path) {
  const auto holds = [&](std::string_view name) { return zip_.contains(cat(root_, name)); };
  const auto refuse = [&](std::string_view what, std::string hint) {
    fail(Code::UnknownFormat, cat("'", path, "' is ", what), std::move(hint));
  };
  if (holds("data.pkl") && holds("constants.pkl")) return;
  if (holds("model.json")) {
    refuse("TorchScript in the layout of PyTorch 1.2 and earlier, which is not supported",
           "With PyTorch 1.3 to 1.13, run torch.jit.load(path).save(\"model.pt\").");
  }
  if (holds("serialized_exported_program.json") || zip_.contains("serialized_exported_program.json")) {
    refuse("a torch.export program in the layout of PyTorch 2.7 and earlier, which is not supported",
           "Export the model again with PyTorch 2.8 or later.");
  }
  if (!holds("data.pkl")) refuse("a zip archive without a TorchScript model", "Unpack it first.");
  // Every pickled nn.Module has this attribute.
  if (read("data.pkl").find("_forward_hooks") != std::string::npos) {
    refuse("a pickled nn.Module, which holds no code",
           cat("Where its classes are defined, run: model = torch.load(path, weights_only=False); ", kTrace));
  }
  refuse("a state_dict or a checkpoint, which holds weights and no code",
         cat("Build the model, and run: model.load_state_dict(torch.load(path)); ", kTrace));
}

std::string Archive::read(const std::string& name) {
  constexpr uint64_t kLargest = uint64_t{64} << 20;
  const FileRange range = zip_.range(root_ + name);
  if (range.size > kLargest) fail(Code::LimitExceeded, cat("the archive's ", name, " is larger than 64 MiB"));
  return range.file != nullptr ? range.file->text(range.offset, range.size) : "";
}

Object Archive::load(std::string_view part, Heap& heap) {
  const std::string name = cat(part, ".pkl");
  if (!zip_.contains(root_ + name)) return Object::none();
  if (!pickles_.contains(name)) pickles_.emplace(name, read(name));
  if (part == "traced_inputs") return unpickle(pickles_[name], {}, heap);
  return unpickle(pickles_[name], [&](std::string_view key) { return zip_.range(cat(root_, part, "/", key)); }, heap);
}

const SourceFile& Archive::sourceOf(std::string_view name) {
  const std::string_view module = name.substr(0, name.rfind('.'));
  if (const auto found = sources_.find(module); found != sources_.end()) return found->second;
  std::string path(module);
  std::ranges::replace(path, '.', '/');
  path = cat("code/", path, ".py");
  SourceFile file;
  parseSource(read(path), path, file);
  return sources_.emplace(module, std::move(file)).first->second;
}

const Class* Archive::findClass(std::string_view name) {
  const auto& classes = sourceOf(name).classes;
  const auto found = classes.find(lastPart(name));
  return found == classes.end() ? nullptr : &found->second;
}

const Function* Archive::findFunction(std::string_view name) {
  const auto& functions = sourceOf(name).functions;
  const auto found = functions.find(lastPart(name));
  return found == functions.end() ? nullptr : &found->second;
}

}  // namespace tomnn::torch
