// tfrt_translate: turns a program of kernel calls into BEF, and back.

#include <memory>
#include <string>
#include <utility>

#include "bef/file.h"
#include "compiler/registration.h"
#include "compiler/tfrt_to_bef/bef_to_mlir.h"
#include "compiler/tfrt_to_bef/mlir_to_bef.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/ToolUtilities.h"
#include "tools/exit_status.h"
#include "tools/output_file.h"
#include "tools/source_file.h"

namespace befrt {
namespace {

namespace cl = llvm::cl;

enum class Direction { kToBef, kToMlir };

struct Options {
  cl::OptionCategory category{"Translation"};
  cl::opt<std::string> input{cl::Positional, cl::desc("[FILE]"), cl::init("-"),
                             cl::cat(category)};
  cl::opt<std::string> output{"o", cl::desc("Output file"), cl::init("-"),
                              cl::cat(category)};
  cl::opt<Direction> direction{
      cl::desc("Direction"), cl::Required, cl::cat(category),
      cl::values(clEnumValN(Direction::kToBef, "mlir-to-bef", "Text to BEF"),
                 clEnumValN(Direction::kToMlir, "bef-to-mlir", "BEF to text"))};
  cl::opt<bool> split{"split-input-file", cl::cat(category),
                      cl::desc("Translate each part between `// -----` lines")};
  cl::opt<bool> verify{
      "verify-diagnostics", cl::cat(category),
      cl::desc("Match errors against expected-error comments")};
  // TFRT's scripts pass these two.
  cl::opt<bool> allow_unregistered{
      "allow-unregistered-dialect", cl::cat(category),
      cl::desc("No effect: unknown ops and types are always accepted")};
  cl::opt<bool> disable_optional_sections{
      "disable-optional-sections", cl::cat(category),
      cl::desc("No effect: the loader needs every part of the file")};
};

mlir::LogicalResult Fail(const std::string& message) {
  PrintError("tfrt_translate", absl::UnknownError(message));
  return mlir::failure();
}

mlir::LogicalResult ToBef(const Options& options, mlir::MLIRContext& context,
                          llvm::raw_ostream& out) {
  auto source = ReadSourceFile(options.input);
  if (!source) return Fail(llvm::toString(source.takeError()));
  auto translate_part = [&](std::unique_ptr<llvm::MemoryBuffer> part,
                            llvm::raw_ostream& out) {
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(std::move(part), llvm::SMLoc());
    auto translate = [&] {
      auto module = mlir::parseSourceFile<mlir::ModuleOp>(sources, &context);
      return module ? TranslateToBef(*module, out) : mlir::failure();
    };
    if (options.verify) {
      mlir::SourceMgrDiagnosticVerifierHandler expectations(sources, &context);
      (void)translate();
      return expectations.verify();
    }
    const mlir::SourceMgrDiagnosticHandler printer(sources, &context);
    return translate();
  };
  return mlir::splitAndProcessBuffer(
      std::move(*source), translate_part, out,
      options.split ? mlir::kDefaultSplitMarker : "");
}

mlir::LogicalResult ToMlir(const Options& options, mlir::MLIRContext& context,
                           llvm::raw_ostream& out) {
  const absl::StatusOr<bef::File> file = bef::File::Open(options.input);
  if (!file.ok()) return Fail(std::string(file.status().message()));
  mlir::OwningOpRef<mlir::ModuleOp> module = TranslateFromBef(*file, context);
  if (!module) return mlir::failure();
  module->print(out);
  return mlir::success();
}

int Main(int argc, char** argv) {
  Options options;
  cl::HideUnrelatedOptions(options.category);
  mlir::registerAsmPrinterCLOptions();
  if (!cl::ParseCommandLineOptions(argc, argv, "Translates to and from BEF.\n",
                                   &llvm::errs())) {
    return kExitUsage;
  }
  mlir::DialectRegistry dialects;
  RegisterDialectsAndPasses(dialects);
  mlir::MLIRContext context(dialects, mlir::MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);

  const auto translate =
      options.direction == Direction::kToBef ? ToBef : ToMlir;
  std::string translated;
  llvm::raw_string_ostream out(translated);
  if (mlir::failed(translate(options, context, out))) return kExitFailure;
  if (llvm::Error error = WriteOutputFile(options.output, translated)) {
    (void)Fail("cannot write " + options.output + ": " +
               llvm::toString(std::move(error)));
    return kExitFailure;
  }
  return kExitSuccess;
}

}  // namespace
}  // namespace befrt

int main(int argc, char** argv) { return befrt::Main(argc, argv); }
