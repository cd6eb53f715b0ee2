#include "import/torch/pickle.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "import/torch/stored_tensor.hpp"
#include "ops/constants/recipes.hpp"
#include "support/text.hpp"

namespace tomnn::torch {
namespace {

// These only tag their first argument with a type.
constexpr std::array<std::string_view, 8> kTags{
    "torch._utils._rebuild_parameter_with_state", "torch._utils._rebuild_parameter",
    "torch.jit._pickle.restore_type_tag",         "torch.jit._pickle.build_intlist",
    "torch.jit._pickle.build_doublelist",         "torch.jit._pickle.build_boollist",
    "torch.jit._pickle.build_tensorlist",         "torch.device"};

void expect(bool holds, std::string_view what) {
  if (!holds) fail(Code::DamagedFile, cat("the archive's pickled state is damaged: ", what));
}

class Unpickler {
 public:
  Unpickler(std::string_view bytes, const FindStorage& findStorage, Heap& heap)
      : rest_(bytes), findStorage_(findStorage), heap_(heap) {}

  Object run() {
    for (char opcode = take(1)[0]; opcode != '.'; opcode = take(1)[0]) {
      heap_.spend(1);
      step(static_cast<uint8_t>(opcode));
    }
    return pop();
  }

 private:
  std::string_view take(uint64_t count) {
    expect(count <= rest_.size(), "it ends too early");
    const std::string_view bytes = rest_.substr(0, static_cast<size_t>(count));
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  uint64_t unsignedOf(size_t size) {
    expect(size <= 8, "a number has more than 64 bits");
    uint64_t number = 0;
    std::memcpy(&number, take(size).data(), size);
    return number;
  }

  Object signedOf(size_t size) {
    const uint64_t bits = unsignedOf(size);
    const size_t unused = size == 0 ? 0 : 64 - 8 * size;
    return Object::ofInt(static_cast<int64_t>(bits << unused) >> unused);
  }

  std::string_view line() {
    const std::string_view text = take(rest_.find('\n'));
    take(1);
    return text;
  }

  Objects popFrom(size_t first) {
    expect(first <= stack_.size(), "a value is missing");
    Objects items(stack_.begin() + static_cast<ptrdiff_t>(first), stack_.end());
    stack_.resize(first);
    return items;
  }
  Objects popLast(size_t count) { return popFrom(stack_.size() - count); }
  Object pop() { return popLast(1)[0]; }
  Objects popMarked() {
    expect(!marks_.empty(), "a mark is missing");
    const size_t mark = marks_.back();
    marks_.pop_back();
    return popFrom(mark);
  }
  Object& top() {
    expect(!stack_.empty(), "a value is missing");
    return stack_.back();
  }

  Object saved(Kind kind, Objects items = {}) {
    const Object object = heap_.make(kind, std::move(items));
    object.cell->isSaved = true;
    return object;
  }

  void extend(Kind kind, const Objects& items) {
    expect(top().is(kind) && (kind == Kind::List || items.size() % 2 == 0), "items do not fit their container");
    top().cell->items.insert(top().cell->items.end(), items.begin(), items.end());
  }

  void step(uint8_t opcode) {
    switch (opcode) {
      case 0x80: take(1); return;
      case '(': return marks_.push_back(stack_.size());
      case 'N': return stack_.push_back(Object::none());
      case 0x88:
      case 0x89: return stack_.push_back(Object::ofBool(opcode == 0x88));
      case 'K': return stack_.push_back(Object::ofInt(static_cast<int64_t>(unsignedOf(1))));
      case 'M': return stack_.push_back(Object::ofInt(static_cast<int64_t>(unsignedOf(2))));
      case 'J': return stack_.push_back(signedOf(4));
      case 0x8a: return stack_.push_back(signedOf(static_cast<size_t>(unsignedOf(1))));
      case 'G': return stack_.push_back(Object::ofFloat(std::bit_cast<double>(__builtin_bswap64(unsignedOf(8)))));
      case 'X': return stack_.push_back(Object::ofText(take(unsignedOf(4))));
      case ']': return stack_.push_back(saved(Kind::List));
      case '}': return stack_.push_back(saved(Kind::Dict));
      case ')': return stack_.push_back(saved(Kind::Tuple));
      case 't': return stack_.push_back(saved(Kind::Tuple, popMarked()));
      case 0x85:
      case 0x86:
      case 0x87: return stack_.push_back(saved(Kind::Tuple, popLast(opcode - 0x84U)));
      case 'a': return extend(Kind::List, popLast(1));
      case 'e': return extend(Kind::List, popMarked());
      case 's': return extend(Kind::Dict, popLast(2));
      case 'u': return extend(Kind::Dict, popMarked());
      case 'q':
      case 'r': memo_[unsignedOf(opcode == 'q' ? 1 : 4)] = top(); return;
      case 'h':
      case 'j': return recall(unsignedOf(opcode == 'h' ? 1 : 4));
      case 'c': return pushGlobal();
      case 'Q': top(); return;  // A storage stays the tuple that describes it.
      case 0x81:
      case 'R': return stack_.push_back(construct(popLast(2)));
      case 'b': return restore(pop());
      default: expect(false, cat("it has the unknown opcode ", opcode));
    }
  }

  void recall(uint64_t key) {
    const auto found = memo_.find(key);
    expect(found != memo_.end(), "it refers to a value that it does not hold");
    stack_.push_back(found->second);
  }

  void pushGlobal() {
    const std::string_view module = line();
    stack_.push_back({.kind = Kind::Name, .text = heap_.keep(cat(module, ".", line()))});
  }

  Object construct(const Objects& call) {
    expect(call[0].is(Kind::Name), "a constructor is missing");
    const std::string_view name = call[0].text;
    if (name.starts_with("__torch__.")) {
      if (!call[1].is(Kind::Tuple)) return call[1];  // An enum's member is its value.
      Object instance = saved(Kind::Instance);
      instance.text = name;
      return instance;
    }
    expect(call[1].is(Kind::Tuple), "arguments are missing");
    const Objects& arguments = call[1].cell->items;
    if (name == "collections.OrderedDict") return saved(Kind::Dict);
    if (std::ranges::count(kTags, name) > 0 && !arguments.empty()) return arguments[0];
    if (name == "torch._utils._rebuild_tensor_v2") return tensor(arguments);
    if (name == "torch._utils._rebuild_qtensor") return quantizedTensor(arguments);
    return Object::lost(heap_.keep(cat("the archive holds a value made by '", name, "', which is not supported")));
  }

  static Ints integers(const Object& tuple) {
    expect(tuple.is(Kind::Tuple), "a tensor has no shape");
    Ints numbers;
    for (const Object& item : tuple.cell->items) numbers.push_back(item.is(Kind::Int) ? item.integer : -1);
    return numbers;
  }

  Object tensor(const Objects& arguments) {
    expect(arguments.size() >= 4 && arguments[0].is(Kind::Tuple) && arguments[0].cell->items.size() >= 3,
           "a tensor has no storage");
    const Objects& storage = arguments[0].cell->items;
    const StoredTensor stored{storage[1].text, findStorage_ ? findStorage_(storage[2].text) : FileRange(),
                              arguments[1].integer, integers(arguments[2]), integers(arguments[3])};
    return stored.load(heap_, !findStorage_);
  }

  // After the strides comes (scheme, scale, zero point), or (scheme, scales, zero points, axis).
  Object quantizedTensor(const Objects& arguments) {
    const Object codes = tensor(arguments);
    if (!codes.is(Kind::Tensor)) return codes;
    ConstantPtr& stored = codes.cell->stored;
    expect(arguments.size() > 4 && arguments[4].is(Kind::Tuple) && arguments[4].cell->items.size() >= 3,
           "a quantised tensor has no scale");
    if (stored->element() != Element::I8 && stored->element() != Element::U8)
      return Object::lost("quantised tensors of more than 8 bits are not supported");
    const Objects& scheme = arguments[4].cell->items;
    const auto parameter = [&](const Object& given) {
      if (given.isKnownNumber()) return floatConstant({}, Floats{static_cast<float>(given.real)});
      const auto axis = static_cast<size_t>(scheme.back().integer);
      expect(given.is(Kind::Tensor) && axis < stored->dims().size() && stored->count() > 0 &&
                 given.cell->stored->count() == stored->dims()[axis],
             "a quantised tensor's scales do not fit it");
      Ints dims(stored->dims().size(), 1);
      dims[axis] = stored->dims()[axis];
      return recipe::reshaped(recipe::cast(given.cell->stored, Element::F32), dims);
    };
    expect(scheme[1].isKnownNumber() == scheme[2].isKnownNumber(), "a quantised tensor's scales do not fit it");
    if (scheme[1].isKnownNumber())
      codes.cell->grid = {static_cast<float>(scheme[1].real), scheme[2].integer, stored->element()};
    stored = recipe::dequantized(stored, parameter(scheme[1]), parameter(scheme[2]), 8);
    return codes;
  }

  void restore(const Object& state) {
    if (top().is(Kind::Lost) || top().is(Kind::Dict)) return;  // A state_dict's own attributes are versions.
    expect(top().is(Kind::Instance), "a state has no object");
    top().cell->items = state.is(Kind::Dict) ? state.cell->items : Objects{state};
    if (!state.is(Kind::Dict)) heap_.unrestored.push_back(top());
    heap_.spend(top().cell->items.size());
  }

  std::string_view rest_;
  const FindStorage& findStorage_;
  Heap& heap_;
  Objects stack_;
  std::vector<size_t> marks_;
  std::map<uint64_t, Object> memo_;
};

}  // namespace

Object unpickle(std::string_view bytes, const FindStorage& findStorage, Heap& heap) {
  return Unpickler(bytes, findStorage, heap).run();
}

}  // namespace tomnn::torch
