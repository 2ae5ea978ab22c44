#include "dialects/tfrt/control_flow_ops.h"

#include "dialects/tfrt/tfrt.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace befrt::tfrt {
namespace {

// What each block of a parallel loop is given: its bounds, then the inputs.
template <typename T, typename Range>
llvm::SmallVector<T> AfterBounds(T start, T end, const Range& inputs) {
  llvm::SmallVector<T> all = {start, end};
  llvm::append_range(all, inputs);
  return all;
}

template <typename ParallelOp>
llvm::SmallVector<mlir::Type> BlockTypes(ParallelOp op) {
  const mlir::Type bound = op.getStart().getType();
  return AfterBounds(bound, bound, op.getInputs().getTypes());
}

mlir::LogicalResult VerifyBlockResults(mlir::Operation* op,
                                       mlir::TypeRange results) {
  if (results.empty() ||
      (results.size() == 1 && mlir::isa<ChainType>(results.front()))) {
    return mlir::success();
  }
  return op->emitOpError() << "needs a body that returns nothing or a chain, "
                           << "not (" << results << ")";
}

mlir::LogicalResult VerifyCarried(mlir::Operation* loop,
                                  mlir::TypeRange inputs) {
  if (llvm::equal(inputs, loop->getResultTypes())) return mlir::success();
  return loop->emitOpError() << "carries (" << inputs << "), but gives ("
                             << loop->getResultTypes() << ")";
}

// The function `name` if it takes `inputs`; otherwise an error, and null.
mlir::FunctionOpInterface VerifiedCallee(mlir::Operation* op,
                                         mlir::FlatSymbolRefAttr name,
                                         mlir::TypeRange inputs,
                                         mlir::SymbolTableCollection& symbols) {
  // The nearest symbol table is unknown inside a region of an unknown op.
  auto module = op->getParentOfType<mlir::ModuleOp>();
  auto callee = symbols.lookupSymbolIn<mlir::FunctionOpInterface>(module, name);
  if (!callee) {
    op->emitOpError() << "'" << name.getValue()
                      << "' does not reference a valid function";
    return nullptr;
  }
  if (!llvm::equal(inputs, callee.getArgumentTypes())) {
    op->emitOpError() << "passes (" << inputs << "), but " << name << " takes ("
                      << callee.getArgumentTypes() << ")";
    return nullptr;
  }
  return callee;
}

mlir::LogicalResult VerifyCall(mlir::Operation* op,
                               mlir::FlatSymbolRefAttr name,
                               mlir::TypeRange inputs, mlir::TypeRange outputs,
                               mlir::SymbolTableCollection& symbols) {
  mlir::FunctionOpInterface callee = VerifiedCallee(op, name, inputs, symbols);
  if (!callee) return mlir::failure();
  if (llvm::equal(outputs, callee.getResultTypes())) return mlir::success();
  return op->emitOpError() << "expects (" << outputs << "), but " << name
                           << " returns (" << callee.getResultTypes() << ")";
}

// For an op that passes on its inputs, and gives the callee's results.
template <typename Op>
mlir::LogicalResult VerifyCall(Op op, mlir::FlatSymbolRefAttr name,
                               mlir::SymbolTableCollection& symbols) {
  return VerifyCall(op, name, op.getInputs().getTypes(), op.getResultTypes(),
                    symbols);
}

}  // namespace

mlir::ParseResult parseElse(mlir::OpAsmParser& parser, mlir::Region& region,
                            llvm::ArrayRef<OperandName> inputs,
                            llvm::ArrayRef<mlir::Type> types,
                            llvm::ArrayRef<mlir::Type> outputs) {
  if (mlir::succeeded(parser.parseOptionalKeyword("else"))) {
    return parseBody(parser, region, inputs, types);
  }
  if (!outputs.empty()) {
    return parser.emitError(parser.getNameLoc(),
                            "has results, so it needs an 'else' region");
  }
  const mlir::Location location =
      parser.getEncodedSourceLoc(parser.getNameLoc());
  mlir::OpBuilder builder(parser.getContext());
  builder.createBlock(
      &region, {}, types,
      llvm::SmallVector<mlir::Location>(types.size(), location));
  ReturnOp::create(builder, location, mlir::ValueRange());
  return mlir::success();
}

