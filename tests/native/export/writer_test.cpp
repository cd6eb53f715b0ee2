#include <numeric>

#include "export/lowered_graph.hpp"
#include "mnn/file/write/net_record.hpp"
#include "mnn/file/write/serializer.hpp"

namespace tomnn::test {
namespace {

using Writer = LoweredGraph;
using Int32s = std::vector<int32_t>;

TEST_F(Writer, DeclaresTheInterface) {
  Value* image = input("image", {Element::F32, Dims{Dim::unknown(), 3}});
  input("ids", {Element::I64, Dims{}})->layout = Layout::NHWC;
  Value* first = add(mnn_op::Identity, {image});
  Value* second = add(mnn_op::BinaryOp, {first, image}, {{"opType", "REALDIV"}});
  first->name = "b";
  second->name = "a";
  graph.main().terminator().setOperands({second, first});
  graph.metadata = {{"author", "me"}, {"blank", ""}};
  options.bizCode = "demo";

  const wire::Net& net = write();
  EXPECT_EQ(namesOf(net.tensorName()), (Names{"image", "ids", "b", "a"}));
  EXPECT_EQ(namesOf(net.outputName()), (Names{"a", "b"}));
  EXPECT_EQ(net.bizCode()->str(), "demo");
  EXPECT_EQ(net.sourceType(), wire::NetSource_ONNX);
  EXPECT_EQ(net.extraInfo()->version()->str(), "3.6.1");
  EXPECT_EQ(net.subgraphs(), nullptr);
  const auto& metadata = *flatbuffers::GetRoot<wire::Extra>(net.extraInfo()->buffer()->data())->attr();
  EXPECT_EQ(metadata[0]->key()->str() + metadata[0]->s()->str() + metadata[1]->s()->str(), "authorme");

  const auto& ops = *net.oplists();
  EXPECT_EQ(listOf(ops[0]->main_as_Input()->dims()), (Int32s{-1, 3}));
  EXPECT_EQ(ops[0]->main_as_Input()->dformat(), wire::MNN_DATA_FORMAT_NCHW);
  EXPECT_EQ(ops[1]->main_as_Input()->dims(), nullptr);
  EXPECT_EQ(ops[1]->main_as_Input()->dtype(), wire::DataType_DT_INT32);
  EXPECT_EQ(ops[1]->main_as_Input()->dformat(), wire::MNN_DATA_FORMAT_NHWC);
  EXPECT_EQ(ops[2]->main_type(), wire::OpParameter_NONE);
  EXPECT_EQ(ops[3]->name()->str(), "a");
  EXPECT_EQ(ops[3]->type(), wire::OpType_BinaryOp);
  EXPECT_EQ(ops[3]->main_as_BinaryOp()->opType(), wire::BinaryOpOperation_REALDIV);
  EXPECT_EQ(listOf(ops[3]->inputIndexes()), (Int32s{2, 0}));
  for (const wire::Op* op : ops) EXPECT_EQ(op->defaultDimentionFormat(), wire::MNN_DATA_FORMAT_NCHW);
  Report report;
  MnnWriter(graph, options).describe(report);
  EXPECT_EQ(report.ops, (OpCounts{{"BinaryOp", 1}, {"Identity", 1}, {"Input", 2}}));
}

TEST_F(Writer, MakesNamesUniqueAndLetsOutputsKeepTheirs) {
  Value* value = input("x");
  for (const char* name : {"y", "", "y_1", "x", "y"}) {
    value = add(mnn_op::Identity, {value});
    value->name = name;
  }
  graph.main().terminator().setOperands({value});
  EXPECT_EQ(namesOf(write().tensorName()), (Names{"x", "y_2", "Identity_1", "y_1", "x_1", "y"}));
}

TEST_F(Writer, SerialisesNestedTablesAndOmitsWhatIsEmpty) {
  const ConstantPtr weights = randomConstant({6});
  add(mnn_op::Convolution, {input("x")},
      {{"common.padMode", "SAME"},
       {"weight", weights},
       {"common.relu", true},
       {"common.pads", Ints{1, 2, 3, 4}},
       {"common.outPads", Ints{}},
       {"symmetricQuan.clampMin", 0},
       {"bias", Floats{0.5f}}});
  const wire::Convolution2D& table = *writeLastOp().main_as_Convolution2D();
  EXPECT_EQ(table.common()->padMode(), wire::PadMode_SAME);
  EXPECT_TRUE(table.common()->relu());
  EXPECT_EQ(listOf(table.common()->pads()), (Int32s{1, 2, 3, 4}));
  EXPECT_EQ(table.common()->outPads(), nullptr);
  EXPECT_EQ(table.symmetricQuan()->clampMin(), 0);
  EXPECT_EQ(listOf(table.weight()), toFloats(*weights));
  EXPECT_EQ(listOf(table.bias()), Floats{0.5f});
  EXPECT_EQ(table.quanParameter(), nullptr);
}

TEST_F(Writer, WritesATableThatHasNoFieldSet) {
  add(mnn_op::MatMul, {input("x")});
  EXPECT_NE(writeLastOp().main_as_MatMul(), nullptr);
}

TEST_F(Writer, RefusesWhatTheSchemaDoesNotHave) {
  Node& node = *add(mnn_op::Pooling, {input("x")})->producer();
  for (const Attribute& wrong :
       {Attribute("size", 1), Attribute("type", "MEDIAN"), Attribute("padX", 1.5f), Attribute("pads", 1),
        Attribute("padX.y", 1), Attribute("pads", randomConstant({1}))}) {
    node.attributes = {wrong};
    EXPECT_EQ(failureOfWriting(), Code::Internal) << wrong.name;
  }
  node.attributes = {{"kernelX", int64_t{1} << 31}};
  EXPECT_EQ(failureOfWriting(), Code::ValueOutOfRange);
}

TEST_F(Writer, StoresConstantsInTheRuntimesTypes) {
  constant(intConstant(Element::I64, {3}, Ints{INT64_MIN, -2, INT64_MAX}));
  constant(intConstant(Element::U64, {2}, Ints{7, INT64_MAX}));
  constant(intConstant(Element::Bool, {2}, Ints{1, 0}));
  constant(intConstant(Element::I8, {3}, Ints{-1, 2, 3}));
  constant(intConstant(Element::U8, {}, Ints{255}));
  constant(floatConstant({0, 2}, {}));
  const auto& ops = *write().oplists();
  EXPECT_EQ(listOf(ops[0]->main_as_Blob()->int32s()), (Int32s{INT32_MIN, -2, INT32_MAX}));
  EXPECT_EQ(listOf(ops[1]->main_as_Blob()->int32s()), (Int32s{7, INT32_MAX}));
  EXPECT_EQ(listOf(ops[2]->main_as_Blob()->int32s()), (Int32s{1, 0}));
  EXPECT_EQ(ops[2]->main_as_Blob()->dataType(), wire::DataType_DT_INT32);
  EXPECT_EQ(listOf(ops[3]->main_as_Blob()->int8s()), (std::vector<int8_t>{-1, 2, 3}));
  EXPECT_EQ(listOf(ops[4]->main_as_Blob()->uint8s()), std::vector<uint8_t>{255});
  EXPECT_EQ(ops[4]->main_as_Blob()->dims(), nullptr);
  EXPECT_EQ(listOf(ops[5]->main_as_Blob()->dims()), (Int32s{0, 2}));
  EXPECT_EQ(ops[5]->main_as_Blob()->float32s(), nullptr);
}

TEST_F(Writer, FlattensRegionsNestedFirstAndSharesTheirWeights) {
  const ConstantPtr shared = randomConstant({5});
  Value* x = input("x");
  constant(shared);
  Node& loop = *add(mnn_op::While, {x, x, x})->producer();
  Region& body = graph.createRegion();
  loop.addRegion(body);
  for (int index = 0; index < 3; ++index) body.addArgument({}, "x");
  region = &body;
  Value* stacked = add(mnn_op::While, {body.arguments()[1], body.arguments()[2]});
  body.terminator().setOperands({body.arguments()[1], stacked});
  region = &graph.createRegion();
  stacked->producer()->addRegion(*region);
  for (int index = 0; index < 2; ++index) region->addArgument({}, "x");
  region->terminator().setOperands({region->arguments()[1], constant(shared)});

  const wire::Net& net = write();
  const auto& graphs = *net.subgraphs();
  ASSERT_EQ(graphs.size(), 2U);
  const wire::WhileParam& whileParam = *net.oplists()->Get(2)->main_as_WhileParam();
  EXPECT_EQ(whileParam.body_graph()->str(), graphs[1]->name()->str());
  EXPECT_EQ(whileParam.cond_graph(), nullptr);
  EXPECT_EQ(listOf(graphs[1]->inputs()), (Int32s{0, 1, 2}));
  EXPECT_EQ(listOf(graphs[1]->outputs()), (Int32s{1, 3}));
  EXPECT_EQ(graphs[1]->nodes()->Get(3)->main_as_WhileParam()->body_graph()->str(), graphs[0]->name()->str());
  EXPECT_EQ(graphs[0]->nodes()->Get(2)->main_as_Blob()->float32s(), net.oplists()->Get(1)->main_as_Blob()->float32s());

  region->terminator().setOperands({region->arguments()[1], x});
  EXPECT_EQ(failureOfWriting(), Code::Internal) << "A region may not use a value from outside";
}

// Each element is its index.
class CountingFile final : public File {
 public:
  const std::string& path() const override { return path_; }
  uint64_t size() const override { return uint64_t{1} << 40; }
  void read(uint64_t offset, std::span<std::byte> out) const override {
    reads.emplace_back(offset, out.size());
    const std::span elements(reinterpret_cast<int32_t*>(out.data()), out.size() / 4);
    std::iota(elements.begin(), elements.end(), static_cast<int32_t>(offset / 4));
  }

