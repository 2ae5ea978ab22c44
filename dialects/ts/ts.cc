#include "dialects/ts/ts.h"

#include "dialects/tfrt/inliner.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

// Generated definitions.
#include "dialects/ts/dialect.cc.inc"
#define GET_OP_CLASSES
#include "dialects/ts/ops.cc.inc"

namespace befrt::ts {

void TsDialect::initialize() {
  allowUnknownOperations();
  allowUnknownTypes();
  addInterfaces<tfrt::KernelInliner>();
  addOperations<
#define GET_OP_LIST
#include "dialects/ts/ops.cc.inc"
      >();
}

}  // namespace befrt::ts
