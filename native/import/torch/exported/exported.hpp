// The .pt2 archives that torch.export.save writes.
#pragma once

#include "import/common/boundary.hpp"
#include "import/common/import.hpp"
#include "vfs/zip.hpp"

namespace tomnn::torch {

bool isExportedProgram(const ZipArchive& zip);
ImportedModel importExportedProgram(ZipArchive& zip, const Boundary& boundary);

}  // namespace tomnn::torch
