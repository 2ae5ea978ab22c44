// RUN: tfrt_opt %s -split-input-file -verify-diagnostics | tfrt_opt | FileCheck %s --strict-whitespace
// RUN: tfrt_opt %s -split-input-file -verify-diagnostics -mlir-print-op-generic | FileCheck %s --check-prefix=VALUE

// CHECK-LABEL: @enumerators
func.func @enumerators(%ch: !tfrt.chain, %s: !tfrt_gpu.stream, %x: !tfrt_gpu.buffer, %n: i32,
                       %z: complex<f64>, %context: !tfrt_gpu.context) {
  %blas = tfrt_gpu.blas.create %context
  // CHECK: tfrt_gpu.blas.gemm.algo CUBLAS_GEMM_DEFAULT{{$}}
  // VALUE: algorithm = -1 : i32
  %algo = tfrt_gpu.blas.gemm.algo CUBLAS_GEMM_DEFAULT
  // CHECK: tfrt_gpu.blas.gemm.algo CUBLAS_GEMM_ALGO15_TENSOR_OP
  // VALUE: algorithm = 115 : i32
  %last = tfrt_gpu.blas.gemm.algo CUBLAS_GEMM_ALGO15_TENSOR_OP
  // CHECK: gemm %0, %arg1, CUBLAS_OP_C, CUBLAS_OP_N, %arg3, %arg3, %arg3, %arg4, %arg2, CUDA_C_64F,
  // CHECK-SAME: CUBLAS_COMPUTE_64F, %1, %arg0{{$}}
  %product = tfrt_gpu.blas.gemm %blas, %s, CUBLAS_OP_C, CUBLAS_OP_N, %n, %n, %n, %z,
      %x, CUDA_C_64F, %n, %x, CUDA_C_64F, %n, %z, %x, CUDA_C_64F, %n, CUBLAS_COMPUTE_64F, %algo, %ch
  // CHECK: tfrt_gpu.fft.create %arg5, CUFFT_Z2D, 7, [4], [3, 1], [4, 1]
  %plan = tfrt_gpu.fft.create %context, CUFFT_Z2D, 7, [4], [3, 1], [4, 1]
  // CHECK: %arg2, CUFFT_FORWARD, %arg0
  // VALUE: direction = -1 : i32
  %done = tfrt_gpu.fft.execute %s, %plan, %x, %x, %x, CUFFT_FORWARD, %ch
  tfrt.return
}

// -----

// expected-note @+1 {{prior use}}
func.func @wrong_alpha(%alpha: f64, %ch: !tfrt.chain, %h: !tfrt_gpu.blas.handle,
                       %s: !tfrt_gpu.stream, %x: !tfrt_gpu.buffer, %n: i32) {
  // expected-error @+1 {{'f32' vs 'f64'}}
  %done = tfrt_gpu.blas.scal %h, %s, %n, %alpha, CUDA_R_32F, %x, CUDA_R_32F, %n, CUDA_R_32F, %ch
  tfrt.return
}

// -----

func.func @wrong_generic_alpha(%alpha: f64, %ch: !tfrt.chain, %h: !tfrt_gpu.blas.handle,
                               %s: !tfrt_gpu.stream, %x: !tfrt_gpu.buffer, %n: i32) {
  // expected-error @+1 {{alpha has the type that the enumerators imply}}
  %done = "tfrt_gpu.blas.scal"(%h, %s, %n, %alpha, %x, %n, %ch)
      {alpha_type = 0 : i32, x_type = 0 : i32, execution_type = 0 : i32}
      : (!tfrt_gpu.blas.handle, !tfrt_gpu.stream, i32, f64, !tfrt_gpu.buffer, i32, !tfrt.chain) -> !tfrt.chain
  tfrt.return
}

// -----

func.func @enumerator_of_rocm() {
  // expected-error @+1 {{one of the following enum values for attribute 'algorithm' [CUBLAS_GEMM_DEFAULT}}
  %algo = tfrt_gpu.blas.gemm.algo rocblas_gemm_algo_standard
  tfrt.return
}

// -----

func.func @enumerator_of_another_kind(%context: !tfrt_gpu.context) {
  // expected-error @+1 {{CUFFT_C2C}}
  %plan = tfrt_gpu.fft.create %context, CUDA_C_32F, 1, [4], [4, 1], [4, 1]
  tfrt.return
}
