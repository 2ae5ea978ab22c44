include "dialects/tfrt/tfrt_base.td"
include "dialects/ts/ts_base.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ts_BuildShapeOp : Op<Ts_Dialect, "build_shape", [Pure]> {
  let summary = "gives a constant shape";
  let description = [{ Example: `%shape = ts.build_shape [2, 4]` }];
  let arguments = (ins I64ArrayAttr:$value);
  let results = (outs Ts_ShapeType:$result);
  let assemblyFormat = "$value attr-dict";
}

class Ts_Op<string mnemonic, list<Trait> traits = []> : Op<Ts_Dialect, mnemonic, traits> {
  let assemblyFormat = "operands attr-dict";
}

def Ts_EqualShapeOp : Ts_Op<"equal_shape", [Pure]> {
  let summary = "tells whether two shapes are equal";
  let description = [{ Example: `%same = ts.equal_shape %a, %b` }];
  let arguments = (ins Ts_ShapeType:$lhs, Ts_ShapeType:$rhs);
  let results = (outs I1:$result);
}

def Ts_GetNumElementsOp : Ts_Op<"get_num_elements"> {
  let summary = "multiplies a shape's sizes";
  let description = [{
    Fails if the product is no `i64`. Example: `%count = ts.get_num_elements %shape`
  }];
  let arguments = (ins Ts_ShapeType:$shape);
  let results = (outs I64:$count);
}

def Ts_PrintShapeOp : Ts_Op<"print_shape"> {
  let summary = "prints a shape";
  let description = [{
    The line reads `shape = [2, 4]`. Example: `%printed = ts.print_shape %shape, %ch`
  }];
  let arguments = (ins Ts_ShapeType:$shape, Tfrt_ChainType:$chain);
  let results = (outs Tfrt_ChainType:$done);
}
