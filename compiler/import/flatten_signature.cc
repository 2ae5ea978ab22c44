#include "compiler/import/passes.h"
#include "compiler/import/signature_attributes.h"
#include "dialects/stablehlo/tuples.h"

namespace befrt {

#define GEN_PASS_DEF_FLATTENSIGNATURE
#include "compiler/import/passes.h.inc"

namespace {

using mlir::func::FuncOp;

bool IsTensor(mlir::Type type) { return llvm::isa<mlir::TensorType>(type); }

// A donation names its result by a position, which flattening moves.
mlir::LogicalResult RenumberDonations(FuncOp function) {
  llvm::ArrayRef<mlir::Type> results = function.getResultTypes();
  stablehlo::Dims positions = stablehlo::FirstTensors(results);
  mlir::Builder b(function);
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto alias = function.getArgAttrOfType<mlir::IntegerAttr>(i, kAliasAttr);
    if (!alias || !IsTensor(type)) continue;
    uint64_t k = alias.getValue().getLimitedValue();
    if (k >= results.size() || !IsTensor(results[k])) {
      return function.emitError("argument ")
             << i << " has " << kAliasAttr << " = " << alias
             << ", which must name a result that is a tensor";
    }
    function.setArgAttr(i, kAliasAttr, b.getI32IntegerAttr(positions[k]));
  }
  return mlir::success();
}

// These two return the attributes of what is left. A tuple's are dropped.
llvm::SmallVector<mlir::DictionaryAttr> FlattenArguments(FuncOp function) {
  mlir::Block& body = function.front();
  auto b = mlir::ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &body);
  llvm::SmallVector<mlir::DictionaryAttr> attributes;
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
    mlir::BlockArgument whole = body.getArgument(i);
    whole.replaceAllUsesWith(stablehlo::Pack(b, type, [&](mlir::Type tensor) {
      bool is_whole = tensor == type;
      attributes.push_back(is_whole ? function.getArgAttrDict(i) : nullptr);
      return body.addArgument(tensor, is_whole ? whole.getLoc() : b.getLoc());
    }));
  }
  body.eraseArguments(0, function.getNumArguments());
  return attributes;
}

llvm::SmallVector<mlir::DictionaryAttr> FlattenResults(FuncOp function) {
  mlir::Operation* terminator = function.front().getTerminator();
  mlir::ImplicitLocOpBuilder b(terminator->getLoc(), terminator);
  terminator->setOperands(stablehlo::Unpack(b, terminator->getOperands()));
  llvm::SmallVector<mlir::DictionaryAttr> attributes;
  for (auto [k, type] : llvm::enumerate(function.getResultTypes())) {
    attributes.append(stablehlo::CountTensors(type),
                      IsTensor(type) ? function.getResultAttrDict(k) : nullptr);
  }
  return attributes;
}

struct FlattenSignaturePass : impl::FlattenSignatureBase<FlattenSignaturePass> {
  void runOnOperation() override {
    FuncOp function = getOperation();
    if (function.isExternal()) return;
    if (failed(RenumberDonations(function))) return signalPassFailure();
    auto arguments = FlattenArguments(function);
    auto results = FlattenResults(function);
    mlir::Block& body = function.front();
    function.setFunctionType(
        mlir::FunctionType::get(&getContext(), body.getArgumentTypes(),
                                body.getTerminator()->getOperandTypes()));
    function.setAllArgAttrs(arguments);
    function.setAllResultAttrs(results);
  }
};

}  // namespace
}  // namespace befrt
