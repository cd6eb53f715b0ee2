// The graph as text, for --dumpPass and for tests:
//
//   graph(%x: f32[?n,3]) {
//     %y = Mul(%x, f32[](0.5)) : f32[?n,3]
//     %z = If(%c) : f32[?n,3] () {
//       return %y
//     } () {
//       return %x
//     }
//     return %z
//   }
//
// A constant operand is written in place. One of more than kPrintedElements shows a number in place of its elements,
// `f32[64,64](#12)`, and reads back as stand-in elements made from that number. Result types may be left out where the
// op has a shape rule. Tags follow a type: `@NC4HW4`, `@codes(scale, zero, low, high)` and `@float32`.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "ir/graph.hpp"

namespace tomnn {

inline constexpr int64_t kPrintedElements = 32;

std::string print(const Graph& graph);

// Null for an unknown name.
using OpLookup = std::function<const OpDef*(std::string_view name)>;

// Fails with Code::InvalidGraph, giving the line and column.
std::unique_ptr<Graph> parseGraph(std::string_view text, const OpLookup& findOp);

}  // namespace tomnn
