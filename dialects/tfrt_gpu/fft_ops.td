// cuFFT, in TFRT's syntax.
include "dialects/tfrt_gpu/tfrt_gpu_base.td"

def Gpu_FftHandle : Gpu_Type<"FftHandle", "a plan for Fourier transforms", "fft.handle">;

def Gpu_FftKind : Gpu_Enum<"FftKind", "a cufftType", [
  I32EnumAttrCase<"kC2C", 0x29, "CUFFT_C2C">,
  I32EnumAttrCase<"kR2C", 0x2a, "CUFFT_R2C">,
  I32EnumAttrCase<"kC2R", 0x2c, "CUFFT_C2R">,
  I32EnumAttrCase<"kZ2Z", 0x69, "CUFFT_Z2Z">,
  I32EnumAttrCase<"kD2Z", 0x6a, "CUFFT_D2Z">,
  I32EnumAttrCase<"kZ2D", 0x6c, "CUFFT_Z2D">
]>;

def Gpu_FftDirection : Gpu_Enum<"FftDirection", "the sign of a transform's exponent", [
  I32EnumAttrCase<"kForward", Gpu_MinusOne, "CUFFT_FORWARD">,
  I32EnumAttrCase<"kInverse", 1, "CUFFT_INVERSE">
]>;

def Gpu_FftCreateOp : Gpu_Op<"fft.create"> {
  let summary = "plans a batch of Fourier transforms";
  let description = [{
    `dims` are one to three lengths, outermost first. The complex side of a real
    transform holds `n / 2 + 1` numbers along the last. Strides count elements:
    first that of the batch, then those of `dims`, each a multiple of the next.
    Streams that share a plan take turns.
    Example: `%plan = tfrt_gpu.fft.create %context, CUFFT_R2C, 5, [8], [8, 1], [5, 1]`
  }];
  let arguments = (ins Gpu_Context:$context_handle, Gpu_FftKind:$kind, I64Attr:$batch,
                       I64ArrayAttr:$dims, I64ArrayAttr:$in_strides, I64ArrayAttr:$out_strides);
  let results = (outs Gpu_FftHandle:$handle);
  let assemblyFormat = [{
    $context_handle `,` $kind `,` $batch `,` $dims `,` $in_strides `,` $out_strides attr-dict
  }];
}

def Gpu_FftGetWorkspaceSizeOp : Gpu_Op<"fft.get_workspace_size", [Pure]> {
  let summary = "gives the bytes of workspace that a plan needs";
  let description = [{ Example: `%bytes = tfrt_gpu.fft.get_workspace_size %plan` }];
  let arguments = (ins Gpu_FftHandle:$handle);
  let results = (outs I64:$byte_count);
}

def Gpu_FftExecuteOp : Gpu_EffectOp<"fft.execute"> {
  let summary = "runs the transforms of a plan";
  let description = [{
    Nothing is normalised. Real to complex goes forward. Complex to real is the
    inverse: it needs a Hermitian input, and destroys it. `input` may be `output`
    if their rows start at the same bytes. Example:

    ```mlir
    %done = tfrt_gpu.fft.execute %stream, %plan, %in, %out, %workspace, CUFFT_FORWARD, %ch
    ```
  }];
  let arguments = (ins Gpu_Stream:$stream, Gpu_FftHandle:$handle, Gpu_Buffer:$input,
                       Gpu_Buffer:$output, Gpu_Buffer:$workspace,
                       Gpu_FftDirection:$direction, Tfrt_ChainType:$chain);
  let assemblyFormat = [{
    $stream `,` $handle `,` $input `,` $output `,` $workspace `,` $direction `,` $chain attr-dict
  }];
}
