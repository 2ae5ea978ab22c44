// The `ts` dialect: shapes of tensors.
#pragma once

#include "dialects/tfrt/tfrt.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

// Generated declarations.
#include "dialects/ts/dialect.h.inc"
#define GET_OP_CLASSES
#include "dialects/ts/ops.h.inc"
