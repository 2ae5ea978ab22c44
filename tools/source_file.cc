#include "tools/source_file.h"

#include <string>

#include "compiler/import/prescan.h"
#include "llvm/Support/FormatVariadic.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Support/FileUtilities.h"

namespace befrt {

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> ReadSourceFile(
    llvm::StringRef path) {
  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> file = mlir::openInputFile(path, &error);
  if (!file) return llvm::createStringError(error);
  if (mlir::isBytecode(*file)) return file;

  const llvm::StringRef name = file->getBufferIdentifier();
  llvm::StringRef text = file->getBuffer();
  if (auto what = DescribeBefFile(text)) {
    return llvm::createStringError(name + ": " + *what);
  }
  const bool has_mark = text.consume_front(kByteOrderMark);
  if (auto token = FindExcessiveNesting(text, kMaxNesting)) {
    const llvm::StringRef before =
        text.take_front(token->begin() - text.begin());
    return llvm::createStringError(
        llvm::formatv("{0}:{1}: nested more than {2} levels deep", name,
                      before.count('\n') + 1, kMaxNesting));
  }
  if (has_mark) return llvm::MemoryBuffer::getMemBufferCopy(text, name);
  return file;
}

}  // namespace befrt
