#include "import/tflite/flex.hpp"

#include "import/tensorflow/lone_node.hpp"
#include "import/tensorflow/regions.hpp"
#include "import/tflite/flex_map.hpp"
#include "ops/builders/complex.hpp"

namespace tomnn::tflite {
namespace {

tensorflow::Items forTensorFlow(Builder& build, const Items& items) {
  tensorflow::Items converted;
  for (const Item& item : items) {
    if (item.value == nullptr && !item.list) fail(Code::UnsupportedType, "a resource is not supported here");
    converted.push_back(item.list ? tensorflow::Item(*item.list)
                        : item.imaginary != nullptr
                            ? tensorflow::Item::complex(compose::complex::of(build, item.value, item.imaginary))
                            : tensorflow::Item(item.value));
  }
  return converted;
}

Items fromTensorFlow(Builder& build, const tensorflow::Items& items) {
  Items converted;
  for (const tensorflow::Item& item : items) {
    require(item.tensor != nullptr || item.array, "a result is missing");
    Item& own = converted.emplace_back(item.isComplex ? compose::complex::realPart(build, item.tensor) : item.tensor);
    if (item.isComplex) own.imaginary = compose::complex::imaginaryPart(build, item.tensor);
    if (item.array) own.list = std::make_shared<tensorflow::TensorArray>(*item.array);
  }
  return converted;
}

Items importFlex(LiteNode& node, Builder& build) {
  const std::string definition = readFlexNode(node.customOptions());
  const tensorflow::Items inputs = forTensorFlow(build, node.items());
  return fromTensorFlow(
      build, tensorflow::importLoneNode(node.name().substr(4), definition, inputs, build, node.importer().options));
}

}  // namespace

const OpRow* findFlexOp(const OpCode& code) {
  static const OpRow kRow{{}, importFlex, OpKind::Complex};
  return code.isCustom && code.name.starts_with("Flex") && tensorflow::readsOp(std::string_view(code.name).substr(4))
             ? &kRow
             : nullptr;
}

Items buildListLoop(Builder& build, const Items& initial, const Step& test, const Step& body) {
  tensorflow::Faults faults;
  const auto next = [&](const Step& step, const tensorflow::Items& items) {
    return forTensorFlow(build, step(fromTensorFlow(build, items)));
  };
  const auto goesOn = [&](const tensorflow::Items& items) {
    const tensorflow::Items answers = next(test, items);
    require(answers.size() == 1, "a condition must be one tensor");
    return answers[0];
  };
  return fromTensorFlow(build, tensorflow::Regions(build, faults)
                                   .buildWhile({}, forTensorFlow(build, initial), goesOn,
                                               [&](const tensorflow::Items& items) { return next(body, items); }));
}

Items buildListChoice(Builder& build, Value* selector, size_t ways, const std::function<Items(size_t way)>& buildWay) {
  tensorflow::Faults faults;
  return fromTensorFlow(build, tensorflow::Regions(build, faults).buildChoice({}, selector, ways, [&](size_t way) {
    return forTensorFlow(build, buildWay(way));
  }));
}

}  // namespace tomnn::tflite
