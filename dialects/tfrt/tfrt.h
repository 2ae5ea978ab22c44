// The `tfrt` dialect: kernel calls ordered by chains, the form that is
// translated to BEF. docs/bef-format.md describes a compiled function in it.
#pragma once

#include "dialects/ht/ht.h"
#include "llvm/ADT/StringRef.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

// Generated declarations.
#include "dialects/tfrt/dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tfrt/types.h.inc"
#define GET_OP_CLASSES
#include "dialects/tfrt/ops.h.inc"

namespace befrt::tfrt {

// On the module: "cpu" or "cuda".
inline constexpr llvm::StringLiteral kTargetAttr = "tfrt.target";
// On the module: the CPU features that its code needs, by LLVM's names.
inline constexpr llvm::StringLiteral kCpuFeaturesAttr = "tfrt.cpu_features";
// On a compiled function: its parameters, results and arena size.
inline constexpr llvm::StringLiteral kSignatureAttr = "tfrt.signature";

// Reports an error at `user` unless `name` is a tfrt.segment.
mlir::LogicalResult VerifySegmentUse(mlir::Operation* user,
                                     mlir::FlatSymbolRefAttr name,
                                     mlir::SymbolTableCollection& symbols);

}  // namespace befrt::tfrt
