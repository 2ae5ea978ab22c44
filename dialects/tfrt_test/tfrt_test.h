// The `tfrt_test` dialect: kernels for tests and benchmarks of the runtime.
#pragma once

#include "dialects/tfrt/tfrt.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

// Generated declarations.
#include "dialects/tfrt_test/dialect.h.inc"
#define GET_OP_CLASSES
#include "dialects/tfrt_test/ops.h.inc"
