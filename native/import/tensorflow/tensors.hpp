// TensorFlow's element types, which go by their numbers in its DataType, and its tensors as constants.
#pragma once

#include <string_view>

#include "import/tensorflow/model.hpp"
#include "ir/constant.hpp"

namespace tomnn::tensorflow {

// Its number among the data types.
inline constexpr int64_t kDouble = 2;

inline constexpr int64_t kFloat = 1;
inline constexpr int64_t kInt32 = 3;
inline constexpr int64_t kInt64 = 9;
inline constexpr int64_t kComplex64 = 8;
inline constexpr int64_t kComplex128 = 18;

// From a name such as "DT_FLOAT"; 0 for an unknown one.
int64_t dataTypeNamed(std::string_view name);
// Such as "float32".
std::string_view dataTypeName(int64_t dataType);
std::string_view dataTypeName(Element element);
// Every floating-point type is carried as F32. Fails with Code::UnsupportedType for what is not a real number.
Element elementOf(int64_t dataType);
Type declaredType(int64_t dataType, const ShapeProto& shape);

// A complex one has its two parts along a last axis.
ConstantPtr decodeTensor(const TensorProto& tensor, const std::shared_ptr<const File>& file);

}  // namespace tomnn::tensorflow
