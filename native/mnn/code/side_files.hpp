// The .mnn files that an emitted program loads: its constants, and the ops that Express has no builder for, each with
// Input ops of its own.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mnn/code/generated_file.hpp"
#include "mnn/code/syntax.hpp"
#include "mnn/file/record.hpp"

namespace tomnn::code {

// What a parameter table says beyond its defaults.
struct Settings {
  explicit Settings(const Record* table);

  std::vector<std::string_view> fields;
  std::vector<std::string> shown;  // Such as "axis=1". Never text from the model.
  bool holdsData = false;          // Whether there is more than is shown.

 private:
  void add(const Record& table);
};

class SideFiles {
 public:
  explicit SideFiles(std::string stem) : stem_(std::move(stem)) {}

  // These return the name to load it by. What is alike is stored once.
  std::string addConstant(const Record& blob, std::string_view name);
  std::string addConstant(const ConstantPtr& data, const Ints& dims, bool isHalf, std::string_view name);
  std::string addOp(const Record& op, std::string_view name);
  // For an op that only a loaded Module runs. Returns the name of its own file.
  std::string addModule(const Record& op);

  // Of the files that hold the constants and the ops.
  std::vector<std::string> weightFileNames() const;
  std::vector<GeneratedFile> finish();

 private:
  struct Net {
    std::string fileName;
    Records ops = {};
    Texts tensors = {};
    int64_t bytes = 0;
  };

  static void append(Net& net, Record op, const std::string& name);
  std::string store(const Record& op, std::string_view name);

  std::string stem_;
  Identifiers names_;
  std::map<std::string, std::string> nameByContents_;
  std::vector<Net> weights_;
  std::vector<Net> modules_;
};

}  // namespace tomnn::code
