#include "mnn/file/write/record_builder.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "mnn/file/write/stored_weights.hpp"
#include "mnn/file/write/table_builder.hpp"

namespace tomnn {
namespace {

using flatbuffers::Offset;
using flatbuffers::uoffset_t;

constexpr int64_t kLongestInlineVector = 256;  // In bytes.

class RecordBuilder {
 public:
  RecordBuilder(const StoredNet& net, RecordStorage storage, PayloadStream& tail)
      : net_(net), storage_(storage), tail_(tail), tables_(builder_, tail) {}

  NetStructure build() {
    builder_.Finish(Offset<void>(buildBody(net_.root, "oplists")));
    return {builder_.Release(), std::move(opCounts_)};
  }

 private:
  // A field whose vector, string or table is made, so that only the table's own bytes are left to write.
  struct Slot {
    enum class Kind : uint8_t { Number, Offset, TailPosition };
    const reflection::Field* field;
    Kind kind;
    uint64_t bits;
  };
  // A field that the caller has built.
  struct Given {
    std::string_view name = {};
    uoffset_t offset = 0;
  };

  uoffset_t buildBody(const Record& body, const char* opList) {
    // Beside quantisation entries, compressed weights switch a convolution to int8.
    const bool mayStore = storage_.weights != nullptr && net_.root.member("usage") == "INFERENCE" &&
                          std::ranges::none_of(body.records("extraTensorDescribe"),
                                               [](const Record& entry) { return entry.has("quantInfo"); });
    subgraph_ = &body == &net_.root ? std::string_view() : body.text("name");
    std::vector<Offset<void>> ops;
    for (const Record& op : body.records(opList)) ops.emplace_back(buildOp(op, mayStore));
    return buildTable(body, {opList, builder_.CreateVector(ops).o});
  }

  uoffset_t buildOp(const Record& op, bool mayStore) {
    ++opCounts_[std::string(op.member("type"))];
    if (const Node* node = mayStore ? weightedNodeOf(op, net_.weights, scratch_) : nullptr) {
      const Layer layer{*node, op.text("name"), subgraph_};
      const Fields fields =
          node->is(op::Constant) ? storage_.weights->fieldsOfConstant(layer) : storage_.weights->fieldsOfOp(layer);
      return buildTable(op, {"main", tables_.build(op.child("main")->type(), fields).o});
    }
    if (storage_.external == nullptr) return buildTable(op, {});
    if (const Record* parameter = externalParameterOf(op))
      return buildTable(op, {"main", buildTable(withDataMoved(*parameter), {})});
    return mayStore && holdsItsCodes(op) ? buildTable(op, {"main", buildTable(withCodesMoved(*op.child("main")), {})})
                                         : buildTable(op, {});
  }

  static const char* scalesFieldOf(const Record& stored) {
    return stored.member("scaleStorage") == "FP16" ? "alphaFp16" : "alpha";
  }

  static bool holdsItsCodes(const Record& op) {
    const Record* table = op.child("main");
    if (table == nullptr || table->type() != "Convolution2D" || table->has("symmetricQuan") || op.has("externalPath") ||
        op.ints("inputIndexes").size() != 1) {
      return false;
    }
    const Record* stored = table->child("quanParameter");
    return stored != nullptr && stored->integer("type") == 1 && stored->numbers("buffer") &&
           stored->numbers(scalesFieldOf(*stored)) && table->numbers("bias");
  }

  Record withCodesMoved(Record convolution) const {
    Record& stored = *convolution.child("quanParameter");
    std::vector<PayloadPtr> run;
    Ints offsetAndSizes{0};
    for (const char* field : {"buffer", scalesFieldOf(stored)}) {
      run.push_back(bytesOf(stored.numbers(field)));
      offsetAndSizes.push_back(static_cast<int64_t>(run.back()->byteSize()));
      stored.remove(field);
    }
    offsetAndSizes.front() = static_cast<int64_t>(storage_.external->addRun(run));
    // The bias stays in the model file, and there are no sparse indexes.
    offsetAndSizes.insert(offsetAndSizes.end(), {0, 0});
    convolution.setInts("external", offsetAndSizes);
    return convolution;
  }

  Record withDataMoved(Record parameter) const {
    Ints offsetAndSizes = parameter.ints("external");
    const int64_t size = std::accumulate(offsetAndSizes.begin() + 1, offsetAndSizes.end(), int64_t{0});
    const PayloadPtr data = bytesOf(fileConstant(Element::U8, {size}, net_.weights, offsetAndSizes.front()));
    offsetAndSizes.front() = static_cast<int64_t>(storage_.external->addRun({&data, 1}));
    parameter.setInts("external", offsetAndSizes);
    return parameter;
  }

