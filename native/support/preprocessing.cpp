#include "support/preprocessing.hpp"

#include <cmath>

#include "support/decimal.hpp"
#include "support/json.hpp"

namespace tomnn {

std::string toJson(const Preprocessing& steps) {
  // With no more digits than a float has.
  const auto floatJson = [](float value) {
    std::string text;
    appendDecimal(text, value);
    return std::isfinite(value) ? text : "null";
  };
  json::Object object;
  object.add("cropSize", steps.cropSize > 0 ? toJson(steps.cropSize) : "null");
  object.add("mean", json::array(steps.mean, floatJson));
  object.add("meanFile", steps.meanFile.empty() ? "null" : toJson(steps.meanFile));
  return object.add("scale", floatJson(steps.scale)).add("otherSettings", toJson(steps.otherSettings)).text();
}

}  // namespace tomnn
