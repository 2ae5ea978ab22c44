#include "dialects/lmhlo/lmhlo.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

// Generated definitions depend on the headers above.
#include "dialects/lmhlo/dialect.cc.inc"
#define GET_OP_CLASSES
#include "dialects/lmhlo/ops.cc.inc"

namespace befrt::lmhlo {

void LmhloDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/lmhlo/ops.cc.inc"
      >();
}

int64_t ElementBytes(mlir::Type type) {
  return llvm::divideCeil(
      mlir::getElementTypeOrSelf(type).getIntOrFloatBitWidth(), 8);
}

int64_t ByteSize(mlir::Type type) {
  return llvm::cast<mlir::ShapedType>(type).getNumElements() *
         ElementBytes(type);
}

ByteRange RangeOf(mlir::Value view) {
  int64_t size = ByteSize(view.getType());
  auto op = view.getDefiningOp<ViewOp>();
  if (!op) return {view, 0, size};
  auto begin = static_cast<int64_t>(op.getOffset());
  return {op.getBuffer(), begin, begin + size};
}

mlir::LogicalResult ViewOp::verify() {
  if (!getType().getElementType().isIntOrFloat()) {
    return emitOpError("must have integer or floating-point elements");
  }
  int64_t end = RangeOf(getView()).end;
  int64_t size = ByteSize(getBuffer().getType());
  if (end > size) {
    return emitOpError("ends at byte ") << end << " of a buffer of " << size;
  }
  return mlir::success();
}

mlir::LogicalResult FusionOp::verifyRegions() {
  return fusion::VerifyBody(*this, getKind(), getInputs().getTypes(),
                            getOutputs().getTypes());
}

void CustomCallOp::getEffects(
    llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance>& effects) {
  auto* read = mlir::MemoryEffects::Read::get();
  auto* write = mlir::MemoryEffects::Write::get();
  for (mlir::OpOperand& in : getInputsMutable())
    effects.emplace_back(read, &in);
  for (mlir::OpOperand& out : getOutputsMutable()) {
    effects.emplace_back(write, &out);
  }
  if (getHasSideEffect()) effects.emplace_back(write);
}

}  // namespace befrt::lmhlo
