// cast(x, its own type)  ->  x
// cast(cast(x, a), b)  ->  cast(x, b), when every value of x survives the first cast.

#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

bool holdsEvery(Element wide, Element narrow) {
  if (narrow == Element::Bool) return true;
  if (isFloat(narrow) || wide == Element::Bool) return false;
  return sizeOf(wide) > sizeOf(narrow) && (isSigned(wide) || !isSigned(narrow));
}

}  // namespace

bool removeInvalidCast(Node& node, Rewriter& rewriter) {
  if (!node.is(op::Cast)) return false;
  Value* x = node.operand(0);
  const Element to = node.result()->type.element;
  if (x->type.element == to) return rewriter.replace(node, x);
  const Node* first = x->producedBy(op::Cast);
  if (first == nullptr || !holdsEvery(x->type.element, first->operand(0)->type.element)) return false;
  return rewriter.replace(node, rewriter.cast(first->operand(0), to));
}

}  // namespace tomnn
