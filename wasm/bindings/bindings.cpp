// The core's entry points for JavaScript. Whatever can fail returns JSON: {"value": ...} or {"diagnostics": [...]}.
#include <emscripten/bind.h>

#include <new>

#include "api/check/check.hpp"
#include "api/code.hpp"
#include "api/convert.hpp"
#include "api/import_model.hpp"
#include "api/llm/check.hpp"
#include "api/llm/conversion.hpp"
#include "api/view/view.hpp"
#include "heap_limit.hpp"
#include "host_files.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

using emscripten::val;

std::string refusal(const std::vector<Diagnostic>& diagnostics) {
  return "{\"diagnostics\":" + toJson(diagnostics) + "}";
}

template <class MakeJson>
std::string outcomeOf(const MakeJson& makeJson) {
  try {
    return "{\"value\":" + makeJson() + "}";
  } catch (const Failure& failure) {
    return refusal(failure.diagnostics);
  } catch (const std::bad_alloc&) {
    if (const std::optional<uint64_t> limit = heap_limit::reached()) {
      return refusal({{.code = Code::LimitExceeded,
                       .message = cat("the model needs more than ", *limit >> 20,
                                      " MiB of memory, which is out of proportion to its size")}});
    }
    return refusal({{.code = Code::OutOfMemory,
                     .message = "The converter ran out of memory",
                     .hint = "WebAssembly gives it at most 4 GiB."}});
  } catch (const std::exception& error) {
    return refusal({{.code = Code::Internal, .message = std::string("The converter failed: ") + error.what()}});
  }
}

Options optionsFrom(const val& given, Options options = {}) {
  visitOptions(options, [&]<class Member>(const char* name, Member& member) {
    const val value = given[name];
    if (value.isUndefined()) return;
    if constexpr (std::is_same_v<Member, std::vector<std::string>>) {
      member = emscripten::vecFromJSArray<std::string>(value);
    } else {
      member = value.as<Member>();
    }
  });
  return options;
}

Observer observerFrom(const val& observer) {
  return {
      .progress =
          [observer](std::string_view stage, int64_t done, int64_t total) {
            observer.call<void>("progress", std::string(stage), static_cast<double>(done), static_cast<double>(total));
          },
      .dump = [observer](
                  std::string_view pass,
                  std::string_view graph) { observer.call<void>("dump", std::string(pass), std::string(graph)); },
  };
}

std::string inspectModel(const val& files, const std::string& modelPath, const val& options) {
  return outcomeOf([&] {
    HostFileSystem fileSystem(files);
    if (llm::isLanguageModel(fileSystem, modelPath))
      return toJson(llm::inspect(fileSystem, modelPath, optionsFrom(options, llm::defaultOptions())));
    return toJson(inspect(fileSystem, modelPath, optionsFrom(options)));
  });
}

std::string passesAsJson() { return toJson(listPasses()); }

std::string listOps(const std::string& format) {
  return outcomeOf([&] { return toJson(listImportedOps(format)); });
}

std::string checkFiles(const val& files, const std::string& sourcePath, const val& resultFiles,
                       const std::string& resultPath, const val& options, const val& observer) {
  return outcomeOf([&] {
    HostFileSystem sources(files);
    HostFileSystem results(resultFiles);
    const auto progress = [told = observerFrom(observer)](int64_t done, int64_t total) {
      told.progress("check", done, total);
    };
    if (llm::isLanguageModel(sources, sourcePath)) {
      const Options own = optionsFrom(options, llm::defaultOptions());
      return toJson(llm::checkModel(sources, sourcePath, results, resultPath, own, progress));
    }
    return toJson(checkModel(sources, sourcePath, results, resultPath, optionsFrom(options), progress));
  });
}

std::string graphsOf(const val& files, const std::string& modelPath, const val& options) {
  return outcomeOf([&] {
    HostFileSystem fileSystem(files);
    return describeGraphs(fileSystem, modelPath, optionsFrom(options));
  });
}

std::string rewriteText(const std::string& text, const val& options) {
  return outcomeOf([&] { return rewriteGraphText(text, optionsFrom(options)); });
}

class HostCode {
 public:
  explicit HostCode(const val& files) : files_(files) {}

  // Before `plan`, if the model that the file was converted from is at hand.
  void setSource(const val& files, const std::string& path) {
    sourceFiles_ = std::make_unique<HostFileSystem>(files);
    source_.emplace(CodeSource{*sourceFiles_, path});
  }