  uoffset_t buildTable(const Record& record, Given given) {
    std::vector<const Record::Entry*> entries;
    for (const Record::Entry& entry : record.entries) entries.push_back(&entry);
    // In the schema's order, so that equal models give equal files whichever form they came in.
    std::ranges::sort(entries, {}, [](const Record::Entry* entry) { return entry->field->id(); });
    std::vector<Slot> slots;
    for (const Record::Entry* entry : entries) {
      const reflection::Field& field = *entry->field;
      slots.push_back(field.name()->string_view() == given.name
                          ? Slot{&field, Slot::Kind::Offset, given.offset}
                          : std::visit([&](const auto& value) { return this->prepare(field, value); }, entry->value));
    }
    const uoffset_t start = builder_.StartTable();
    for (const Slot& slot : slots) write(slot);
    return builder_.EndTable(start);
  }

  static Slot prepare(const reflection::Field& field, int64_t number) {
    return {&field, Slot::Kind::Number, static_cast<uint64_t>(number)};
  }

  static Slot prepare(const reflection::Field& field, float number) {
    return {&field, Slot::Kind::Number, std::bit_cast<uint32_t>(number)};
  }

  Slot prepare(const reflection::Field& field, const std::string& text) {
    return {&field, Slot::Kind::Offset, builder_.CreateSharedString(text).o};
  }

  Slot prepare(const reflection::Field& field, const Texts& texts) {
    std::vector<Offset<flatbuffers::String>> items;
    for (const std::string& text : texts) items.push_back(builder_.CreateSharedString(text));
    return {&field, Slot::Kind::Offset, builder_.CreateVector(items).o};
  }

  Slot prepare(const reflection::Field& field, const Records& records) {
    std::vector<Offset<void>> items;
    for (const Record& record : records)
      items.emplace_back(record.type() == "SubGraphProto" ? buildBody(record, "nodes") : buildTable(record, {}));
    const bool isList = field.type()->base_type() == reflection::Vector;
    return {&field, Slot::Kind::Offset, isList ? builder_.CreateVector(items).o : items.front().o};
  }

  Slot prepare(const reflection::Field& field, const ConstantPtr& numbers) {
    const size_t width = sizeOf(numbers->element());
    // The survey follows an op's tensors in the structure, and the tail is aligned to four bytes only.
    const bool listsTensors = field.name()->string_view().ends_with("putIndexes");
    if (numbers->byteSize() > kLongestInlineVector && !listsTensors && width <= sizeof(uoffset_t))
      return {&field, Slot::Kind::TailPosition, tail_.addVector(bytesOf(numbers), width)};
    uint8_t* bytes = nullptr;
    const uoffset_t vector = builder_.CreateUninitializedVector(numbers->count(), width, width, &bytes);
    if (numbers->count() > 0) numbers->read(0, numbers->count(), bytes);
    return {&field, Slot::Kind::Offset, vector};
  }

  void write(const Slot& slot) {
    const reflection::Field& field = *slot.field;
    if (slot.kind == Slot::Kind::Offset)
      return builder_.AddOffset(field.offset(), Offset<void>(static_cast<uoffset_t>(slot.bits)));
    if (slot.kind == Slot::Kind::TailPosition) {
      // The builder works backwards, so its size is the distance to the tail.
      builder_.Align(sizeof(uoffset_t));
      return builder_.AddElement(field.offset(),
                                 static_cast<uoffset_t>(builder_.GetSize() + sizeof(uoffset_t) + slot.bits));
    }
    const Element element = net_schema::elementOf(field);
    const uint64_t usual = isFloat(element) ? std::bit_cast<uint32_t>(static_cast<float>(field.default_real()))
                                            : static_cast<uint64_t>(field.default_integer());
    if (slot.bits == usual) return;
    switch (sizeOf(element)) {
      case 1: return builder_.AddElement(field.offset(), static_cast<uint8_t>(slot.bits));
      case 2: return builder_.AddElement(field.offset(), static_cast<uint16_t>(slot.bits));
      case 4: return builder_.AddElement(field.offset(), static_cast<uint32_t>(slot.bits));
      default: return builder_.AddElement(field.offset(), slot.bits);
    }
  }

  const StoredNet& net_;
  RecordStorage storage_;
  PayloadStream& tail_;
  flatbuffers::FlatBufferBuilder builder_;
  TableBuilder tables_;
  Graph scratch_;
  std::string_view subgraph_;  // Whose ops are being built.
  OpCounts opCounts_;
};

}  // namespace

NetStructure buildStoredNet(const StoredNet& net, RecordStorage storage, PayloadStream& tail) {
  return RecordBuilder(net, storage, tail).build();
}

}  // namespace tomnn
