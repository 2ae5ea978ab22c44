#include "dialects/tfrt_gpu/scalar_type.h"

#include "mlir/IR/Builders.h"

namespace befrt::tfrt_gpu {
namespace {

mlir::Type RealType(ComputeTypeAttr compute) {
  mlir::Builder builder(compute.getContext());
  switch (compute.getValue()) {
    case ComputeType::kF16:
    case ComputeType::kF16Pedantic:
      return builder.getF16Type();
    case ComputeType::kF64:
    case ComputeType::kF64Pedantic:
      return builder.getF64Type();
    case ComputeType::kI32:
    case ComputeType::kI32Pedantic:
      return builder.getI32Type();
    default:
      return builder.getF32Type();
  }
}

}  // namespace

mlir::Type ScalarType(DataTypeAttr type) {
  mlir::Builder builder(type.getContext());
  switch (type.getValue()) {
    case DataType::kI8:
      return builder.getI8Type();
    case DataType::kI32:
      return builder.getI32Type();
    case DataType::kF16:
      return builder.getF16Type();
    case DataType::kBf16:
      return builder.getBF16Type();
    case DataType::kF32:
      return builder.getF32Type();
    case DataType::kF64:
      return builder.getF64Type();
    case DataType::kComplexI8:
      return mlir::ComplexType::get(builder.getI8Type());
    case DataType::kComplexF32:
      return mlir::ComplexType::get(builder.getF32Type());
    case DataType::kComplexF64:
      return mlir::ComplexType::get(builder.getF64Type());
  }
}

mlir::Type ScalarType(ComputeTypeAttr compute, DataTypeAttr result) {
  return mlir::isa<mlir::ComplexType>(ScalarType(result))
             ? mlir::ComplexType::get(RealType(compute))
             : RealType(compute);
}

mlir::ParseResult parseScalarType(mlir::OpAsmParser& parser, DataTypeAttr type,
                                  mlir::Type& scalar) {
  scalar = ScalarType(type);
  return mlir::success();
}

mlir::ParseResult parseScalarType(mlir::OpAsmParser& parser,
                                  ComputeTypeAttr compute, DataTypeAttr result,
                                  mlir::Type& scalar) {
  scalar = ScalarType(compute, result);
  return mlir::success();
}

}  // namespace befrt::tfrt_gpu
