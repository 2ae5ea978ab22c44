#include "dialects/t/t.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"

// Generated definitions.
#include "dialects/t/dialect.cc.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/t/types.cc.inc"

namespace befrt::t {

void TDialect::initialize() { addTypes<TensorType>(); }

}  // namespace befrt::t
