// Runs a file as a phone would, and measures how far that takes its outputs.
#pragma once

#include "api/check/file_run.hpp"
#include "mnn/emulate/phone.hpp"

namespace tomnn::check {

// The file's outputs, in the source's layout; none when it meets an obstacle.
Constants runOnPhone(const NetProgram& file, const Graph& source, const Constants& inputs, const Phone& phone);

// The largest difference as a share of the largest expected value. For indexes, the share that differ.
double errorOnPhone(const ConstantPtr& actual, const ConstantPtr& expected);
// Of the worst output.
double errorOnPhone(const Constants& actual, const Constants& expected);

}  // namespace tomnn::check
