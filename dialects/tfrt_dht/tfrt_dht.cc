#include "dialects/tfrt_dht/tfrt_dht.h"

#include "dialects/tfrt/inliner.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

// Generated definitions.
#include "dialects/tfrt_dht/dialect.cc.inc"
#define GET_OP_CLASSES
#include "dialects/tfrt_dht/ops.cc.inc"

namespace befrt::tfrt_dht {

void TfrtDhtDialect::initialize() {
  allowUnknownOperations();
  allowUnknownTypes();
  addInterfaces<tfrt::KernelInliner>();
  addOperations<
#define GET_OP_LIST
#include "dialects/tfrt_dht/ops.cc.inc"
      >();
}

}  // namespace befrt::tfrt_dht
