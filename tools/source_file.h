// Reading the MLIR that tfrt_opt and tfrt_translate are given.
#pragma once

#include <memory>

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace befrt {

// "-" is standard input. Drops a byte order mark, and refuses a BEF file and
// nesting that would overflow the parser's stack.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> ReadSourceFile(
    llvm::StringRef path);

}  // namespace befrt
