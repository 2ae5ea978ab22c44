// The types of alpha and beta in the BLAS ops, which their enumerators imply.
#pragma once

#include "dialects/tfrt_gpu/tfrt_gpu.h"
#include "mlir/IR/OpImplementation.h"

namespace befrt::tfrt_gpu {

mlir::Type ScalarType(DataTypeAttr type);
mlir::Type ScalarType(ComputeTypeAttr compute, DataTypeAttr result);

// For `custom<ScalarType>`, which reads and writes no text.
mlir::ParseResult parseScalarType(mlir::OpAsmParser& parser, DataTypeAttr type,
                                  mlir::Type& scalar);
mlir::ParseResult parseScalarType(mlir::OpAsmParser& parser,
                                  ComputeTypeAttr compute, DataTypeAttr result,
                                  mlir::Type& scalar);
void printScalarType(mlir::OpAsmPrinter& printer, const auto&... implied) {}

}  // namespace befrt::tfrt_gpu
