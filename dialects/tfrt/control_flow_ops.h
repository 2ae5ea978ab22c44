// The ODS custom directives that only control_flow_ops.td uses.
#pragma once

#include "dialects/tfrt/regions.h"

namespace befrt::tfrt {

// `else` and a body, or nothing for a region that only returns.
mlir::ParseResult parseElse(mlir::OpAsmParser& parser, mlir::Region& region,
                            llvm::ArrayRef<OperandName> inputs,
                            llvm::ArrayRef<mlir::Type> types,
                            llvm::ArrayRef<mlir::Type> outputs);
void printElse(mlir::OpAsmPrinter& printer, mlir::Operation* op,
               mlir::Region& region, mlir::ValueRange inputs,
               mlir::TypeRange types, mlir::TypeRange outputs);

// `: i32, f32` or nothing: the types of a loop's inputs and of its outputs.
mlir::ParseResult parseCarriedTypes(mlir::OpAsmParser& parser,
                                    llvm::SmallVectorImpl<mlir::Type>& inputs,
                                    llvm::SmallVectorImpl<mlir::Type>& outputs);
void printCarriedTypes(mlir::OpAsmPrinter& printer, mlir::Operation* op,
                       mlir::TypeRange inputs, mlir::TypeRange outputs);

// A body that takes the bounds of a block before `inputs`.
mlir::ParseResult parseBlockBody(mlir::OpAsmParser& parser,
                                 mlir::Region& region, OperandName start,
                                 OperandName end,
                                 llvm::ArrayRef<OperandName> inputs,
                                 llvm::ArrayRef<mlir::Type> types);
void printBlockBody(mlir::OpAsmPrinter& printer, mlir::Operation* op,
                    mlir::Region& region, mlir::Value start, mlir::Value end,
                    mlir::ValueRange inputs, mlir::TypeRange types);

}  // namespace befrt::tfrt
