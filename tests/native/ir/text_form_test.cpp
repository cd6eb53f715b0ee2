#include "ir/text_form.hpp"

#include <string>

#include "../graphs.hpp"

namespace tomnn {
namespace {

std::string errorOf(std::string_view text) {
  try {
    test::graphOf(text);
    return "none";
  } catch (const Failure& failure) {
    return failure.what();
  }
}

TEST(TextForm, ReadsBackEveryKindOfNameTypeAndAttribute) {
  const std::string text = R"(graph(%"a b\22\0a": f32[?0,3]@NHWC, %q: u8[*]) {
  %y, %0 = mnn.TopKV2(%"a b\22\0a", i64[2](-9223372036854775807, 1), f32[](-inf)) {a.b = 1, r = 1.0, s = "x", i = [1, -2], f = [0.1, 1e+30], e = [], w = f32[8,8](#0)} : f32[?0,?1]@NC4HW4, bool[]
  return %y, %0, %q
}
)";
  EXPECT_EQ(print(*test::graphOf(text)), text);
}

TEST(TextForm, IgnoresAByteOrderMarkLineEndingsAndComments) {
  EXPECT_EQ(print(*test::graphOf(
                "\xef\xbb\xbf// first\r\ngraph(%x: f32[2]) {\r\n\t%y = Exp(%x) // second\r\n  return %y\r\n}\r\n")),
            print(*test::graphOf("graph(%x: f32[2]) { %y = Exp(%x) return %y }")));
}

TEST(TextForm, SaysWhereAndWhatIsWrong) {
  EXPECT_EQ(errorOf("graph() {\n  %y = Exp(%x)"), "line 2, column 14: %x is not defined");
  EXPECT_EQ(errorOf("graph(%x: f32[]) { %y = Nope(%x)"), "line 1, column 29: there is no op 'Nope'");
  EXPECT_EQ(errorOf("graph() { return f32[2](1) }"), "line 1, column 27: the elements do not fill f32[2]");
  EXPECT_EQ(errorOf("graph(%x: f32[2]) { %y = Exp(%x) : f32[3] return }"),
            "line 1, column 43: the result is f32[2], not f32[3]");
  EXPECT_EQ(errorOf("graph() {"), "line 1, column 10: expected a word");
}

TEST(TextForm, PlacesAFaultOnItsOwnLine) {
  const auto errorIn = [](const std::string& line) {
    return errorOf("graph(%x: f32[2]) {\n" + line + "\n  return %y\n}");
  };
  EXPECT_EQ(errorIn("%y = Exp(%x"), "line 2, column 12: expected ')'");
  EXPECT_EQ(errorIn("%y = Exp(%x, %x) // two"), "line 2, column 17: Exp cannot take 2 operands");
  EXPECT_EQ(errorIn("$y = Exp(%x)"), "line 2, column 1: expected a word");
}

TEST(TextForm, HoldsAttributesAgainstTheirOp) {
  const auto errorIn = [](const std::string& node) {
    return errorOf("graph(%x: f32[2]) {\n%y = " + node + " return }");
  };
  EXPECT_EQ(errorIn("Softmax(%x) {axsi = 0}"), "line 2, column 23: Softmax has no attribute 'axsi', only axis");
  EXPECT_EQ(errorIn("ReduceSum(%x) {axes = [0], keepdims = 1}"),
            "line 2, column 41: ReduceSum has no attribute 'keepdims', only axes, keepDims, zeroIfEmpty");
  EXPECT_EQ(errorIn("Exp(%x) {axis = 0}"), "line 2, column 19: Exp has no attribute 'axis'");
  EXPECT_EQ(errorIn("Clip(%x) {min = 0.0}"), "line 2, column 27: Clip needs the attribute 'max'");
  EXPECT_EQ(errorIn("Softmax(%x) {axis = [0]}"),
            "line 2, column 31: the attribute 'axis' must be an integer, not a list of integers");
}

TEST(TextForm, TakesAFloatAttributeWithoutItsPoint) {
  EXPECT_EQ(print(*test::graphOf("graph(%x: f32[2]) { %y = Clip(%x) {min = 0, max = 6} return %y }")),
            print(*test::graphOf("graph(%x: f32[2]) { %y = Clip(%x) {min = 0.0, max = 6.0} return %y }")));
}

}  // namespace
}  // namespace tomnn
