#include "api/check/phone_run.hpp"

#include <algorithm>

#include "api/check/comparison.hpp"

namespace tomnn::check {

Constants runOnPhone(const NetProgram& file, const Graph& source, const Constants& inputs, const Phone& phone) {
  FileRemarks remarks;
  return FileRun(file, source, inputs, remarks, {.phone = &phone}).outputs();
}

double errorOnPhone(const ConstantPtr& actual, const ConstantPtr& expected) {
  const double error = differenceOfOutput(actual, expected).error();
  const bool areIndexes = !isFloat(actual->element()) && !isFloat(expected->element()) && sizeOf(actual->element()) > 1;
  if (!areIndexes || error == 0 || error == kIncomparable) return error;
  const Ints given = toInts(*actual);
  const Ints wanted = toInts(*expected);
  double differing = 0;
  for (size_t i = 0; i < wanted.size(); ++i) differing += given[i] != wanted[i] ? 1 : 0;
  return differing / static_cast<double>(wanted.size());
}

double errorOnPhone(const Constants& actual, const Constants& expected) {
  if (actual.size() != expected.size()) return kIncomparable;
  double worst = 0;
  for (size_t i = 0; i < actual.size(); ++i) worst = std::max(worst, errorOnPhone(actual[i], expected[i]));
  return worst;
}

}  // namespace tomnn::check
