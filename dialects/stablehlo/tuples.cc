#include "dialects/stablehlo/tuples.h"

#include <utility>

namespace befrt::stablehlo {

mlir::LogicalResult GetTupleElementOp::verify() {
  mlir::TupleType tuple = getOperand().getType();
  if (getIndex() >= tuple.size()) {
    return emitOpError() << "takes member " << getIndexAttr().getInt()
                         << " of a tuple of " << tuple.size();
  }
  if (tuple.getType(getIndex()) != getType()) {
    return emitOpError("must have its member's type, ")
           << tuple.getType(getIndex());
  }
  return mlir::success();
}

mlir::OpFoldResult GetTupleElementOp::fold(FoldAdaptor) {
  auto tuple = getOperand().getDefiningOp<TupleOp>();
  return tuple ? tuple.getOperand(getIndex()) : mlir::Value();
}

int64_t CountTensors(mlir::TypeRange types) {
  int64_t count = 0;
  for (mlir::Type type : types) {
    auto tuple = llvm::dyn_cast<mlir::TupleType>(type);
    count +=
        tuple ? CountTensors(tuple.getTypes()) : !llvm::isa<TokenType>(type);
  }
  return count;
}

Dims FirstTensors(mlir::TypeRange types) {
  int64_t count = 0;
  return llvm::map_to_vector(types, [&](mlir::Type type) {
    return std::exchange(count, count + CountTensors(type));
  });
}

bool HasToken(mlir::TypeRange types) {
  return llvm::any_of(types, [](mlir::Type type) {
    auto tuple = llvm::dyn_cast<mlir::TupleType>(type);
    return tuple ? HasToken(tuple.getTypes()) : llvm::isa<TokenType>(type);
  });
}

llvm::SmallVector<mlir::Value> Unpack(mlir::ImplicitLocOpBuilder& b,
                                      mlir::ValueRange values) {
  llvm::SmallVector<mlir::Value> tensors;
  for (mlir::Value value : values) {
    if (auto tuple = llvm::dyn_cast<mlir::TupleType>(value.getType())) {
      for (auto [i, type] : llvm::enumerate(tuple)) {
        tensors.append(
            Unpack(b, b.createOrFold<GetTupleElementOp>(type, value, i)));
      }
    } else if (!llvm::isa<TokenType>(value.getType())) {
      tensors.push_back(value);
    }
  }
  return tensors;
}

mlir::Value Pack(mlir::ImplicitLocOpBuilder& b, mlir::Type type,
                 llvm::function_ref<mlir::Value(mlir::Type)> next_tensor) {
  if (llvm::isa<TokenType>(type)) return CreateTokenOp::create(b, type);
  auto tuple = llvm::dyn_cast<mlir::TupleType>(type);
  if (!tuple) return next_tensor(type);
  llvm::SmallVector<mlir::Value> members;
  for (mlir::Type member : tuple)
    members.push_back(Pack(b, member, next_tensor));
  return TupleOp::create(b, tuple, members);
}

}  // namespace befrt::stablehlo
