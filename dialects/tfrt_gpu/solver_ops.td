// cuSOLVER, in TFRT's syntax.
include "dialects/tfrt_gpu/tfrt_gpu_base.td"

def Gpu_SolverHandle : Gpu_Type<"SolverHandle", "cuSOLVER in one context", "solver.handle">;

def Gpu_SolverCreateOp
    : Gpu_CreateOp<"solver.create", "gives a handle of cuSOLVER", Gpu_SolverHandle> {
  let description = [{
    Streams that share it take turns. Matrices are column-major, and of f32, f64
    or their complex types. Example: `%solver = tfrt_gpu.solver.create %context`
  }];
}

def Gpu_SolverPotrfBufferSizeOp : Gpu_Op<"solver.potrf.buffer_size"> {
  let summary = "gives the bytes of workspace that `solver.potrf` needs";
  let description = [{
    Example:

    ```mlir
    %bytes = tfrt_gpu.solver.potrf.buffer_size %solver, %stream,
        CUBLAS_FILL_MODE_LOWER, %n, CUDA_R_32F, %lda, %ch
    ```
  }];
  let arguments = (ins Gpu_SolverHandle:$handle, Gpu_Stream:$stream, Gpu_FillMode:$fill, I32:$n,
                       Gpu_DataType:$data_type, I32:$lda, Tfrt_ChainType:$chain);
  let results = (outs I64:$byte_count);
  let assemblyFormat = [{
    $handle `,` $stream `,` $fill `,` $n `,` $data_type `,` $lda `,` $chain attr-dict
  }];
}

def Gpu_SolverPotrfOp : Gpu_EffectOp<"solver.potrf"> {
  let summary = "replaces a triangle of a matrix by its Cholesky factor";
  let description = [{
    The other triangle is left alone. `info` gets one `i32`: 0, or the order of
    the first leading minor that is not positive definite. Example:

    ```mlir
    %done = tfrt_gpu.solver.potrf %solver, %stream, CUBLAS_FILL_MODE_LOWER, %n,
        CUDA_R_32F, %a, %lda, %workspace, %info, %ch
    ```
  }];
  let arguments = (ins Gpu_SolverHandle:$handle, Gpu_Stream:$stream, Gpu_FillMode:$fill, I32:$n,
                       Gpu_DataType:$data_type, Gpu_Buffer:$a, I32:$lda, Gpu_Buffer:$workspace,
                       Gpu_Buffer:$info, Tfrt_ChainType:$chain);
  let assemblyFormat = [{
    $handle `,` $stream `,` $fill `,` $n `,` $data_type `,` $a `,` $lda `,` $workspace `,`
    $info `,` $chain attr-dict
  }];
}

def Gpu_SolverPotrfBatchOp : Gpu_EffectOp<"solver.potrf.batch"> {
  let summary = "gives the Cholesky factors of a batch of matrices, in place";
  let description = [{
    As `solver.potrf`, for `count` matrices that lie back to back. `info` gets an
    `i32` for each. Example:

    ```mlir
    %done = tfrt_gpu.solver.potrf.batch %solver, %stream, CUBLAS_FILL_MODE_UPPER, %n,
        CUDA_C_64F, %a, %lda, %info, %count, %ch
    ```
  }];
  let arguments = (ins Gpu_SolverHandle:$handle, Gpu_Stream:$stream, Gpu_FillMode:$fill, I32:$n,
                       Gpu_DataType:$data_type, Gpu_Buffer:$a, I32:$lda, Gpu_Buffer:$info,
                       I32:$count, Tfrt_ChainType:$chain);
  let assemblyFormat = [{
    $handle `,` $stream `,` $fill `,` $n `,` $data_type `,` $a `,` $lda `,` $info `,`
    $count `,` $chain attr-dict
  }];
}
