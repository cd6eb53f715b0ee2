// Lists, tuples, dicts and strings. They exist only during the import.
#include <algorithm>

#include "import/torch/aten/table.hpp"
#include "import/torch/regions.hpp"
#include "ops/slice_range.hpp"

namespace tomnn::torch {
namespace {

Objects& editable(AtenCall& call) {
  const Object container = call.at(0);
  if (!container.is(Kind::List) && !container.is(Kind::Dict)) failKind(container, "a list");
  if (container.cell->isSaved) failStateful("a list or a dict");
  if (container.cell->isFrozen) AtenCall::refuse("changing a list that was chosen at run time");
  return call.heap.edit(*container.cell);
}

size_t position(int64_t index, const Objects& items) {
  if (index < -std::ssize(items) || index >= std::ssize(items)) throw Raised{"list index out of range"};
  return static_cast<size_t>(index < 0 ? index + std::ssize(items) : index);
}

Object key(AtenCall& call) {
  const Object given = call.at(1);
  if (!given.is(Kind::Text) && !given.isKnownNumber()) failKind(given, "a key");
  return given;
}

// A boolean value.
Value* areEqual(AtenCall& call, const Object& a, const Object& b) {
  Builder& build = call.tensors.build;
  if (a.isNumber() && b.isNumber()) {
    const Element element = promoted(call, {a, b, Object::ofInt(0)});
    return build.equal(build.cast(call.tensors.read(a), element), build.cast(call.tensors.read(b), element));
  }
  for (const Object& x : {a, b}) {
    if (!x.isNumber() && !x.is(Kind::Text) && !x.is(Kind::None)) failKind(x, "a number or a string");
  }
  return build.scalar(Element::Bool, a == b);
}

Object compareLists(AtenCall& call, bool wantsEqual) {
  Builder& build = call.tensors.build;
  const auto items = [](const Object& x) { return x.isSequence() ? itemsOf(x) : Objects{x}; };
  const Objects a = items(call.at(0));
  const Objects b = items(call.at(1));
  Value* all = build.scalar(Element::Bool, a.size() == b.size());
  for (size_t i = 0; i < a.size() && a.size() == b.size(); ++i) {
    all = build.binary(op::And, all, areEqual(call, a[i], b[i]));
  }
  return Object::ofNumber(wantsEqual ? all : build.unary(op::Not, all));
}

Object sliceList(AtenCall& call) {
  const Objects& items = itemsOf(call.at(0));
  const int64_t step = call.integer(3, 1);
  require(step != 0, "a slice has a step of 0");
  const SliceRange range(std::ssize(items), call.integer(1, step > 0 ? 0 : -1),
                         call.integer(2, step > 0 ? kEnd : -kEnd), step);
  Objects part;
  for (int64_t i = 0; i < range.count; ++i) part.push_back(items.at(static_cast<size_t>(range.first + i * step)));
  return call.heap.make(call.peek(0).kind, std::move(part));
}

Object foldNumbers(AtenCall& call, const OpDef& op, Value* total) {
  Builder& build = call.tensors.build;
  for (const Object& item : itemsOf(call.at(0))) {
    if (!item.isNumber()) failKind(item, "a number");
    Value* number = call.tensors.read(item);
    if (&op == &op::Add && isFloat(number->type.element)) total = build.cast(total, Element::F32);
    total = build.binary(op, total, build.cast(number, total->type.element));
  }
  return Object::ofNumber(total);
}

Object importExtend(AtenCall& call, Builder& /*build*/) {
  const Objects more = itemsOf(call.at(1));
  call.heap.spend(more.size());
  Objects& items = editable(call);
  items.insert(items.end(), more.begin(), more.end());
  return call.at(0);
}

Object joinLists(AtenCall& call, const Objects& lists) {
  Objects joined;
  for (const Object& list : lists) {
    call.heap.spend(itemsOf(list).size());
    joined.insert(joined.end(), list.cell->items.begin(), list.cell->items.end());
  }
  return call.heap.make(Kind::List, std::move(joined));
}

Object importGetItem(AtenCall& call, Builder& build) {
  const Objects& items = itemsOf(call.at(0));
  if (call.peek(0).is(Kind::Dict)) {
    const size_t index = findEntry(items, key(call));
    if (index == 0) throw Raised{"a key is not in its dict"};
    return items[index];
  }
  if (!call.peek(1).is(Kind::Number) || items.empty()) return items[position(call.integer(1), items)];
  Values rows;
  for (const Object& item : items) {
    rows.push_back(build.unsqueeze(call.tensors.read(item), {0}));
    if (!sameShape(rows[0]->type, rows.back()->type)) failKind(call.at(1), "an index into tensors of several shapes");
  }
  Value* chosen = build.apply(op::Gather, {build.concat(rows, 0), call.indexes(1)}, {{attr::axis, 0}});
  if (!items[0].is(Kind::Tensor)) return Object::ofNumber(chosen);
  const Object tensor = call.tensors.fresh(chosen, false);
  for (const Object& item : items) call.tensors.entangle(tensor, item);
  return tensor;
}

Object importSetItem(AtenCall& call, Builder& /*build*/) {
  itemsOf(call.at(0));
  Objects& items = editable(call);
  if (call.peek(0).is(Kind::List)) {
    items[position(call.integer(1), items)] = call.at(2);
  } else if (const size_t index = findEntry(items, key(call))) {
    items[index] = call.at(2);
  } else {
    items.insert(items.end(), {key(call), call.at(2)});
  }
  return call.at(0);
}

Object importAppend(AtenCall& call, Builder& /*build*/) {
  editable(call).push_back(call.at(1));
  return call.at(0);
}

Object importInsert(AtenCall& call, Builder& /*build*/) {
  const int64_t size = std::ssize(itemsOf(call.at(0)));
  const int64_t index = call.integer(1);
  Objects& items = editable(call);
  call.heap.spend(items.size() / 8);
  items.insert(items.begin() + std::clamp<int64_t>(index < 0 ? index + size : index, 0, size), call.at(2));
  return Object::none();
}

Object importPop(AtenCall& call, Builder& /*build*/) {
  if (call.peek(0).is(Kind::Dict)) AtenCall::refuse("pop on a dict");
  const size_t index = position(call.integer(1, -1), itemsOf(call.at(0)));
  Objects& items = editable(call);
  const Object item = items[index];
  items.erase(items.begin() + static_cast<ptrdiff_t>(index));
  return item;
}

Object importReverse(AtenCall& call, Builder& /*build*/) {
  call.heap.spend(itemsOf(call.at(0)).size() / 8);
  std::ranges::reverse(editable(call));
  return Object::none();
}

Object importLen(AtenCall& call, Builder& build) {
  const Object x = call.at(0);
  if (x.is(Kind::Tensor)) return Object::ofNumber(build.dim(call.tensor(0), 0));
  if (x.is(Kind::Text)) return Object::ofInt(std::ssize(x.text));
  return Object::ofInt(std::ssize(itemsOf(x)) / (x.is(Kind::Dict) ? 2 : 1));
}

Object importContains(AtenCall& call, Builder& build) {
  const Objects& items = itemsOf(call.at(0));
  if (call.peek(0).is(Kind::Dict)) return Object::ofBool(findEntry(items, key(call)) != 0);
  Value* any = build.scalar(Element::Bool, 0);
  for (const Object& item : items) any = build.binary(op::Or, any, areEqual(call, item, call.at(1)));
  call.ignore(1);
  return Object::ofNumber(any);
}

Object importList(AtenCall& call, Builder& /*build*/) { return joinLists(call, {call.at(0)}); }
// Empty, or from another dict or a list of pairs.
Object importDict(AtenCall& call, Builder& /*build*/) {
  if (call.peek(0).is(Kind::Dict)) return call.heap.make(Kind::Dict, itemsOf(call.at(0)));
  const Object dict = call.heap.make(Kind::Dict, {});
  for (const Object& pair : call.has(0) ? itemsOf(call.at(0)) : Objects{}) {
    require(itemsOf(pair).size() == 2, "a dict is made of pairs");
    call.heap.spend(1 + dict.cell->items.size() / 8);
    call.apply("_set_item", {dict, pair.cell->items[0], pair.cell->items[1]});
  }
  return dict;
}

// With `first` and `count` picking the keys, the values or both.
template <size_t first, size_t count>
Object importEntries(AtenCall& call, Builder& /*build*/) {
  const Objects& items = itemsOf(call.at(0));
  Objects entries;
  for (size_t i = 0; i + 1 < items.size(); i += 2) {
    entries.push_back(count == 1 ? items[i + first] : call.heap.make(Kind::Tuple, {items[i], items[i + 1]}));
  }
  return call.heap.make(Kind::List, std::move(entries));
}

}  // namespace

Object applyToContainers(std::string_view name, AtenCall& call) {
  const Object a = call.peek(0);
  if (!a.isSequence() && !a.is(Kind::Text)) return {};
  if (name == "eq" || name == "ne") return compareLists(call, name == "eq");
  if (a.is(Kind::Text)) {
    return name == "add" ? Object::ofText(call.heap.keep(cat(call.text(0), call.text(1)))) : Object();
  }
  Builder& build = call.tensors.build;
  if (name == "sum") return foldNumbers(call, op::Add, build.scalar(Element::I64, 0));
  if (name == "all") return foldNumbers(call, op::And, build.scalar(Element::Bool, 1));
  if (name == "any") return foldNumbers(call, op::Or, build.scalar(Element::Bool, 0));
  if (name == "slice") return sliceList(call);
  if (name == "add") return joinLists(call, {call.at(0), call.at(1)});
  if (name == "add_") return importExtend(call, build);
  if (name == "copy") return importList(call, build);
  if (name != "mul") return {};
  const auto times = static_cast<size_t>(std::clamp<int64_t>(call.integer(1), 0, INT32_MAX));
  call.heap.spend(times);
  return joinLists(call, Objects(times, call.at(0)));
}

OpRows containerOps() {
  return {
      {"__getitem__", importGetItem},
      {"_set_item", importSetItem},
      {"append", importAppend, "In a loop that is decided at run time, the list may only go to `stack` or `cat`."},
      {"extend", importExtend},
      {"insert", importInsert},
      {"pop", importPop},
      {"reverse", importReverse},
      {"len", importLen},
      {"__contains__", importContains},
      {"list", importList},
      {"dict", importDict},
      {"keys", importEntries<0, 1>},
      {"values", importEntries<1, 1>},
      {"items", importEntries<0, 2>},
  };
}

}  // namespace tomnn::torch
