// reshape(x, concat(gather(shape(x), 0), 12, 64))  ->  reshape(x, [0, 12, 64])
// A reshape whose result is known up to one open size gets a constant target. Any other size is read from the first
// value that has it, mostly an input, so that values in the middle of the graph lose their Shape readers and can fuse.
#include <algorithm>
#include <optional>
#include <unordered_map>

#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

std::optional<Ints> constantTarget(const Type& from, const Type& to) {
  if (!to.hasRank()) return std::nullopt;
  Ints target;
  for (size_t axis = 0; axis < to.dims().size(); ++axis) {
    const Dim& dim = to.dims()[axis];
    const bool isCopied = from.hasRank() && axis < from.dims().size() && from.dims()[axis] == dim;
    if (dim == 0 && !isCopied) return std::nullopt;
    target.push_back(dim.isStatic() ? dim.value() : isCopied ? 0 : -1);
  }
  return std::ranges::count(target, -1) <= 1 ? std::optional(target) : std::nullopt;
}

class SizeSources {
 public:
  explicit SizeSources(const std::vector<Node*>& nodes) {
    for (size_t position = 0; position < nodes.size(); ++position) {
      const Node& node = *nodes[position];
      if (node.previous() == nullptr) record(node.parent()->arguments(), position);
      // An owner comes before its bodies, but its results only exist after them.
      if (node.previous() != nullptr) record(node.previous()->results(), position);
    }
  }

  // Null unless every entry is a number, or the size of a value that the node at `position` can use.
  Value* rebuild(const Node& node, size_t position, Builder& build) const {
    const Type& type = node.result()->type;
    if (!type.contents || type.rank() > 1 || type.element == Element::Bool || toNumbers(*type.contents)) return nullptr;
    std::vector<const Source*> sources;
    for (const Dim& entry : *type.contents) {
      const auto found = sources_.find(entry.hash());
      sources.push_back(found == sources_.end() ? nullptr : &found->second);
      const Source* source = sources.back();
      if (entry.isStatic()) continue;
      if (source == nullptr || source->position > position || !isAlive(*source->value) ||
          !source->value->region().contains(*node.parent())) {
        return nullptr;
      }
    }
    if (node.is(op::Shape) && std::ranges::any_of(sources, [&](const Source* source) {
          return source != nullptr && source->value == node.operand(0);
        })) {
      return nullptr;
    }
    if (type.rank() == 0) return build.cast(build.dim(sources[0]->value, sources[0]->axis), type.element);
    Operands parts;
    for (size_t i = 0; i < sources.size(); ++i) {
      const Source* source = sources[i];
      parts.push_back(source == nullptr ? Operand((*type.contents)[i].value())
                                        : build.shapeOf(source->value, source->axis, source->axis + 1));
    }
    return build.cast(build.list(parts), type.element);
  }

 private:
  struct Source {
    Value* value;
    int64_t axis;
    size_t position;  // Of the first node that may use it.
  };

  static bool isAlive(const Value& value) {
    return value.producer() == nullptr || value.producer()->parent() != nullptr;
  }

  void record(const Values& values, size_t position) {
    for (Value* value : values) {
      for (int64_t axis = 0; value->type.hasRank() && axis < value->type.rank(); ++axis) {
        if (!value->type.dim(axis).isStatic())
          sources_.try_emplace(value->type.dim(axis).hash(), Source{value, axis, position});
      }
    }
  }

  std::unordered_map<uint64_t, Source> sources_;
};

}  // namespace

int64_t foldShapeArithmetic(Rewriter& rewriter) {
  const std::vector<Node*> nodes = rewriter.nodes();
  const SizeSources sources(nodes);
  int64_t folded = 0;
  // Backwards, so that only the end of each chain is rebuilt.
  for (size_t position = nodes.size(); position-- > 0;) {
    Node& node = *nodes[position];
    if (node.parent() == nullptr || node.results().size() != 1 || node.is(op::Constant)) continue;
    rewriter.at(node);
    Value* replacement = sources.rebuild(node, position, rewriter);
    if (replacement == nullptr && node.is(op::Reshape) && !node.operand(1)->constant()) {
      const std::optional<Ints> target = constantTarget(node.operand(0)->type, node.result()->type);
      if (target) replacement = rewriter.reshapeKeeping(node.operand(0), *target);
    }
    if (replacement != nullptr && rewriter.replace(node, replacement)) ++folded;
  }
  return folded;
}

}  // namespace tomnn