  mutable std::vector<std::pair<uint64_t, uint64_t>> reads;

 private:
  std::string path_ = "counting";
};

TEST_F(Writer, ReadsInSmallStepsJustWhatItAnnounced) {
  constexpr int64_t kCount = 3'000'001;
  const auto file = std::make_shared<CountingFile>();
  constant(fileConstant(Element::I32, {7}, file, 400));
  constant(fileConstant(Element::I32, {kCount}, file, 0));
  for (const bool external : {false, true}) {
    options.saveExternalData = external;
    MnnWriter writer(graph, options);
    for (bool more = true; more; file->reads.clear()) {
      EXPECT_TRUE(file->reads.empty());
      decltype(file->reads) announced;
      for (const FileRange& range : writer.upcomingReads()) announced.emplace_back(range.offset, range.size);
      const uint64_t before = writer.bytesWritten();
      more = writer.step(model, weightFile);
      EXPECT_EQ(file->reads, announced);
      EXPECT_LT(writer.bytesWritten() - before, 9U << 20);
    }
  }
  options.saveExternalData = false;
  Int32s expected(kCount);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_TRUE(listOf(writeLastOp().main_as_Blob()->int32s()) == expected);
}

TEST_F(Writer, MovesWeightsToASecondFileOnRequest) {
  const ConstantPtr weights = randomConstant({2, 3, 1, 1}), table = randomConstant({1025});
  convolution(weights);
  convolution(weights);
  constant(table);
  options.saveExternalData = true;
  const auto& ops = *write().oplists();
  EXPECT_NE(ops[0]->main_as_Blob()->float32s(), nullptr);
  for (const int index : {1, 3}) {
    EXPECT_EQ(listOf(ops[index]->main_as_Convolution2D()->external()), (Ints{0, 24, 8}));
    EXPECT_EQ(ops[index]->main_as_Convolution2D()->weight(), nullptr);
  }
  EXPECT_EQ(listOf(ops[4]->main_as_Blob()->external()), (Ints{32, 4100}));
  EXPECT_EQ(std::memcmp(weightFile.bytes().data(), weights->resident(), 24), 0);
  EXPECT_EQ(std::memcmp(weightFile.bytes().data() + 32, table->resident(), 4100), 0);
  EXPECT_TRUE(remarks.empty());
}

TEST_F(Writer, MovesWeightsByItselfBeforeTwoGibibytes) {
  const auto file = std::make_shared<CountingFile>();
  const auto addGibibyte = [&](uint64_t offset) { constant(fileConstant(Element::F32, {1 << 28}, file, offset)); };
  addGibibyte(0);
  EXPECT_EQ(MnnWriter(graph, options).weightBytes(), 0U);
  for (const uint64_t offset : {4, 8, 12, 16}) addGibibyte(offset);
  const MnnWriter writer(graph, options);
  EXPECT_EQ(writer.weightBytes(), uint64_t{5} << 30);
  EXPECT_LT(writer.modelBytes(), 1024U);
  ASSERT_EQ(writer.remarks().size(), 1U);
  EXPECT_EQ(writer.remarks()[0].code, Code::ExternalData);

  options.fp16 = true;
  EXPECT_EQ(failureOfWriting(), Code::LimitExceeded) << "Half constants must stay in the model file";
}

TEST_F(Writer, RefusesATensorOfTwoGibibytes) {
  constant(fileConstant(Element::F32, {1 << 29}, std::make_shared<CountingFile>(), 0));
  EXPECT_EQ(failureOfWriting(), Code::LimitExceeded);
}

TEST_F(Writer, RefusesTheFirstTableThatTheVerifierWould) {
  Value* condition = convolution(randomConstant({1, 1, 1, 1}));
  Node& choice = *add(mnn_op::If, {condition, input("x")})->producer();
  for (int index = 0; index < 2; ++index) {
    Region& branch = graph.createRegion();
    choice.addRegion(branch);
    branch.terminator().setOperands({branch.addArgument({})});
  }
  write();
  for (flatbuffers::uoffset_t limit = 1; limit < 30; ++limit) {
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(model.bytes().data()), model.bytes().size(),
                                   {.max_tables = limit});
    const LayerSettings layers;
    Compressor compressor(options, layers);
    PayloadStream tail;
    WeightStorage storage(compressor, nullptr, tail, false);
    EXPECT_EQ(failureCodeOf([&] { serialize(netOf(graph, options, storage), tail, limit); }),
              wire::VerifyNetBuffer(verifier) ? std::nullopt : std::optional(Code::LimitExceeded));
  }
}

}  // namespace
}  // namespace tomnn::test
