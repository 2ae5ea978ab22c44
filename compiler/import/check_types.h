// Refuses the types that the compiler does not take, as "not supported".
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace befrt {

// Precedes verification, which would call such programs malformed.
mlir::LogicalResult CheckTypes(mlir::ModuleOp module);

}  // namespace befrt
