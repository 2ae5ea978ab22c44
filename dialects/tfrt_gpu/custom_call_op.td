include "dialects/custom_call.td"
include "dialects/tfrt_gpu/tfrt_gpu_base.td"

def Gpu_CustomCallOp : Gpu_EffectOp<"custom_call", [CustomCall_OffsetForEachBuffer]> {
  let summary = "lets a plugin's kernel put work on a stream";
  let description = CustomCall_Description # [{
    Example:

    ```mlir
    #row = {element = f32, shape = array<i64: 8>, layout = array<i64: 0>}
    %done = tfrt_gpu.custom_call %stream, "fill"(%y), %ch
        {offsets = array<i64: 0>, api_version = 4 : i32, opaque = "",
         config = {value = 2.0 : f32}, operand_types = [], result_types = [#row]}
    ```
  }];
  let arguments = !con((ins Gpu_Stream:$stream, Variadic<Gpu_Buffer>:$buffers,
                            Tfrt_ChainType:$chain, DenseI64ArrayAttr:$offsets),
                       CustomCall_Attributes);
  let assemblyFormat = "$stream `,` $target `` `(` $buffers `)` `,` $chain attr-dict";
}
