#include "dialects/tfrt/tfrt.h"

#include "dialects/tfrt/control_flow_ops.h"
#include "dialects/tfrt/inliner.h"
#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"

// Generated definitions.
#include "dialects/tfrt/dialect.cc.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tfrt/types.cc.inc"
#define GET_OP_CLASSES
#include "dialects/tfrt/ops.cc.inc"

namespace befrt::tfrt {

void TfrtDialect::initialize() {
  allowUnknownOperations();
  allowUnknownTypes();
  addInterfaces<KernelInliner>();
  addTypes<ChainType, DeviceType, StringType>();
  addOperations<
#define GET_OP_LIST
#include "dialects/tfrt/ops.cc.inc"
      >();
}

mlir::Type TfrtDialect::parseType(mlir::DialectAsmParser& parser) const {
  llvm::StringRef mnemonic;
  mlir::Type type;
  if (generatedTypeParser(parser, &mnemonic, type).has_value()) return type;
  return Dialect::parseType(parser);  // An opaque type.
}

void TfrtDialect::printType(mlir::Type type,
                            mlir::DialectAsmPrinter& printer) const {
  (void)generatedTypePrinter(type, printer);
}

}  // namespace befrt::tfrt
