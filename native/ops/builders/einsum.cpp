#include "ops/builders/einsum.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "ops/inference.hpp"
#include "support/limits.hpp"

namespace tomnn::compose {
namespace {

// One for each axis: a letter's code, or for an axis under "...", its position counted back from -1.
using Labels = Ints;

struct Term {
  Value* value;
  Labels labels;
};

struct Equation {
  std::vector<Term> terms;
  Labels result;
};

constexpr std::string_view kEllipsis = "...";

int64_t length(const Labels& labels) { return static_cast<int64_t>(labels.size()); }
int64_t axisOf(const Labels& labels, int64_t label) { return std::ranges::find(labels, label) - labels.begin(); }
bool has(const Labels& labels, int64_t label) { return axisOf(labels, label) < length(labels); }

Labels joinedLabels(Labels a, const Labels& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Labels filtered(Labels labels, const Labels& others, bool keepShared) {
  std::erase_if(labels, [&](int64_t label) { return has(others, label) != keepShared; });
  return labels;
}
Labels shared(const Labels& a, const Labels& b) { return filtered(a, b, true); }
Labels without(const Labels& a, const Labels& b) { return filtered(a, b, false); }

Labels parseLabels(std::string_view text, int64_t ellipsisAxes) {
  Labels labels;
  const size_t ellipsis = text.find(kEllipsis);
  for (size_t i = 0; i < text.size(); ++i) {
    if (i == ellipsis) {
      for (int64_t label = -ellipsisAxes; label < 0; ++label) labels.push_back(label);
      i += kEllipsis.size() - 1;
      continue;
    }
    const char letter = text[i];
    require((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'), "the subscripts '", text,
            "' hold something other than letters and one ellipsis");
    labels.push_back(letter);
  }
  return labels;
}

// The axes under the ellipsis, then the letters that occur once, in alphabetical order.
Labels implicitResult(Labels all) {
  std::ranges::sort(all);
  Labels result;
  for (size_t i = 0; i < all.size(); ++i) {
    const bool first = i == 0 || all[i - 1] != all[i];
    const bool last = i + 1 == all.size() || all[i + 1] != all[i];
    if (first && (last || all[i] < 0)) result.push_back(all[i]);
  }
  return result;
}

Equation parse(std::string_view written, const Values& operands) {
  std::string text(written);
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  std::string_view left = std::string_view(text).substr(0, arrow);
  require(static_cast<size_t>(std::ranges::count(left, ',')) + 1 == operands.size(), "the equation '", written,
          "' does not have ", operands.size(), " operands");

  Equation equation;
  Labels all;
  int64_t ellipsisAxes = 0;
  for (Value* operand : operands) {
    const std::string_view part = left.substr(0, left.find(','));
    left.remove_prefix(std::min(left.size(), part.size() + 1));
    const int64_t spare = operand->type.rank() - length(parseLabels(part, 0));
    const Labels labels = parseLabels(part, spare);
    require(length(labels) == operand->type.rank(), "the subscripts '", part, "' do not fit ", describe(operand->type));
    ellipsisAxes = std::max(ellipsisAxes, spare);
    all.insert(all.end(), labels.begin(), labels.end());
    equation.terms.push_back({operand, labels});
  }
  if (arrow == std::string::npos) {
    equation.result = implicitResult(all);
    return equation;
  }
  equation.result = parseLabels(std::string_view(text).substr(arrow + 2), ellipsisAxes);
  for (const int64_t label : equation.result) {
    require(has(all, label) && std::ranges::count(equation.result, label) == 1, "the result of '", written,
            "' repeats a subscript, or has one that no operand has");
  }
  return equation;
}

Ints axesOf(const Term& term, const Labels& labels) {
  Ints axes;
  for (const int64_t label : labels) axes.push_back(axisOf(term.labels, label));
  return axes;
}

Value* arranged(Builder& build, const Term& term, const Labels& order) {
  return order == term.labels ? term.value : build.transpose(term.value, axesOf(term, order));
}

Operands sizesOf(Builder& build, const Term& term, const Labels& labels) {
  Operands sizes;
  for (const int64_t axis : axesOf(term, labels)) sizes.emplace_back(build.dim(term.value, axis));
  return sizes;
}

// Two axes of one label become their diagonal, which is every (n + 1)th element once they are flattened.
void takeDiagonals(Builder& build, Term& term) {
  for (int64_t axis = 0; axis < length(term.labels);) {
    const int64_t label = term.labels[axis];
    const int64_t first = axisOf(term.labels, label);
    if (first == axis) {
      ++axis;
      continue;
    }
    unify(term.value->type.dim(first), term.value->type.dim(axis));
    const int64_t last = length(term.labels) - 1;
    Value* size = build.dim(term.value, axis);
    Value* square = build.moveAxis(build.moveAxis(term.value, axis, last), first, last);
    Value* flat = build.reshape(square, {build.shapeOf(square, 0, last - 1), build.mul(size, size)});
    term.value = build.gather(flat, build.mul(build.iota(size), build.add(size, 1)), last - 1);
    term.labels.erase(term.labels.begin() + axis);
    term.labels.erase(term.labels.begin() + first);
    term.labels.push_back(label);
    axis = 0;
  }
}

// An axis of 1 that is broadcast against a longer one does not depend on its label.
void dropBroadcastAxes(Builder& build, std::vector<Term>& terms) {
  Labels longer;
  for (const Term& term : terms) {
    for (int64_t axis = 0; axis < length(term.labels); ++axis) {
      const int64_t label = term.labels[axis];
      if (term.value->type.dim(axis) != 1 && !has(longer, label)) longer.push_back(label);
    }
  }
  for (Term& term : terms) {
    Labels dropped = shared(term.labels, longer);
    std::erase_if(dropped, [&](int64_t label) { return term.value->type.dim(axisOf(term.labels, label)) != 1; });
    if (!dropped.empty()) term = {build.squeeze(term.value, axesOf(term, dropped)), without(term.labels, dropped)};
  }
}

Term keepOnly(Builder& build, const Term& term, const Labels& needed) {
  return {build.reduce(op::ReduceSum, term.value, axesOf(term, without(term.labels, needed)), false),
          shared(term.labels, needed)};
}

// With an axis of 1 for each label of `order` that the term lacks.
Value* aligned(Builder& build, const Term& term, const Labels& order) {
  Value* value = arranged(build, term, shared(order, term.labels));
  const Ints missing = axesOf({value, order}, without(order, term.labels));
  return missing.empty() ? value : build.unsqueeze(value, missing);
}

// [kept..., rows, columns], where each of the last two merges any number of axes.
Value* asMatrices(Builder& build, const Term& term, const Labels& kept, const std::vector<Labels>& merged) {
  Labels order = kept;
  Operands shape = sizesOf(build, term, kept);
  bool reshapes = false;
  for (const Labels& group : merged) {
    order = joinedLabels(order, group);
    Value* size = build.scalar(Element::I64, 1);
    for (const Operand& factor : sizesOf(build, term, group)) size = build.mul(size, factor);
    shape.emplace_back(size);
    reshapes |= group.size() != 1;
  }
  Value* value = arranged(build, term, order);
  return reshapes ? build.reshape(value, shape) : value;
}

Term multiply(Builder& build, Term a, Term b, const Labels& needed) {
  a = keepOnly(build, a, joinedLabels(needed, b.labels));
  b = keepOnly(build, b, joinedLabels(needed, a.labels));
  // On the right, a constant can become a convolution's weight.
  if (a.value->constant() && !b.value->constant()) std::swap(a, b);
  const Labels batch = shared(shared(a.labels, b.labels), needed);
  const Labels summed = without(shared(a.labels, b.labels), needed);
  const Labels rows = without(a.labels, b.labels);
  const Labels columns = without(b.labels, a.labels);

  if (summed.empty() || !isFloat(a.value->type.element)) {
    const Labels order = joinedLabels(a.labels, columns);
    return keepOnly(build, {build.mul(aligned(build, a, order), aligned(build, b, order)), order}, needed);
  }

  // Against a single matrix, the rows can keep their own axes.
  const bool mergesRows = !batch.empty() || rows.empty();
  Value* left = mergesRows ? asMatrices(build, a, batch, {rows, summed}) : asMatrices(build, a, rows, {summed});
  Value* result = build.matMul(left, asMatrices(build, b, batch, {summed, columns}));
  const Labels labels = joinedLabels(joinedLabels(batch, rows), columns);
  if (columns.size() == 1 && (!mergesRows || rows.size() == 1)) return {result, labels};
  return {build.reshape(result, {build.shapeOf(result, 0, length(batch)), build.list(sizesOf(build, a, rows)),
                                 build.list(sizesOf(build, b, columns))}),
          labels};
}

}  // namespace

Value* einsum(Builder& build, std::string_view equation, const Values& operands) {
  constexpr size_t kMostOperands = 256;
  if (operands.size() > kMostOperands || equation.size() > kMostOperands * limits::kRank) {
    fail(Code::LimitExceeded, cat("an Einsum may have at most ", kMostOperands, " operands"));
  }
  auto [terms, result] = parse(equation, operands);
  for (Term& term : terms) takeDiagonals(build, term);
  dropBroadcastAxes(build, terms);

  Term product = terms.front();
  terms.erase(terms.begin());
  while (!terms.empty()) {
    // Taking a term that shares an axis first avoids outer products.
    auto next = std::ranges::find_if(terms, [&](const Term& t) { return !shared(t.labels, product.labels).empty(); });
    if (next == terms.end()) next = terms.begin();
    const Term factor = *next;
    terms.erase(next);
    Labels needed = result;
    for (const Term& term : terms) needed = joinedLabels(needed, without(term.labels, needed));
    product = multiply(build, product, factor, needed);
  }
  return arranged(build, keepOnly(build, product, result), result);
}

}  // namespace tomnn::compose
