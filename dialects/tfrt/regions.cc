#include "dialects/tfrt/regions.h"

#include <utility>

#include "dialects/tfrt/tfrt.h"
#include "llvm/ADT/DenseSet.h"

namespace befrt::tfrt {

mlir::ParseResult parseSignature(mlir::OpAsmParser& parser,
                                 llvm::SmallVectorImpl<mlir::Type>& inputs,
                                 llvm::SmallVectorImpl<mlir::Type>& outputs) {
  mlir::FunctionType type;
  if (parser.parseType(type)) return mlir::failure();
  llvm::append_range(inputs, type.getInputs());
  llvm::append_range(outputs, type.getResults());
  return mlir::success();
}

void printSignature(mlir::OpAsmPrinter& printer, mlir::Operation*,
                    mlir::TypeRange inputs, mlir::TypeRange outputs) {
  printer << "(" << inputs << ") -> (" << outputs << ")";
}

mlir::ParseResult parseBody(mlir::OpAsmParser& parser, mlir::Region& region,
                            llvm::ArrayRef<OperandName> inputs,
                            llvm::ArrayRef<mlir::Type> types) {
  if (inputs.size() != types.size()) {
    return parser.emitError(parser.getNameLoc())
           << "passes " << inputs.size() << " values to its region, but names "
           << types.size() << " types";
  }
  llvm::SmallVector<mlir::OpAsmParser::Argument> arguments;
  llvm::DenseSet<std::pair<llvm::StringRef, unsigned>> names;
  for (auto [input, type] : llvm::zip_equal(inputs, types)) {
    arguments.emplace_back().ssaName = input;
    arguments.back().type = type;
    names.insert({input.name, input.number});
  }
  if (names.size() == inputs.size()) {
    return parser.parseRegion(region, arguments, /*enableNameShadowing=*/true);
  }
  if (mlir::succeeded(
          parser.parseRegion(region, {}, /*enableNameShadowing=*/true)) &&
      !region.empty() && region.getNumArguments() > 0) {
    return mlir::success();
  }
  return parser.emitError(parser.getNameLoc(),
                          "passes a value twice, so its region must name its "
                          "arguments: ^bb0(%a: i32, ...):");
}

void printBody(mlir::OpAsmPrinter& printer, mlir::Operation*,
               mlir::Region& region, mlir::ValueRange inputs, mlir::TypeRange) {
  const bool repeated =
      llvm::DenseSet<mlir::Value>(inputs.begin(), inputs.end()).size() !=
      inputs.size();
  if (!repeated) printer.shadowRegionArgs(region, inputs);
  printer.printRegion(region, /*printEntryBlockArgs=*/repeated);
}

mlir::Operation* VerifiedReturn(mlir::Region& region, mlir::TypeRange inputs) {
  mlir::Operation* op = region.getParentOp();
  if (!llvm::equal(region.getArgumentTypes(), inputs)) {
    op->emitOpError() << "passes (" << inputs << ") to a region that takes ("
                      << mlir::TypeRange(region.getArguments()) << ")";
    return nullptr;
  }
  mlir::Block& block = region.front();
  if (block.empty() || !mlir::isa<ReturnOp>(block.back())) {
    op->emitOpError("has a region that does not end with tfrt.return");
    return nullptr;
  }
  return &block.back();
}

mlir::LogicalResult VerifyBody(mlir::Region& region, mlir::TypeRange inputs) {
  mlir::Operation* end = VerifiedReturn(region, inputs);
  if (!end) return mlir::failure();
  mlir::Operation* op = region.getParentOp();
  if (llvm::equal(end->getOperandTypes(), op->getResultTypes())) {
    return mlir::success();
  }
  return end->emitOpError() << "operand types don't match '" << op->getName()
                            << "' result: (" << end->getOperandTypes()
                            << ") is not (" << op->getResultTypes() << ")";
}

}  // namespace befrt::tfrt
