#include "ir/attributes.hpp"

#include <string>
#include <type_traits>

#include "../failures.hpp"
#include "../graphs.hpp"
#include "ir/verifier.hpp"
#include "ops/expansions/resize.hpp"

namespace tomnn {
namespace {

template <const auto& key, class Given>
constexpr bool kCanBeSetTo = requires(Given given) { Attribute{key, given}; };

static_assert(kCanBeSetTo<attr::axis, int> && kCanBeSetTo<attr::axes, Ints> && kCanBeSetTo<attr::mode, const char*>);
static_assert(!kCanBeSetTo<attr::axis, float> && !kCanBeSetTo<attr::axis, Ints> && !kCanBeSetTo<attr::axes, int64_t>);
static_assert(!kCanBeSetTo<attr::keepDims, int64_t> && !kCanBeSetTo<attr::epsilon, int64_t>);

// What the verifier says of a ReduceSum with these attributes.
std::string verdictOnSum(Attributes attributes) {
  const auto graph = test::graphOf("graph(%x: f32[2]) { %y = ReduceSum(%x) {axes = [0]} return %y }");
  graph->main().front().attributes = std::move(attributes);
  try {
    verify(*graph, "SomePass");
    return "whole";
  } catch (const Failure& failure) {
    return failure.what();
  }
}

TEST(Attributes, GiveTheDeclaredDefaultWhenAbsent) {
  const Attributes none;
  EXPECT_EQ(none.get(attr::group), 1);
  EXPECT_EQ(none.get(attr::rounding), "floor");
  EXPECT_EQ(none.get(attr::outputPads), Ints{});
  EXPECT_FALSE(none.get(attr::keepDims));
  EXPECT_EQ(test::failureCodeOf([&] { none.get(attr::axis); }), Code::Internal);
}

TEST(Attributes, TellKeysOfOneSpellingApartByKind) {
  const Attributes ofNorm{{attr::normalizedAxes, 2}};
  EXPECT_EQ(ofNorm.get(attr::normalizedAxes), 2);
  EXPECT_FALSE(ofNorm.has(attr::axes));
}

TEST(Attributes, AreVerifiedAgainstTheirOp) {
  const std::string broken = "SomePass broke the graph at ReduceSum: ";
  EXPECT_EQ(verdictOnSum({{attr::axes, Ints{0}}, {attr::keepDims, false}}), "whole");
  EXPECT_EQ(verdictOnSum({{attr::axes, Ints{0}}, {attr::axis, 0}}),
            broken + "ReduceSum has no attribute 'axis', only axes, keepDims, zeroIfEmpty");
  EXPECT_EQ(verdictOnSum({{attr::keepDims, false}}), broken + "ReduceSum needs the attribute 'axes'");
  EXPECT_EQ(verdictOnSum({{attr::normalizedAxes, 1}}),
            broken + "the attribute 'axes' must be a list of integers, not an integer");
}

}  // namespace
}  // namespace tomnn
