// For tests that start from a graph's text.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <string_view>

#include "ir/text_form.hpp"
#include "mnn/ops/catalog.hpp"
#include "support/checked.hpp"

namespace tomnn::test {

inline std::unique_ptr<Graph> graphOf(std::string_view text) { return parseGraph(text, findOp); }

inline constexpr int kInputRounds = 6;

// Over the rounds, each element of a wide integer takes every value from -3 to 2, which serve as indexes and counts.
inline int64_t integerInput(Element element, int64_t turn, uint32_t random) {
  if (element == Element::Bool) return turn % 2;
  if (element == Element::U8) return random % 256;
  if (element == Element::I8) return int64_t{random % 256} - 128;
  const bool isSigned = element == Element::I16 || element == Element::I32 || element == Element::I64;
  return turn % kInputRounds - (isSigned ? kInputRounds / 2 : 0);
}

// Seeded inputs, with floats from -2 to 2 that are no ties for a quantisation. An open dimension is 3.
inline Constants inputsFor(const Graph& graph, int round) {
  std::mt19937 random(round + 1);
  Constants inputs;
  int64_t turn = round;
  for (const Value* input : graph.main().arguments()) {
    const Element element = input->type.element;
    Ints dims;
    for (const Dim& dim : input->type.dims()) dims.push_back(dim.isStatic() ? dim.value() : 3);
    const auto count = static_cast<size_t>(product(dims));
    if (isFloat(element)) {
      Floats values(count);
      for (float& value : values) value = (static_cast<float>(random() % 4096) + 0.5F) / 1024 - 2;
      inputs.push_back(floatConstant(dims, values));
    } else {
      Ints values(count);
      for (int64_t& value : values) value = integerInput(element, turn++, static_cast<uint32_t>(random()));
      inputs.push_back(intConstant(element, dims, values));
    }
  }
  return inputs;
}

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
