#include "ir/graph.hpp"

#include <string>

#include "../failures.hpp"
#include "../graphs.hpp"
#include "ir/verifier.hpp"
#include "ops/builder.hpp"
#include "ops/interpreter.hpp"

namespace tomnn {
namespace {

class NestedGraph : public testing::Test {
 protected:
  Node& producerOf(std::string_view name) {
    for (Node* node : allNodes(graph->main())) {
      if (!node->results().empty() && node->result()->name == name) return *node;
    }
    throw std::logic_error("no such value");
  }

  std::string verdict() {
    try {
      verify(*graph, "SomePass");
      return "whole";
    } catch (const Failure& failure) {
      EXPECT_EQ(failure.diagnostics.front().code, Code::Internal);
      return failure.what();
    }
  }

  float firstOutput() {
    return toFloats(*Interpreter(100).run(
        graph->main(), {floatConstant({}, Floats{3}), intConstant(Element::Bool, {}, Ints{1})})[0])[0];
  }

  std::unique_ptr<Graph> graph = test::graphOf(R"(graph(%x: f32[], %c: bool[]) {
    %outer = Neg(%x)
    %loop = Loop(i64[](2), %c, %x) (%i: i64[], %a: f32[]) {
      %branch = If(%c) () {
        %square = Mul(%outer, %outer)
        %sum = Add(%a, %square)
        return %sum
      } () {
        return %a
      }
      return %c, %branch
    }
    return %loop
  })");
};

TEST_F(NestedGraph, ListsWhatItsBodiesCapture) {
  std::vector<std::string> names;
  for (const Value* value : capturedValues(producerOf("loop"))) names.push_back(value->name);
  EXPECT_EQ(names, (std::vector<std::string>{"c", "outer"}));
  EXPECT_EQ(firstOutput(), 21);
}

TEST_F(NestedGraph, TakesANodeDeepInside) {
  Builder build(*graph, Builder::Folding::None);
  Node& sum = producerOf("sum");
  build.insertBefore(sum);
  sum.setOperand(1, build.mul(sum.operand(1), graph->main().arguments()[0]));
  EXPECT_EQ(verdict(), "whole");
  EXPECT_EQ(firstOutput(), 57);
}

TEST_F(NestedGraph, LetsNodesMoveOutAndIn) {
  producerOf("square").moveBefore(producerOf("loop"));
  EXPECT_EQ(verdict(), "whole");
  producerOf("square").moveBefore(producerOf("branch"));
  producerOf("outer").moveBefore(producerOf("square"));
  EXPECT_EQ(verdict(), "whole");
  EXPECT_EQ(firstOutput(), 21);
}

TEST_F(NestedGraph, ErasesANodeWithItsBodies) {
  Node& branch = producerOf("branch");
  const Value* outer = producerOf("outer").result();
  branch.result()->replaceUsesWith(branch.parent()->arguments()[1]);
  branch.erase();
  EXPECT_TRUE(outer->uses().empty());
  EXPECT_EQ(verdict(), "whole");
  EXPECT_EQ(firstOutput(), 3);
}

TEST_F(NestedGraph, RefusesToEraseWhatIsUsed) {
  EXPECT_EQ(test::failureCodeOf([&] { producerOf("outer").erase(); }), Code::Internal);
}

TEST_F(NestedGraph, VerifierNamesThePassThatLeakedAValue) {
  graph->main().terminator().setOperand(0, producerOf("square").result());
  EXPECT_EQ(verdict(), "SomePass broke the graph at Return: an operand is not defined before its use");
}

TEST_F(NestedGraph, VerifierFindsAUseBeforeItsDefinition) {
  producerOf("sum").moveBefore(producerOf("square"));
  EXPECT_EQ(verdict(), "SomePass broke the graph at Add: an operand is not defined before its use");
}

TEST_F(NestedGraph, VerifierFindsAWrongType) {
  producerOf("outer").result()->type.shape = Dims{2};
  EXPECT_EQ(verdict(), "SomePass broke the graph at Neg: a result is f32[2] but should be f32[]");
}

TEST_F(NestedGraph, VerifierFindsAWrongSignature) {
  producerOf("loop").regions()[0]->addArgument({Element::F32});
  EXPECT_EQ(verdict(), "SomePass broke the graph at Loop: a loop's body does not fit its 1 carried values");
}

TEST(Dims, CancelTheirSymbols) {
  const Dim batch = Dim::unknown();
  const Dim length = Dim::unknown();
  EXPECT_NE(batch, length);
  EXPECT_EQ(batch * length * 768, length * 12 * batch * 64);
  EXPECT_EQ((batch * length * 768).exactQuotient(batch * 64), length * 12);
  EXPECT_FALSE((batch * 768).exactQuotient(length));
  EXPECT_EQ(batch + length, length + batch);
  EXPECT_EQ(batch * 2 - batch - batch, Dim(0));
  EXPECT_FALSE((batch + 1).mayBeNegative());
  EXPECT_TRUE((batch - 1).mayBeNegative());
}

}  // namespace
}  // namespace tomnn