void printElse(mlir::OpAsmPrinter& printer, mlir::Operation* op,
               mlir::Region& region, mlir::ValueRange inputs,
               mlir::TypeRange types, mlir::TypeRange) {
  printer << "else ";
  printBody(printer, op, region, inputs, types);
}

mlir::ParseResult parseCarriedTypes(
    mlir::OpAsmParser& parser, llvm::SmallVectorImpl<mlir::Type>& inputs,
    llvm::SmallVectorImpl<mlir::Type>& outputs) {
  if (parser.parseOptionalColonTypeList(inputs)) return mlir::failure();
  outputs = inputs;
  return mlir::success();
}

void printCarriedTypes(mlir::OpAsmPrinter& printer, mlir::Operation*,
                       mlir::TypeRange inputs, mlir::TypeRange) {
  if (!inputs.empty()) printer << " : " << inputs;
}

mlir::ParseResult parseBlockBody(mlir::OpAsmParser& parser,
                                 mlir::Region& region, OperandName start,
                                 OperandName end,
                                 llvm::ArrayRef<OperandName> inputs,
                                 llvm::ArrayRef<mlir::Type> types) {
  const mlir::Type bound = parser.getBuilder().getI32Type();
  return parseBody(parser, region, AfterBounds(start, end, inputs),
                   AfterBounds(bound, bound, types));
}

void printBlockBody(mlir::OpAsmPrinter& printer, mlir::Operation* op,
                    mlir::Region& region, mlir::Value start, mlir::Value end,
                    mlir::ValueRange inputs, mlir::TypeRange) {
  printBody(printer, op, region, AfterBounds(start, end, inputs),
            region.getArgumentTypes());
}

mlir::LogicalResult CallOp::verifySymbolUses(
    mlir::SymbolTableCollection& symbols) {
  return VerifyCall(*this, getCalleeAttr(), symbols);
}

mlir::LogicalResult OnceOp::verifySymbolUses(
    mlir::SymbolTableCollection& symbols) {
  return VerifyCall(*this, getFunctionAttr(), symbols);
}

mlir::LogicalResult CondOp::verifySymbolUses(
    mlir::SymbolTableCollection& symbols) {
  if (mlir::failed(VerifyCall(*this, getATrueFnAttr(), symbols))) {
    return mlir::failure();
  }
  return VerifyCall(*this, getBFalseFnAttr(), symbols);
}

mlir::LogicalResult CaseOp::verifySymbolUses(
    mlir::SymbolTableCollection& symbols) {
  for (auto branch : getBranches().getAsRange<mlir::FlatSymbolRefAttr>()) {
    if (mlir::failed(VerifyCall(*this, branch, symbols))) {
      return mlir::failure();
    }
  }
  return mlir::success();
}

mlir::LogicalResult WhileOp::verifySymbolUses(
    mlir::SymbolTableCollection& symbols) {
  if (mlir::failed(VerifyCarried(*this, getInputs().getTypes())))
    return mlir::failure();
  llvm::SmallVector<mlir::Type> returned(getInputs().getTypes());
  returned.push_back(getCondition().getType());
  return VerifyCall(*this, getBodyFnAttr(), getInputs().getTypes(), returned,
                    symbols);
}

mlir::LogicalResult ParallelCallI32Op::verifySymbolUses(
    mlir::SymbolTableCollection& symbols) {
  mlir::FunctionOpInterface callee =
      VerifiedCallee(*this, getCalleeAttr(), BlockTypes(*this), symbols);
  if (!callee) return mlir::failure();
  return VerifyBlockResults(*this, callee.getResultTypes());
}

mlir::LogicalResult IfOp::verifyRegions() {
  if (mlir::failed(VerifyBody(getThenRegion(), getInputs().getTypes()))) {
    return mlir::failure();
  }
  return VerifyBody(getElseRegion(), getInputs().getTypes());
}

mlir::LogicalResult RepeatI32Op::verifyRegions() {
  if (mlir::failed(VerifyCarried(*this, getInputs().getTypes())))
    return mlir::failure();
  return VerifyBody(getRegion(), getInputs().getTypes());
}

mlir::LogicalResult ParallelForI32Op::verifyRegions() {
  mlir::Operation* end = VerifiedReturn(getRegion(), BlockTypes(*this));
  if (!end) return mlir::failure();
  return VerifyBlockResults(*this, end->getOperandTypes());
}

}  // namespace befrt::tfrt
