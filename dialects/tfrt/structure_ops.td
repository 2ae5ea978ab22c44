// The ops that every program has: segments, returns and chains.
#ifndef BEFRT_DIALECTS_TFRT_STRUCTURE_OPS_TD
#define BEFRT_DIALECTS_TFRT_STRUCTURE_OPS_TD

include "dialects/tfrt/tfrt_base.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Tfrt_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tfrt_Dialect, mnemonic, traits>;

def Tfrt_SegmentOp : Tfrt_Op<"segment", [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "names bytes that the runtime maps from the file";
  let description = [{
    `data` is a string, or dense elements that are stored row-major with one
    byte for each `i1`. Example: `tfrt.segment @w dense<[1, 2]> : tensor<2xi32>`
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       AnyAttrOf<[StrAttr, ElementsAttr]>:$data);
  let assemblyFormat = "$sym_name $data attr-dict";
}

def Tfrt_ReturnOp : Tfrt_Op<"return", [Pure, Terminator]> {
  let summary = "ends a function or a region, and names its results";
  let description = [{ Example: `tfrt.return %sum, %ch : i32, !tfrt.chain` }];
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let hasVerifier = 1;
}

def Tfrt_NewChainOp : Tfrt_Op<"new.chain", [Pure]> {
  let summary = "gives a chain that is ready";
  let description = [{ Example: `%ch = tfrt.new.chain` }];
  let results = (outs Tfrt_ChainType:$result);
  let assemblyFormat = "attr-dict";
}

def Tfrt_MergeChainsOp : Tfrt_Op<"merge.chains", [Pure]> {
  let summary = "gives a chain once all operands, of any types, are ready";
  let description = [{
    `-canonicalize` drops operands that are repeated or come from `tfrt.new.chain`,
    and replaces a merge of one chain by that chain if it has another use.

    Example: `%all = tfrt.merge.chains %ch, %x : !tfrt.chain, i32`
  }];
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Tfrt_ChainType:$result);
  // Without the parentheses, an empty merge would take the next op's result for an operand.
  let assemblyFormat = "($inputs^) : (`(` `)`)? attr-dict (`:` type($inputs)^)?";
  let hasCanonicalizeMethod = 1;
}

def Tfrt_GetDeviceOp : Tfrt_Op<"get_device"> {
  let summary = "finds a device by name";
  let description = [{
    The host is `CPU:0`. Any other name fails with `cannot find device NAME`.

    Example: `%cpu = tfrt.get_device %ch {device_name = "CPU:0"}`
  }];
  let arguments = (ins Tfrt_ChainType:$chain, StrAttr:$device_name);
  let results = (outs Tfrt_DeviceType:$result);
  let assemblyFormat = "operands attr-dict";
}

#endif