  // Its value lists the files, which `write` then takes by index.
  std::string plan(const std::string& mnnPath, const std::string& fileName, const val& options) {
    return outcomeOf([&] {
      options_ = optionsFrom(options);
      generated_ = generateCode(files_, mnnPath, fileName, options_, source_);
      return json::array(generated_, [](const GeneratedFile& file) {
        return json::Object()
            .addText("name", file.name)
            .addFlag("isText", file.isText)
            .add("size", cat(file.size))
            .text();
      });
    });
  }

  std::string write(unsigned index, const val& sink) {
    return outcomeOf([&] {
      HostSink hostSink(sink);
      generated_.at(index).write(hostSink);
      return std::string("null");
    });
  }

 private:
  HostFileSystem files_;
  std::unique_ptr<HostFileSystem> sourceFiles_;
  std::optional<CodeSource> source_;
  Options options_;
  std::vector<GeneratedFile> generated_;
};

class HostConversion {
 public:
  HostConversion(const val& files, const val& observer) : files_(files), observer_(observerFrom(observer)) {}

  // Its value is the report, which the other members need.
  std::string plan(const std::string& modelPath, const val& options) {
    return outcomeOf([&] {
      const OutputForm form = options["writesJson"].isTrue() ? OutputForm::Json : OutputForm::Mnn;
      if (form == OutputForm::Mnn && llm::isLanguageModel(files_, modelPath)) {
        language_ = std::make_unique<llm::Conversion>(files_, modelPath, optionsFrom(options, llm::defaultOptions()),
                                                      observer_);
      } else {
        conversion_ = std::make_unique<Conversion>(files_, modelPath, optionsFrom(options), observer_, form);
      }
      return report();
    });
  }

  std::string report() const { return toJson(language_ ? language_->report() : conversion_->report()); }

  double bytesWritten() const {
    return static_cast<double>(language_ ? language_->bytesWritten() : conversion_->bytesWritten());
  }

  val upcomingReads() const {
    val ranges = val::array();
    for (const FileRange& range : language_ ? language_->upcomingReads() : conversion_->upcomingReads()) {
      val entry = val::object();
      entry.set("path", range.file->path());
      entry.set("offset", static_cast<double>(range.offset));
      entry.set("size", static_cast<double>(range.size));
      ranges.call<void>("push", entry);
    }
    return ranges;
  }

  // Its value is whether more is left.
  std::string writeStep(const val& model, const val& weights) {
    return outcomeOf([&] {
      HostSink modelSink(model);
      HostSink weightSink(weights);
      return toJson(language_ ? language_->writeStep(modelSink, weightSink)
                              : conversion_->writeStep(modelSink, weightSink));
    });
  }

  // The files of a language model's folder besides the model and its weights. The next takes them by index.
  std::string sideFiles() const {
    return json::array(language_->sideFiles(), [](const llm::SideFile& file) {
      return json::Object()
          .addText("name", file.name)
          .addFlag("isText", file.isText)
          .add("size", cat(file.bytes.size()))
          .text();
    });
  }

  std::string writeSideFile(unsigned index, const val& sink) {
    return outcomeOf([&] {
      HostSink(sink).append(std::as_bytes(std::span(language_->sideFiles().at(index).bytes)));
      return std::string("null");
    });
  }

 private:
  HostFileSystem files_;
  Observer observer_;
  // One of the two.
  std::unique_ptr<Conversion> conversion_;
  std::unique_ptr<llm::Conversion> language_;
};

EMSCRIPTEN_BINDINGS(tomnn) {
  emscripten::function("inspect", &inspectModel);
  emscripten::function("listPasses", &passesAsJson);
  emscripten::function("listOps", &listOps);
  emscripten::function("check", &checkFiles);
  emscripten::function("describeGraphs", &graphsOf);
  emscripten::function("rewriteGraphText", &rewriteText);
  emscripten::class_<HostCode>("Code")
      .constructor<const val&>()
      .function("setSource", &HostCode::setSource)
      .function("plan", &HostCode::plan)
      .function("write", &HostCode::write);
  emscripten::class_<HostConversion>("Conversion")
      .constructor<const val&, const val&>()
      .function("plan", &HostConversion::plan)
      .function("report", &HostConversion::report)
      .function("bytesWritten", &HostConversion::bytesWritten)
      .function("upcomingReads", &HostConversion::upcomingReads)
      .function("writeStep", &HostConversion::writeStep)
      .function("sideFiles", &HostConversion::sideFiles)
      .function("writeSideFile", &HostConversion::writeSideFile);
}

}  // namespace
}  // namespace tomnn
