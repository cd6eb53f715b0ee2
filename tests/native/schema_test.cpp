// Holds our schema against a table of MNN's wire layout, which lies outside the repository.
#include <flatbuffers/reflection_generated.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "mnn_bfbs_generated.h"

namespace {

// Kind, name, member, number, type and default.
using Row = std::vector<std::string>;

const reflection::Schema& schema() { return *reflection::GetSchema(mnn::NetBinarySchema::data()); }

std::string nameInSchema(const flatbuffers::String* qualified) { return qualified->str().substr(sizeof "mnn." - 1); }
std::string lastPartOf(const std::string& name) { return name.substr(name.rfind('.') + 1); }

std::string typeName(reflection::BaseType type, int index) {
  if (type == reflection::Obj) return lastPartOf(schema().objects()->Get(index)->name()->str());
  if (index >= 0) return lastPartOf(schema().enums()->Get(index)->name()->str());
  std::string name = reflection::EnumNameBaseType(type);
  std::ranges::transform(name, name.begin(), [](char letter) { return std::tolower(letter); });
  return name;
}

std::string typeName(const reflection::Type& type) {
  if (type.base_type() == reflection::Vector) return "[" + typeName(type.element(), type.index()) + "]";
  return typeName(type.base_type(), type.index());
}

std::string defaultText(double number, bool isKey) { return isKey ? "key" : std::to_string(number); }

std::set<Row> rowsOfSchema() {
  std::set<Row> rows;
  for (const reflection::Enum* type : *schema().enums()) {
    for (const reflection::EnumVal* member : *type->values()) {
      if (type->is_union() && member->value() == 0) continue;
      const std::string width = type->is_union() ? "ubyte" : typeName(type->underlying_type()->base_type(), -1);
      rows.insert({type->is_union() ? "union" : "enum", nameInSchema(type->name()), member->name()->str(),
                   std::to_string(member->value()), width, defaultText(0, false)});
    }
  }
  for (const reflection::Object* table : *schema().objects()) {
    const std::string name = nameInSchema(table->name());
    if (table->fields()->empty()) rows.insert({"table", name, "", "", "", defaultText(0, false)});
    for (const reflection::Field* field : *table->fields()) {
      if (field->type()->base_type() == reflection::UType) continue;
      const double fallback = field->default_real() + static_cast<double>(field->default_integer());
      rows.insert({"table", name, field->name()->str(), std::to_string(field->id()), typeName(*field->type()),
                   defaultText(fallback, field->key())});
    }
  }
  return rows;
}

// With one spelling for each type, and defaults as numbers.
std::set<Row> rowsOfTable(std::istream& file) {
  std::vector<Row> rows;
  std::map<std::pair<std::string, std::string>, double> members{{{"bool", "true"}, 1}, {{"bool", "false"}, 0}};
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    std::istringstream cells(line);
    Row& row = rows.emplace_back(6);
    for (std::string& cell : row) std::getline(cells, cell, '\t');
    if (row[0] == "enum") members[{row[1], row[2]}] = std::stod(row[3]);
  }
  const std::map<std::string, std::string> synonyms{
      {"int8", "byte"}, {"int32", "int"}, {"uint32", "uint"}, {"int64", "long"}};
  for (Row& row : rows) {
    for (const auto& [synonym, name] : synonyms) {
      if (row[4] == synonym) row[4] = name;
      if (row[4] == "[" + synonym + "]") row[4] = "[" + name + "]";
    }
    const auto member = members.find({row[4], row[5]});
    row[5] = defaultText(member != members.end() ? member->second : std::strtod(row[5].c_str(), nullptr),
                         row[5] == " (key)");
  }
  return {rows.begin(), rows.end()};
}

std::vector<Row> difference(const std::set<Row>& a, const std::set<Row>& b) {
  std::vector<Row> rows;
  std::ranges::set_difference(a, b, std::back_inserter(rows));
  return rows;
}

TEST(Schema, IsTheWireLayout) {
  const std::string path = TOMNN_SOURCE_DIR "/../shared/mnn/wire-layout.tsv";
  std::ifstream file(path);
  if (!file) GTEST_SKIP() << "There is no " << path << " to compare the schema with.";
  const std::set<Row> expected = rowsOfTable(file), actual = rowsOfSchema();
  EXPECT_EQ(difference(expected, actual), std::vector<Row>()) << "Missing from the schema";
  EXPECT_EQ(difference(actual, expected), std::vector<Row>()) << "Only in the schema";
}

TEST(Schema, HasNetAsItsRootAndNoFileIdentifier) {
  EXPECT_EQ(schema().root_table()->name()->str(), "mnn.Net");
  EXPECT_EQ(schema().file_ident()->size(), 0U);
}

}  // namespace
