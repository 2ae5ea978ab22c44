// cuBLAS, in TFRT's syntax.
include "dialects/tfrt_gpu/tfrt_gpu_base.td"

def Gpu_BlasHandle : Gpu_Type<"BlasHandle", "cuBLAS in one context", "blas.handle">;
def Gpu_BlasGemmAlgo : Gpu_Type<"BlasGemmAlgo", "a way to multiply matrices", "blas.gemm.algo">;

def Gpu_Transpose : Gpu_Enum<"Transpose", "a cublasOperation_t", [
  I32EnumAttrCase<"kNone", 0, "CUBLAS_OP_N">,
  I32EnumAttrCase<"kTranspose", 1, "CUBLAS_OP_T">,
  I32EnumAttrCase<"kAdjoint", 2, "CUBLAS_OP_C">
]>;

def Gpu_Side : Gpu_Enum<"Side", "a cublasSideMode_t", [
  I32EnumAttrCase<"kLeft", 0, "CUBLAS_SIDE_LEFT">,
  I32EnumAttrCase<"kRight", 1, "CUBLAS_SIDE_RIGHT">
]>;

def Gpu_Diagonal : Gpu_Enum<"Diagonal", "a cublasDiagType_t", [
  I32EnumAttrCase<"kNonUnit", 0, "CUBLAS_DIAG_NON_UNIT">,
  I32EnumAttrCase<"kUnit", 1, "CUBLAS_DIAG_UNIT">
]>;

