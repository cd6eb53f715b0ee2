#include "eval/trouble.hpp"

#include <new>

namespace tomnn::check {

std::optional<Diagnostic> troubleIn(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const SourceFailure&) {
    throw;
  } catch (const Failure& failure) {
    if (failure.diagnostics.front().code == Code::ReadFailed) throw;
    return failure.diagnostics.front();
  } catch (const std::bad_alloc&) {
    return Diagnostic{.code = Code::OutOfMemory, .message = "there is not enough memory to evaluate it"};
  }
}

bool isFault(const Diagnostic& trouble) {
  return trouble.code == Code::InvalidGraph || trouble.code == Code::DamagedFile ||
         trouble.code == Code::MissingExternalData;
}

}  // namespace tomnn::check
