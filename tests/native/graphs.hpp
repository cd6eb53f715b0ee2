// For tests that start from a graph's text.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <string_view>

#include "ir/text_form.hpp"
#include "ops/catalog.hpp"
#include "ops/interpreter.hpp"
#include "support/checked.hpp"

namespace tomnn::test {

inline std::unique_ptr<Graph> graphOf(std::string_view text) { return parseGraph(text, findOp); }

// Seeded inputs: floats from -2 to 2, and 1 for everything else. An open dimension is 3.
inline Constants inputsFor(const Graph& graph) {
  std::mt19937 random(1);  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed): the same on every run.
  Constants inputs;
  for (const Value* input : graph.main().arguments()) {
    Ints dims;
    for (const Dim& dim : input->type.dims()) dims.push_back(dim.isStatic() ? dim.value() : 3);
    Floats values(static_cast<size_t>(product(dims)));
    for (float& value : values) value = static_cast<float>(random() % 4096) / 1024 - 2;
    inputs.push_back(isFloat(input->type.element) ? floatConstant(dims, values)
                                                  : intConstant(input->type.element, dims, Ints(values.size(), 1)));
  }
  return inputs;
}

inline Constants outputsOf(const Graph& graph) { return Interpreter(1'000'000).run(graph.main(), inputsFor(graph)); }

inline void expectSameOutputs(const Constants& actual, const Constants& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    ASSERT_EQ(actual[i]->dims(), expected[i]->dims()) << "output " << i;
    const Floats got = toFloats(*actual[i]);
    const Floats want = toFloats(*expected[i]);
    float largest = 0;
    for (const float value : want) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    for (size_t at = 0; at < want.size(); ++at) {
      if (got[at] == want[at] || (std::isnan(got[at]) && std::isnan(want[at]))) continue;
      ASSERT_NEAR(got[at], want[at], 1e-3 * largest + 1e-6) << "output " << i << ", element " << at;
    }
  }
}

}  // namespace tomnn::test
