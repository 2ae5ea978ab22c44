#include "dialects/tfrt_gpu/tfrt_gpu.h"

#include "dialects/tfrt/inliner.h"
#include "dialects/tfrt_gpu/scalar_type.h"
#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/OpImplementation.h"

// Generated definitions.
#include "dialects/tfrt_gpu/dialect.cc.inc"
#include "dialects/tfrt_gpu/enums.cc.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tfrt_gpu/types.cc.inc"
#define GET_OP_CLASSES
#include "dialects/tfrt_gpu/ops.cc.inc"

namespace befrt::tfrt_gpu {

void TfrtGpuDialect::initialize() {
  allowUnknownOperations();
  allowUnknownTypes();
  addInterfaces<tfrt::KernelInliner>();
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/tfrt_gpu/types.cc.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/tfrt_gpu/ops.cc.inc"
      >();
}

mlir::Type TfrtGpuDialect::parseType(mlir::DialectAsmParser& parser) const {
  llvm::StringRef mnemonic;
  mlir::Type type;
  if (generatedTypeParser(parser, &mnemonic, type).has_value()) return type;
  return Dialect::parseType(parser);  // An opaque type.
}

void TfrtGpuDialect::printType(mlir::Type type,
                               mlir::DialectAsmPrinter& printer) const {
  (void)generatedTypePrinter(type, printer);
}

mlir::LogicalResult ConstantOp::verifySymbolUses(
    mlir::SymbolTableCollection& symbols) {
  return tfrt::VerifySegmentUse(*this, getSegmentAttr(), symbols);
}

mlir::LogicalResult LaunchOp::verifySymbolUses(
    mlir::SymbolTableCollection& symbols) {
  return tfrt::VerifySegmentUse(*this, getSegmentAttr(), symbols);
}

mlir::LogicalResult LaunchOp::verify() {
  if (getOffsets().size() != getBuffers().size()) {
    return emitOpError() << "has " << getBuffers().size() << " buffers but "
                         << getOffsets().size() << " offsets";
  }
  return mlir::success();
}

}  // namespace befrt::tfrt_gpu
