#include "mnn/file/write/denormals.hpp"

#include "kernels/cast.hpp"

namespace tomnn {
namespace {

class Flushed final : public Constant {
 public:
  explicit Flushed(ConstantPtr floats) : Constant(Element::F32, floats->dims()), floats_(std::move(floats)) {}

  void read(int64_t first, int64_t count, void* out) const override {
    floats_->read(first, count, out);
    kernels::flushDenormals(static_cast<float*>(out), static_cast<size_t>(count));
  }
  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override {
    floats_->collectReads(first, count, ranges);
  }
  uint64_t identity() const override { return floats_->identity(); }

 private:
  ConstantPtr floats_;
};

}  // namespace

ConstantPtr withoutDenormals(ConstantPtr floats) { return std::make_shared<Flushed>(std::move(floats)); }

}  // namespace tomnn
