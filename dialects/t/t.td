#ifndef BEFRT_DIALECTS_T_T_TD
#define BEFRT_DIALECTS_T_T_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def T_Dialect : Dialect {
  let name = "t";
  let summary = "tensors, under TFRT's name for them";
  let cppNamespace = "::befrt::t";
  let useDefaultTypePrinterParser = 1;
}

def Tensor_TensorType : TypeDef<T_Dialect, "Tensor"> {
  let mnemonic = "tensor";
  let summary = "a dense row-major array on the host or on a device";
}

#endif
