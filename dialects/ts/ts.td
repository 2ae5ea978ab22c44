include "dialects/ts/ts_base.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ts_BuildShapeOp : Op<Ts_Dialect, "build_shape", [Pure]> {
  let summary = "gives a constant shape";
  let description = [{ Example: `%shape = ts.build_shape [2, 4]` }];
  let arguments = (ins I64ArrayAttr:$value);
  let results = (outs Ts_ShapeType:$result);
  let assemblyFormat = "$value attr-dict";
}
