#include "dialects/tfrt/tfrt.h"
#include "llvm/ADT/SetVector.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace befrt::tfrt {

mlir::LogicalResult ReturnOp::verify() {
  auto function =
      mlir::dyn_cast<mlir::FunctionOpInterface>((*this)->getParentOp());
  if (!function) return mlir::success();
  const mlir::TypeRange declared = function.getResultTypes();
  if (getNumOperands() != declared.size()) {
    return emitOpError() << "has " << getNumOperands()
                         << " operands, but enclosing function returns "
                         << declared.size();
  }
  for (auto [i, given, wanted] : llvm::enumerate(getOperandTypes(), declared)) {
    if (given == wanted) continue;
    return emitError() << "type of return operand " << i << " (" << given
                       << ") doesn't match function result type (" << wanted
                       << ")";
  }
  return mlir::success();
}

// An operand that is used elsewhere too must stay: nothing says that its other
// user comes before the users of the merge.
mlir::LogicalResult MergeChainsOp::canonicalize(
    MergeChainsOp op, mlir::PatternRewriter& rewriter) {
  llvm::SetVector<mlir::Value> awaited;
  for (mlir::Value input : op.getInputs()) {
    if (!input.getDefiningOp<NewChainOp>()) awaited.insert(input);
  }
  if (awaited.empty()) {
    rewriter.replaceOpWithNewOp<NewChainOp>(op);
  } else if (awaited.size() < op.getNumOperands()) {
    rewriter.modifyOpInPlace(op,
                             [&] { op->setOperands(awaited.getArrayRef()); });
  } else if (awaited.size() == 1 && awaited[0].getType() == op.getType() &&
             !awaited[0].hasOneUse()) {  // TFRT keeps a chain's only user.
    rewriter.replaceOp(op, awaited[0]);
  } else {
    return rewriter.notifyMatchFailure(op, "every operand is needed");
  }
  return mlir::success();
}

mlir::LogicalResult VerifySegmentUse(mlir::Operation* user,
                                     mlir::FlatSymbolRefAttr name,
                                     mlir::SymbolTableCollection& symbols) {
  if (symbols.lookupNearestSymbolFrom<SegmentOp>(user, name)) {
    return mlir::success();
  }
  return user->emitOpError() << "uses " << name << ", which is no tfrt.segment";
}

}  // namespace befrt::tfrt
