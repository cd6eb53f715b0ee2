// Contrast, hue and saturation. The channels are along the last axis.
#include "import/tensorflow/table.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::tensorflow {
namespace {

Value* channel(Builder& build, Value* x, int64_t index) { return build.slice(x, -1, index, index + 1); }

Value* fractionOf(Builder& build, Value* x) { return build.sub(x, build.unary(op::Floor, x)); }

// Each has one channel. The hue is in turns.
struct Color {
  Color(Builder& build, Value* rgb) : value(build.reduce(op::ReduceMax, rgb, {-1}, true)) {
    range = build.sub(value, build.reduce(op::ReduceMin, rgb, {-1}, true));
    const Values parts{channel(build, rgb, 0), channel(build, rgb, 1), channel(build, rgb, 2)};
    Value* divisor = build.select(build.greater(range, 0), range, 1);
    const auto sextant = [&](size_t largest) {
      return build.add(build.div(build.sub(parts[(largest + 1) % 3], parts[(largest + 2) % 3]), divisor), 2 * largest);
    };
    hue = sextant(2);
    for (const size_t largest : {1U, 0U}) {
      Value* own = sextant(largest);
      hue = build.select(build.less(parts[largest], value), hue, own);
    }
    hue = fractionOf(build, build.div(hue, 6));
    Value* isLit = build.greater(value, 0);
    saturation = build.select(isLit, build.div(range, build.select(isLit, value, 1)), 0);
  }

  Value* value;
  Value* range;
  Value* hue;
  Value* saturation;
};

Value* rgbOf(Builder& build, Value* hue, Value* range, Value* value) {
  Value* distances = build.unary(op::Abs, build.sub(build.mul(hue, 6), build.floats({3}, {3, 2, 4})));
  Value* ramps = build.mul(distances, build.floats({3}, {-1, 1, 1}));
  return build.sub(value, build.mul(build.clamp(build.add(ramps, build.floats({3}, {2, -1, -1})), 0, 1), range));
}

Value* toHsv(Builder& build, Value* rgb) {
  const Color color(build, rgb);
  return build.concat({color.hue, color.saturation, color.value}, -1);
}

Value* fromHsv(Builder& build, Value* hsv) {
  const Values parts{channel(build, hsv, 0), channel(build, hsv, 1), channel(build, hsv, 2)};
  return rgbOf(build, parts[0], build.mul(parts[1], parts[2]), parts[2]);
}

Value* adjustHue(Builder& build, Value* rgb, Value* turns) {
  const Color color(build, rgb);
  return rgbOf(build, fractionOf(build, build.add(color.hue, turns)), color.range, color.value);
}

Value* adjustSaturation(Builder& build, Value* rgb, Value* factor) {
  const Color color(build, rgb);
  return rgbOf(build, color.hue, build.mul(build.clamp(build.mul(color.saturation, factor), 0, 1), color.value),
               color.value);
}

Value* adjustContrast(Builder& build, Value* image, Value* factor) {
  Value* mean = build.reduce(op::ReduceMean, image, {-3, -2}, true);
  return build.add(build.mul(build.sub(image, mean), factor), mean);
}

}  // namespace

OpRows colorOps() {
  return {
      {"RGBToHSV", toHsv},
      {"HSVToRGB", fromHsv},
      {"AdjustHue", adjustHue},
      {"AdjustSaturation", adjustSaturation},
      {"AdjustContrastv2", adjustContrast},
  };
}

}  // namespace tomnn::tensorflow
