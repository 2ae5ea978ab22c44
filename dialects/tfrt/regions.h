// The syntax and the checks of ops that pass operands to isolated regions. The
// parse and print functions are ODS custom directives.
#pragma once

#include "mlir/IR/OpImplementation.h"

namespace befrt::tfrt {

using OperandName = mlir::OpAsmParser::UnresolvedOperand;

// `(i32) -> (i32)`. One result needs no parentheses, but is printed with them.
mlir::ParseResult parseSignature(mlir::OpAsmParser& parser,
                                 llvm::SmallVectorImpl<mlir::Type>& inputs,
                                 llvm::SmallVectorImpl<mlir::Type>& outputs);
void printSignature(mlir::OpAsmPrinter& printer, mlir::Operation* op,
                    mlir::TypeRange inputs, mlir::TypeRange outputs);

// A region whose arguments take the names of `inputs`. If a name would stand
// for two arguments, the region declares them itself.
mlir::ParseResult parseBody(mlir::OpAsmParser& parser, mlir::Region& region,
                            llvm::ArrayRef<OperandName> inputs,
                            llvm::ArrayRef<mlir::Type> types);
void printBody(mlir::OpAsmPrinter& printer, mlir::Operation* op,
               mlir::Region& region, mlir::ValueRange inputs,
               mlir::TypeRange types);

// The tfrt.return of a one-block region that takes `inputs`. If the region is
// anything else, this reports an error and gives null.
mlir::Operation* VerifiedReturn(mlir::Region& region, mlir::TypeRange inputs);

// Checks that a one-block region takes `inputs` and returns its op's results.
mlir::LogicalResult VerifyBody(mlir::Region& region, mlir::TypeRange inputs);

}  // namespace befrt::tfrt