def Gpu_GemmAlgorithm : Gpu_Enum<"GemmAlgorithm", "a cublasGemmAlgo_t", !listconcat(
  [I32EnumAttrCase<"kDefault", Gpu_MinusOne, "CUBLAS_GEMM_DEFAULT">,
   I32EnumAttrCase<"kDefaultTensorOp", 99, "CUBLAS_GEMM_DEFAULT_TENSOR_OP">],
  !foreach(i, !range(24), I32EnumAttrCase<"kAlgo" # i, i, "CUBLAS_GEMM_ALGO" # i>),
  !foreach(i, !range(16), I32EnumAttrCase<"kTensorOp" # i, !add(100, i),
                                          "CUBLAS_GEMM_ALGO" # i # "_TENSOR_OP">))>;

// The syntax does not spell the types of alpha and beta: the enumerators imply them.
class Gpu_HasScalarType<string operand, string enumerators>
    : PredOpTrait<operand # " has the type that the enumerators imply",
                  CPred<"$" # operand # ".getType() == ScalarType(" # enumerators # ")">>;

def Gpu_BlasCreateOp : Gpu_CreateOp<"blas.create", "gives a handle of cuBLAS", Gpu_BlasHandle> {
  let description = [{
    Any stream of the context may use it. Matrices are column-major; leading
    dimensions, increments and strides count elements. An operand that reaches
    outside its buffer is an error.
    Example: `%blas = tfrt_gpu.blas.create %context`
  }];
}

def Gpu_BlasAxpyOp
    : Gpu_EffectOp<"blas.axpy", [Gpu_HasScalarType<"alpha", "getAlphaTypeAttr()">]> {
  let summary = "adds a multiple of one vector to another";
  let description = [{
    `y += alpha * x`. A vector with a negative increment runs backwards. Example:

    ```mlir
    %done = tfrt_gpu.blas.axpy %blas, %stream, %n, %alpha, CUDA_R_32F,
        %x, CUDA_R_32F, %one, %y, CUDA_R_32F, %one, CUDA_R_32F, %ch
    ```
  }];
  let arguments = (ins Gpu_BlasHandle:$handle, Gpu_Stream:$stream, I32:$n,
                       AnyType:$alpha, Gpu_DataType:$alpha_type,
                       Gpu_Buffer:$x, Gpu_DataType:$x_type, I32:$x_increment,
                       Gpu_Buffer:$y, Gpu_DataType:$y_type, I32:$y_increment,
                       Gpu_DataType:$execution_type, Tfrt_ChainType:$chain);
  let assemblyFormat = [{
    $handle `,` $stream `,` $n `,` $alpha `,` $alpha_type `,`
    $x `,` $x_type `,` $x_increment `,` $y `,` $y_type `,` $y_increment `,`
    $execution_type `,` $chain `` custom<ScalarType>(ref($alpha_type), type($alpha)) attr-dict
  }];
}

def Gpu_BlasScalOp
    : Gpu_EffectOp<"blas.scal", [Gpu_HasScalarType<"alpha", "getAlphaTypeAttr()">]> {
  let summary = "scales a vector";
  let description = [{
    `x *= alpha`. The increment is positive. Example:

    ```mlir
    %done = tfrt_gpu.blas.scal %blas, %stream, %n, %alpha, CUDA_R_32F,
        %x, CUDA_R_32F, %one, CUDA_R_32F, %ch
    ```
  }];
  let arguments = (ins Gpu_BlasHandle:$handle, Gpu_Stream:$stream, I32:$n,
                       AnyType:$alpha, Gpu_DataType:$alpha_type,
                       Gpu_Buffer:$x, Gpu_DataType:$x_type, I32:$x_increment,
                       Gpu_DataType:$execution_type, Tfrt_ChainType:$chain);
  let assemblyFormat = [{
    $handle `,` $stream `,` $n `,` $alpha `,` $alpha_type `,` $x `,` $x_type `,` $x_increment `,`
    $execution_type `,` $chain `` custom<ScalarType>(ref($alpha_type), type($alpha)) attr-dict
  }];
}

def Gpu_BlasGemmAlgoOp : Gpu_Op<"blas.gemm.algo", [Pure]> {
  let summary = "names one of cuBLAS's ways to multiply matrices";
  let description = [{
    The `TENSOR_OP` ones run as the default, so only a product's compute type
    decides its precision. Example: `%algo = tfrt_gpu.blas.gemm.algo CUBLAS_GEMM_DEFAULT`
  }];
  let arguments = (ins Gpu_GemmAlgorithm:$algorithm);
  let results = (outs Gpu_BlasGemmAlgo:$result);
  let assemblyFormat = "$algorithm attr-dict";
}

class Gpu_GemmOp<string mnemonic>
    : Gpu_EffectOp<mnemonic, [Gpu_HasScalarType<"alpha", "getComputeTypeAttr(), getCTypeAttr()">,
                              AllTypesMatch<["alpha", "beta"]>]> {
  string ending = [{
    $compute_type `,` $algorithm `,` $chain
    `` custom<ScalarType>(ref($compute_type), ref($c_type), type($alpha)) attr-dict
  }];
}

def Gpu_BlasGemmOp : Gpu_GemmOp<"blas.gemm"> {
  let summary = "multiplies two matrices";
  let description = [{
    `C = alpha * op(A) * op(B) + beta * C`, where `C` is `m` by `n` and the sum
    has `k` terms. `alpha` and `beta` have the compute type, and are complex if
    `C` is. With a `beta` of 0, `C` is not read. Example:

    ```mlir
    %done = tfrt_gpu.blas.gemm %blas, %stream, CUBLAS_OP_N, CUBLAS_OP_T, %m, %n, %k,
        %alpha, %a, CUDA_R_16F, %lda, %b, CUDA_R_16F, %ldb,
        %beta, %c, CUDA_R_32F, %ldc, CUBLAS_COMPUTE_32F, %algo, %ch
    ```
  }];
  let arguments = (ins Gpu_BlasHandle:$handle, Gpu_Stream:$stream,
                       Gpu_Transpose:$transpose_a, Gpu_Transpose:$transpose_b,
                       I32:$m, I32:$n, I32:$k, AnyType:$alpha,
                       Gpu_Buffer:$a, Gpu_DataType:$a_type, I32:$lda,
                       Gpu_Buffer:$b, Gpu_DataType:$b_type, I32:$ldb, AnyType:$beta,
                       Gpu_Buffer:$c, Gpu_DataType:$c_type, I32:$ldc,
                       Gpu_ComputeType:$compute_type, Gpu_BlasGemmAlgo:$algorithm,
                       Tfrt_ChainType:$chain);
  let assemblyFormat = [{
    $handle `,` $stream `,` $transpose_a `,` $transpose_b `,` $m `,` $n `,` $k `,` $alpha `,`
    $a `,` $a_type `,` $lda `,` $b `,` $b_type `,` $ldb `,` $beta `,` $c `,` $c_type `,` $ldc `,`
  }] # ending;
}

def Gpu_BlasGemmBatchOp : Gpu_GemmOp<"blas.gemm.batch"> {
  let summary = "multiplies batches of matrices";
  let description = [{
    As `blas.gemm`, `count` times. A stride leads from one matrix to the next; 0
    repeats `A` or `B`. The matrices of `C` may not overlap. Example:

    ```mlir
    %done = tfrt_gpu.blas.gemm.batch %blas, %stream, CUBLAS_OP_N, CUBLAS_OP_N, %m, %n, %k,
        %alpha, %a, CUDA_R_32F, %lda, %a_stride, %b, CUDA_R_32F, %ldb, %b_stride,
        %beta, %c, CUDA_R_32F, %ldc, %c_stride, %count, CUBLAS_COMPUTE_32F, %algo, %ch
    ```
  }];
  let arguments = (ins Gpu_BlasHandle:$handle, Gpu_Stream:$stream,
                       Gpu_Transpose:$transpose_a, Gpu_Transpose:$transpose_b,
                       I32:$m, I32:$n, I32:$k, AnyType:$alpha,
                       Gpu_Buffer:$a, Gpu_DataType:$a_type, I32:$lda, I64:$a_stride,
                       Gpu_Buffer:$b, Gpu_DataType:$b_type, I32:$ldb, I64:$b_stride,
                       AnyType:$beta,
                       Gpu_Buffer:$c, Gpu_DataType:$c_type, I32:$ldc, I64:$c_stride,
                       I32:$count, Gpu_ComputeType:$compute_type,
                       Gpu_BlasGemmAlgo:$algorithm, Tfrt_ChainType:$chain);
  let assemblyFormat = [{
    $handle `,` $stream `,` $transpose_a `,` $transpose_b `,` $m `,` $n `,` $k `,` $alpha `,`
    $a `,` $a_type `,` $lda `,` $a_stride `,` $b `,` $b_type `,` $ldb `,` $b_stride `,` $beta `,`
    $c `,` $c_type `,` $ldc `,` $c_stride `,` $count `,`
  }] # ending;
}

def Gpu_BlasTrsmBatchOp
    : Gpu_EffectOp<"blas.trsm.batch", [Gpu_HasScalarType<"alpha", "getDataTypeAttr()">]> {
  let summary = "solves batches of triangular systems";
  let description = [{
    Overwrites each `m` by `n` matrix `B` with the `X` for which `op(A) * X`, or
    on the right side `X * op(A)`, is `alpha * B`. The `count` matrices of a
    buffer lie back to back. A singular `A` is not reported. Example:

    ```mlir
    %done = tfrt_gpu.blas.trsm.batch %blas, %stream, CUBLAS_SIDE_LEFT,
        CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, %m, %n,
        CUDA_R_64F, %alpha, %a, %lda, %b, %ldb, %count, %ch
    ```
  }];
  let arguments = (ins Gpu_BlasHandle:$handle, Gpu_Stream:$stream, Gpu_Side:$side,
                       Gpu_FillMode:$fill, Gpu_Transpose:$transpose, Gpu_Diagonal:$diagonal,
                       I32:$m, I32:$n, Gpu_DataType:$data_type, AnyType:$alpha,
                       Gpu_Buffer:$a, I32:$lda, Gpu_Buffer:$b, I32:$ldb, I32:$count,
                       Tfrt_ChainType:$chain);
  let assemblyFormat = [{
    $handle `,` $stream `,` $side `,` $fill `,` $transpose `,` $diagonal `,` $m `,` $n `,`
    $data_type `,` $alpha `,` $a `,` $lda `,` $b `,` $ldb `,` $count `,` $chain
    `` custom<ScalarType>(ref($data_type), type($alpha)) attr-dict
  }];
}
