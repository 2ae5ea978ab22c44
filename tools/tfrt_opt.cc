// Runs any of the compiler's passes on a module in any of its dialects.

#include <memory>
#include <string>
#include <utility>

#include "compiler/import/lexer.h"
#include "compiler/registration.h"
#include "llvm/Support/InitLLVM.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "tools/exit_status.h"
#include "tools/output_file.h"
#include "tools/source_file.h"

namespace befrt {
namespace {

// MlirOptMain complains of each `expected-error` comment that it has not met,
// even when it is not asked to verify them. Most are meant for bef_executor.
std::unique_ptr<llvm::MemoryBuffer> WithoutExpectations(
    const llvm::MemoryBuffer& source) {
  constexpr llvm::StringLiteral kPrefix = "expected-";
  std::string text = source.getBuffer().str();
  Lexer lexer(text);
  llvm::StringRef token = lexer.Next();
  for (size_t at = 0; (at = text.find(kPrefix, at)) != text.npos; ++at) {
    while (!token.empty() && token.end() <= &text[at]) token = lexer.Next();
    const bool in_comment = token.empty() || &text[at] < token.begin();
    if (in_comment) text[at + kPrefix.size() - 1] = ' ';
  }
  return llvm::MemoryBuffer::getMemBufferCopy(text,
                                              source.getBufferIdentifier());
}

int Fail(const llvm::Twine& message) {
  PrintError("tfrt_opt", absl::UnknownError(message.str()));
  return kExitFailure;
}

int Main(int argc, char** argv) {
  const llvm::InitLLVM crash_handlers(argc, argv);
  mlir::DialectRegistry registry;
  RegisterDialectsAndPasses(registry);
  mlir::func::registerInlinerExtension(registry);
  mlir::registerInlinerPass();
  const auto [input, output] = mlir::registerAndParseCLIOptions(
      argc, argv, "Runs passes of the befrt compiler\n", registry);
  const auto config = mlir::MlirOptMainConfig::createFromCLOptions();

  const bool only_lists =
      config.shouldShowDialects() || config.shouldListPasses();
  auto source = ReadSourceFile(only_lists ? "/dev/null" : input);
  if (!source) return Fail(llvm::toString(source.takeError()));
  if (!config.shouldVerifyDiagnostics() && !mlir::isBytecode(**source)) {
    *source = WithoutExpectations(**source);
  }
  std::string printed;
  llvm::raw_string_ostream out(printed);
  if (mlir::failed(
          mlir::MlirOptMain(out, std::move(*source), registry, config))) {
    return kExitFailure;
  }
  if (llvm::Error error = WriteOutputFile(output, printed)) {
    return Fail("cannot write " + output + ": " +
                llvm::toString(std::move(error)));
  }
  return kExitSuccess;
}

}  // namespace
}  // namespace befrt

int main(int argc, char** argv) { return befrt::Main(argc, argv); }
