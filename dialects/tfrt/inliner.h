// Lets -inline move a dialect's kernel calls from one function into another.
// A dialect's initialize() says `addInterfaces<tfrt::KernelInliner>()`.
#pragma once

#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"

namespace befrt::tfrt {

class KernelInliner final : public mlir::DialectInlinerInterface {
 public:
  using DialectInlinerInterface::DialectInlinerInterface;
  using DialectInlinerInterface::handleTerminator;

  // BEF has no branches between blocks.
  bool isLegalToInline(mlir::Operation*, mlir::Operation* callee,
                       bool) const override {
    return mlir::cast<mlir::CallableOpInterface>(callee)
        .getCallableRegion()
        ->hasOneBlock();
  }
  bool isLegalToInline(mlir::Region*, mlir::Region*, bool,
                       mlir::IRMapping&) const override {
    return true;
  }
  bool isLegalToInline(mlir::Operation*, mlir::Region*, bool,
                       mlir::IRMapping&) const override {
    return true;
  }

  void handleTerminator(mlir::Operation* terminator,
                        mlir::ValueRange call_results) const override {
    for (auto [result, returned] :
         llvm::zip_equal(call_results, terminator->getOperands())) {
      result.replaceAllUsesWith(returned);
    }
  }
};

}  // namespace befrt::tfrt
