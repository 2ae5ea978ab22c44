// The ts dialect and its type, for dialects whose ops take shapes.
#ifndef BEFRT_DIALECTS_TS_TS_BASE_TD
#define BEFRT_DIALECTS_TS_TS_BASE_TD

include "mlir/IR/OpBase.td"

def Ts_Dialect : Dialect {
  let name = "ts";
  let summary = "shapes of tensors";
  let description = [{ A `!ts.shape` is a list of sizes, none of them negative. }];
  let cppNamespace = "::befrt::ts";
  let dependentDialects = ["::befrt::tfrt::TfrtDialect"];
}

def Ts_ShapeType : OpaqueType<"ts", "shape", "!ts.shape type">;

#endif
