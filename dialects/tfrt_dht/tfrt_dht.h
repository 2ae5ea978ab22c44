// The `tfrt_dht` dialect: dense tensors in host memory.
#pragma once

#include "dialects/t/t.h"
#include "dialects/tfrt/tfrt.h"
#include "dialects/ts/ts.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

// Generated declarations.
#include "dialects/tfrt_dht/dialect.h.inc"
#define GET_OP_CLASSES
#include "dialects/tfrt_dht/ops.h.inc"
