// The `t` dialect: the type of a tensor that kernels pass to one another.
#pragma once

#include "mlir/IR/Dialect.h"
#include "mlir/IR/Types.h"

// Generated declarations.
#include "dialects/t/dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/t/types.h.inc"
