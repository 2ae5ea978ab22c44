// Takes values apart into their tensors, and puts them together again. Tensors
// count in the order in which the type is written. A token holds none.
#pragma once

#include <cstdint>

#include "dialects/stablehlo/stablehlo.h"

namespace befrt::stablehlo {

int64_t CountTensors(mlir::TypeRange types);

// For each of `types`, the number of tensors before it.
Dims FirstTensors(mlir::TypeRange types);

bool HasToken(mlir::TypeRange types);

// The tensors of `values`.
llvm::SmallVector<mlir::Value> Unpack(mlir::ImplicitLocOpBuilder& b,
                                      mlir::ValueRange values);

// A value of `type`, from a call of `next_tensor` for each tensor in it. Its
// tokens are new.
mlir::Value Pack(mlir::ImplicitLocOpBuilder& b, mlir::Type type,
                 llvm::function_ref<mlir::Value(mlir::Type)> next_tensor);

}  // namespace befrt::stablehlo
