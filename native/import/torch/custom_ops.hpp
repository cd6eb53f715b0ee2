// Keeps a call that no importer knows. Its tensors are the operands, and its other arguments the attributes.
#pragma once

#include "import/torch/aten/call.hpp"

namespace tomnn::torch {

// As applyAten. An unknown op gives one tensor, until the code unpacks that into several.
Object applyOrKeep(std::string_view qualifiedName, AtenCall& call, const Objects& keywords);
Objects unpackCustomResults(const Object& first, size_t count, Tensors& tensors);

}  // namespace tomnn::torch
