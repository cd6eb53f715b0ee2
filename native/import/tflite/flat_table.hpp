// Reads the tables of schema/tflite.fbs from a file. What is out of bounds fails with Code::DamagedFile.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "import/common/paged_file.hpp"
#include "ir/attributes.hpp"
#include "ir/constant.hpp"

namespace reflection {
struct Field;
struct Object;
}  // namespace reflection

namespace tomnn::tflite {

[[noreturn]] void failDamaged(std::string_view what);

// Where a vector's elements are in the file.
struct Extent {
  uint64_t offset = 0;
  uint64_t count = 0;
};

std::string bytesAt(PagedFile& file, Extent extent);

// A table that is absent has the default in every field.
class FlatTable {
 public:
  FlatTable() = default;
  static FlatTable root(PagedFile& file);
  static FlatTable absent(std::string_view type);

  bool isPresent() const { return file_ != nullptr; }
  // Empty for a union's member that the schema leaves out.
  std::string_view type() const;
  // Whether the file sets a field that comes after all those of the schema.
  bool hasUnknownField() const;

  int64_t integer(const char* name) const;
  bool flag(const char* name) const { return integer(name) != 0; }
  float real(const char* name) const;
  std::string text(const char* name) const;
  Ints ints(const char* name) const;
  Floats reals(const char* name) const;
  Extent extent(const char* name) const;
  // Of a table or a union.
  FlatTable table(const char* name) const;
  std::vector<FlatTable> tables(const char* name) const;
  // The fields that are single numbers.
  std::vector<Attribute> scalars() const;

 private:
  FlatTable(PagedFile& file, uint64_t position, const reflection::Object* object);
  const reflection::Field& field(const char* name) const;
  // 0 for a field that is not set.
  uint64_t positionOf(uint64_t slot) const;
  uint64_t follow(uint64_t position) const { return position + file_->number(position, 4); }

  PagedFile* file_ = nullptr;
  const reflection::Object* object_ = nullptr;
  uint64_t position_ = 0;
  uint64_t slots_ = 0;
  uint64_t slotBytes_ = 0;
};

// Such as "CONV_2D".
std::string builtinName(int64_t code);

}  // namespace tomnn::tflite
