// Hand-written programs on cuBLAS, cuSOLVER and cuFFT. Every order of summing gives these values
// exactly. dense_libraries_test.cc covers the shapes and modes; this file, the ops.
//
// REQUIRES: cuda
// RUN: tfrt_translate --mlir-to-bef %s -o %t.bef
// RUN: env BEFRT_FAKE_GPU_SEED=1 %with_fake_gpu bef_executor %t.bef | FileCheck %s
// RUN: env BEFRT_FAKE_GPU_SEED=2 %with_fake_gpu bef_executor %t.bef --threads=1 | FileCheck %s

!upload = (!tfrt_gpu.stream, !t.tensor, i64, !tfrt.chain) -> !tfrt_gpu.buffer
!show = (!tfrt_gpu.stream, !t.tensor, !tfrt_gpu.buffer, !tfrt.chain) -> !tfrt.chain
!start = (!tfrt.chain) -> (!tfrt_gpu.context, !tfrt_gpu.stream)
!allocate = (!tfrt_gpu.stream, i64) -> !tfrt_gpu.buffer

func.func @start(%ch: !tfrt.chain) -> (!tfrt_gpu.context, !tfrt_gpu.stream) {
  %zero = tfrt.constant.i32 0
  %device = tfrt_gpu.device.get CUDA, %zero
  %context = tfrt_gpu.context.create %device
  %s = tfrt_gpu.stream.create %context
  tfrt.return %context, %s : !tfrt_gpu.context, !tfrt_gpu.stream
}

func.func @allocate(%s: !tfrt_gpu.stream, %bytes: i64) -> !tfrt_gpu.buffer {
  %ch = tfrt.new.chain
  %context = tfrt_gpu.stream.get_context %s
  %pool = tfrt_gpu.allocator.create %context
  %buffer = tfrt_gpu.mem.allocate %pool, %s, %bytes, %ch
  tfrt.return %buffer : !tfrt_gpu.buffer
}

func.func @upload(%s: !tfrt_gpu.stream, %tensor: !t.tensor, %bytes: i64, %ch: !tfrt.chain)
    -> !tfrt_gpu.buffer {
  %buffer = tfrt.call @allocate(%s, %bytes) : !allocate
  %host, %got = tfrt_dht.get_buffer %tensor, %ch
  %copied = tfrt_gpu.mem.copy %buffer, %host, %s, %got : !tfrt_gpu.buffer, !ht.host_buffer
  %filled = tfrt_gpu.alias %buffer, %copied : !tfrt_gpu.buffer
  tfrt.return %filled : !tfrt_gpu.buffer
}

func.func @show(%s: !tfrt_gpu.stream, %tensor: !t.tensor, %buffer: !tfrt_gpu.buffer,
                %ch: !tfrt.chain) -> !tfrt.chain {
  %host, %got = tfrt_dht.get_buffer %tensor, %ch
  %copied = tfrt_gpu.mem.copy %host, %buffer, %s, %got : !ht.host_buffer, !tfrt_gpu.buffer
  %printed = tfrt_dht.print_tensor %tensor, %copied
  tfrt.return %printed : !tfrt.chain
}

// y = [10, 20, 30] + 2 * [3, 2, 1], and then every other element times i.
// CHECK-LABEL: Running 'vectors'
// CHECK-NEXT: [1.600000e+01, 2.400000e+01, 3.200000e+01]
// CHECK-NEXT: [-2.000000e+00, 1.000000e+00, 3.000000e+00, 4.000000e+00, -6.000000e+00, 5.000000e+00]
func.func @vectors() {
  %ch = tfrt.new.chain
  %context, %s = tfrt.call @start(%ch) : !start
  %blas = tfrt_gpu.blas.create %context
  %x_host = tfrt_dht.create_uninitialized_tensor.f32.1 [3]
  %x_set = tfrt_dht.set_tensor_with_constant_values.f32 %x_host, %ch
      [1.0 : f32, 2.0 : f32, 3.0 : f32]
  %x_bytes = tfrt.constant.i64 12
  %x = tfrt.call @upload(%s, %x_host, %x_bytes, %x_set) : !upload
  %y_host = tfrt_dht.create_uninitialized_tensor.f32.1 [3]
  %y_set = tfrt_dht.set_tensor_with_constant_values.f32 %y_host, %ch
      [10.0 : f32, 20.0 : f32, 30.0 : f32]
  %y_bytes = tfrt.constant.i64 12
  %y = tfrt.call @upload(%s, %y_host, %y_bytes, %y_set) : !upload
  %z_host = tfrt_dht.create_uninitialized_tensor.f64.1 [6]
  %z_set = tfrt_dht.set_tensor_with_constant_values.f64 %z_host, %ch [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]
  %z_bytes = tfrt.constant.i64 48
  %z = tfrt.call @upload(%s, %z_host, %z_bytes, %z_set) : !upload
  %c1 = tfrt.constant.i32 1
  %c2 = tfrt.constant.i32 2
  %c3 = tfrt.constant.i32 3
  %back = tfrt.constant.i32 -1
  %alpha = tfrt.constant.f32 2.0
  %added = tfrt_gpu.blas.axpy %blas, %s, %c3, %alpha, CUDA_R_32F, %x, CUDA_R_32F, %back,
      %y, CUDA_R_32F, %c1, CUDA_R_32F, %ch
  %shown = tfrt.call @show(%s, %y_host, %y, %added) : !show
  %i = tfrt.constant.complex128 0.0, 1.0
  %scaled = tfrt_gpu.blas.scal %blas, %s, %c2, %i, CUDA_C_64F, %z, CUDA_C_64F, %c2, CUDA_C_64F, %shown
  %done = tfrt.call @show(%s, %z_host, %z, %scaled) : !show
  tfrt.return
}

// One row [1, 2] times the columns [3, 4] and [5, 6], less 100 and 200. Then a sum of no terms.
// CHECK-LABEL: Running 'batch'
// CHECK-NEXT: [-8.900000e+01, 7.000000e+00, -1.830000e+02]
// CHECK-NEXT: [8.900000e+01, 7.000000e+00, -1.830000e+02]
func.func @batch() {
  %ch = tfrt.new.chain
  %context, %s = tfrt.call @start(%ch) : !start
  %blas = tfrt_gpu.blas.create %context
  %a_host = tfrt_dht.create_uninitialized_tensor.f64.1 [2]
  %a_set = tfrt_dht.set_tensor_with_constant_values.f64 %a_host, %ch [1.0, 2.0]
  %a_bytes = tfrt.constant.i64 16
  %a = tfrt.call @upload(%s, %a_host, %a_bytes, %a_set) : !upload
  %b_host = tfrt_dht.create_uninitialized_tensor.f64.1 [4]
  %b_set = tfrt_dht.set_tensor_with_constant_values.f64 %b_host, %ch [3.0, 4.0, 5.0, 6.0]
  %b_bytes = tfrt.constant.i64 32
  %b = tfrt.call @upload(%s, %b_host, %b_bytes, %b_set) : !upload
  %c_host = tfrt_dht.create_uninitialized_tensor.f64.1 [3]
  %c_set = tfrt_dht.set_tensor_with_constant_values.f64 %c_host, %ch [100.0, 7.0, 200.0]
  %c_bytes = tfrt.constant.i64 24
  %c = tfrt.call @upload(%s, %c_host, %c_bytes, %c_set) : !upload
  %c0 = tfrt.constant.i32 0
  %c1 = tfrt.constant.i32 1
  %c2 = tfrt.constant.i32 2
  %same = tfrt.constant.i64 0
  %next = tfrt.constant.i64 2
  %plus = tfrt.constant.f64 1.0
  %minus = tfrt.constant.f64 -1.0
  %algo = tfrt_gpu.blas.gemm.algo CUBLAS_GEMM_DEFAULT
  %multiplied = tfrt_gpu.blas.gemm.batch %blas, %s, CUBLAS_OP_T, CUBLAS_OP_N, %c1, %c1, %c2,
      %plus, %a, CUDA_R_64F, %c2, %same, %b, CUDA_R_64F, %c2, %next,
      %minus, %c, CUDA_R_64F, %c1, %next, %c2, CUBLAS_COMPUTE_64F, %algo, %ch
  %shown = tfrt.call @show(%s, %c_host, %c, %multiplied) : !show
  %negated = tfrt_gpu.blas.gemm %blas, %s, CUBLAS_OP_N, CUBLAS_OP_N, %c1, %c1, %c0,
      %plus, %a, CUDA_R_64F, %c1, %b, CUDA_R_64F, %c1,
      %minus, %c, CUDA_R_64F, %c1, CUBLAS_COMPUTE_64F, %algo, %shown
  %done = tfrt.call @show(%s, %c_host, %c, %negated) : !show
  tfrt.return
}

// The bytes [1, 2, 3, -1] times themselves, tripled. Then the halves [1, 2] squared and summed,
// halved: 2.5 is 0x4100, and the word's other half stays 1.
// CHECK-LABEL: Running 'narrow_types'
// CHECK-NEXT: [45]
// CHECK-NEXT: [82176]
func.func @narrow_types() {
  %ch = tfrt.new.chain
  %context, %s = tfrt.call @start(%ch) : !start
  %blas = tfrt_gpu.blas.create %context
  %bytes_host = tfrt_dht.create_uninitialized_tensor.i32.1 [1]
  %bytes_set = tfrt_dht.set_tensor_with_constant_values.i32 %bytes_host, %ch [0xff030201 : i32]
  %bytes_bytes = tfrt.constant.i64 4
  %bytes = tfrt.call @upload(%s, %bytes_host, %bytes_bytes, %bytes_set) : !upload
  %halves_host = tfrt_dht.create_uninitialized_tensor.i32.1 [1]
  %halves_set = tfrt_dht.set_tensor_with_constant_values.i32 %halves_host, %ch [0x40003c00 : i32]
  %halves_bytes = tfrt.constant.i64 4
  %halves = tfrt.call @upload(%s, %halves_host, %halves_bytes, %halves_set) : !upload
  %c_host = tfrt_dht.create_uninitialized_tensor.i32.1 [1]
  %c_set = tfrt_dht.set_tensor_with_constant_values.i32 %c_host, %ch [0x10000 : i32]
  %c_bytes = tfrt.constant.i64 4
  %c = tfrt.call @upload(%s, %c_host, %c_bytes, %c_set) : !upload
  %d_host = tfrt_dht.create_uninitialized_tensor.i32.1 [1]
  %d_set = tfrt_dht.set_tensor_with_constant_values.i32 %d_host, %ch [0x10000 : i32]
  %d_bytes = tfrt.constant.i64 4
  %d = tfrt.call @upload(%s, %d_host, %d_bytes, %d_set) : !upload
  %c0 = tfrt.constant.i32 0
  %c1 = tfrt.constant.i32 1
  %c2 = tfrt.constant.i32 2
  %c3 = tfrt.constant.i32 3
  %c4 = tfrt.constant.i32 4
  %algo = tfrt_gpu.blas.gemm.algo CUBLAS_GEMM_DEFAULT_TENSOR_OP
  %integers = tfrt_gpu.blas.gemm %blas, %s, CUBLAS_OP_T, CUBLAS_OP_N, %c1, %c1, %c4,
      %c3, %bytes, CUDA_R_8I, %c4, %bytes, CUDA_R_8I, %c4,
      %c0, %c, CUDA_R_32I, %c1, CUBLAS_COMPUTE_32I, %algo, %ch
  %shown = tfrt.call @show(%s, %c_host, %c, %integers) : !show
  %half = tfrt.constant.f16 0.5
  %nothing = tfrt.constant.f16 0.0
  %floats = tfrt_gpu.blas.gemm %blas, %s, CUBLAS_OP_T, CUBLAS_OP_N, %c1, %c1, %c2,
      %half, %halves, CUDA_R_16F, %c2, %halves, CUDA_R_16F, %c2,
      %nothing, %d, CUDA_R_16F, %c1, CUBLAS_COMPUTE_16F, %algo, %shown
  %done = tfrt.call @show(%s, %d_host, %d, %floats) : !show
  tfrt.return
}

// [3, 1] * [[2, 1], [0, 4]] = [6, 7] and [-1, 2] * [[1, 3], [0, 2]] = [-1, 1].
// CHECK-LABEL: Running 'triangles'
// CHECK-NEXT: [3.000000e+00, 1.000000e+00, -1.000000e+00, 2.000000e+00]
func.func @triangles() {
  %ch = tfrt.new.chain
  %context, %s = tfrt.call @start(%ch) : !start
  %blas = tfrt_gpu.blas.create %context
  %a_host = tfrt_dht.create_uninitialized_tensor.f64.1 [8]
  %a_set = tfrt_dht.set_tensor_with_constant_values.f64 %a_host, %ch
      [2.0, 99.0, 1.0, 4.0, 1.0, 99.0, 3.0, 2.0]
  %a_bytes = tfrt.constant.i64 64
  %a = tfrt.call @upload(%s, %a_host, %a_bytes, %a_set) : !upload
  %b_host = tfrt_dht.create_uninitialized_tensor.f64.1 [4]
  %b_set = tfrt_dht.set_tensor_with_constant_values.f64 %b_host, %ch [6.0, 7.0, -1.0, 1.0]
  %b_bytes = tfrt.constant.i64 32
  %b = tfrt.call @upload(%s, %b_host, %b_bytes, %b_set) : !upload
  %c1 = tfrt.constant.i32 1
  %c2 = tfrt.constant.i32 2
  %alpha = tfrt.constant.f64 1.0
  %solved = tfrt_gpu.blas.trsm.batch %blas, %s, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER,
      CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, %c1, %c2, CUDA_R_64F, %alpha, %a, %c2, %b, %c1, %c2, %ch
  %done = tfrt.call @show(%s, %b_host, %b, %solved) : !show
  tfrt.return
}

// One handle on two streams, with no event between them. The batch's second matrix is indefinite.
// CHECK-LABEL: Running 'cholesky'
// CHECK-NEXT: [2.000000e+00, 9.900000e+01, 3.000000e+00, 4.000000e+00]
// CHECK-NEXT: [0, 2]
func.func @cholesky() {
  %ch = tfrt.new.chain
  %context, %s = tfrt.call @start(%ch) : !start
  %solver = tfrt_gpu.solver.create %context
  %a_host = tfrt_dht.create_uninitialized_tensor.f64.1 [4]
  %a_set = tfrt_dht.set_tensor_with_constant_values.f64 %a_host, %ch [4.0, 99.0, 6.0, 25.0]
  %a_bytes = tfrt.constant.i64 32
  %a = tfrt.call @upload(%s, %a_host, %a_bytes, %a_set) : !upload
  %batch_host = tfrt_dht.create_uninitialized_tensor.f64.1 [8]
  %batch_set = tfrt_dht.set_tensor_with_constant_values.f64 %batch_host, %ch
      [1.0, 0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 1.0]
  %batch_bytes = tfrt.constant.i64 64
  %batch = tfrt.call @upload(%s, %batch_host, %batch_bytes, %batch_set) : !upload
  %info_host = tfrt_dht.create_uninitialized_tensor.i32.1 [1]
  %info_set = tfrt_dht.set_tensor_with_constant_values.i32 %info_host, %ch [-1 : i32]
  %info_bytes = tfrt.constant.i64 4
  %info = tfrt.call @upload(%s, %info_host, %info_bytes, %info_set) : !upload
  %infos_host = tfrt_dht.create_uninitialized_tensor.i32.1 [2]
  %infos_set = tfrt_dht.set_tensor_with_constant_values.i32 %infos_host, %ch [-1 : i32, -1 : i32]
  %infos_bytes = tfrt.constant.i64 8
  %infos = tfrt.call @upload(%s, %infos_host, %infos_bytes, %infos_set) : !upload
  %c2 = tfrt.constant.i32 2
  %bytes = tfrt_gpu.solver.potrf.buffer_size %solver, %s, CUBLAS_FILL_MODE_UPPER, %c2, CUDA_R_64F, %c2, %ch
  %workspace = tfrt.call @allocate(%s, %bytes) : !allocate
  %one = tfrt_gpu.solver.potrf %solver, %s, CUBLAS_FILL_MODE_UPPER, %c2, CUDA_R_64F, %a, %c2,
      %workspace, %info, %ch
  %side = tfrt_gpu.stream.create %context
  %many = tfrt_gpu.solver.potrf.batch %solver, %side, CUBLAS_FILL_MODE_LOWER, %c2, CUDA_R_64F,
      %batch, %c2, %infos, %c2, %one
  %shown = tfrt.call @show(%s, %a_host, %a, %many) : !show
  %done = tfrt.call @show(%side, %infos_host, %infos, %shown) : !show
  tfrt.return
}

// In place, in a padded row: [1, 2, 4, 8] has the spectrum [15, -3 + 6i, -5]. The way back is 4 times it.
// CHECK-LABEL: Running 'fourier'
// CHECK-NEXT: [1.500000e+01, {{-?}}0.000000e+00, -3.000000e+00, 6.000000e+00, -5.000000e+00, {{-?}}0.000000e+00]
// CHECK-NEXT: [4.000000e+00, 8.000000e+00, 1.600000e+01, 3.200000e+01]
func.func @fourier() {
  %ch = tfrt.new.chain
  %context, %s = tfrt.call @start(%ch) : !start
  %x_host = tfrt_dht.create_uninitialized_tensor.f64.1 [6]
  %x_set = tfrt_dht.set_tensor_with_constant_values.f64 %x_host, %ch [1.0, 2.0, 4.0, 8.0, 99.0, 99.0]
  %x_bytes = tfrt.constant.i64 48
  %x = tfrt.call @upload(%s, %x_host, %x_bytes, %x_set) : !upload
  %y_host = tfrt_dht.create_uninitialized_tensor.f64.1 [4]
  %y_set = tfrt_dht.set_tensor_with_constant_values.f64 %y_host, %ch [0.0, 0.0, 0.0, 0.0]
  %y_bytes = tfrt.constant.i64 32
  %y = tfrt.call @upload(%s, %y_host, %y_bytes, %y_set) : !upload
  %there = tfrt_gpu.fft.create %context, CUFFT_D2Z, 1, [4], [6, 1], [3, 1]
  %back = tfrt_gpu.fft.create %context, CUFFT_Z2D, 1, [4], [3, 1], [4, 1]
  %there_bytes = tfrt_gpu.fft.get_workspace_size %there
  %back_bytes = tfrt_gpu.fft.get_workspace_size %back
  %bytes = tfrt.add.i64 %there_bytes, %back_bytes
  %workspace = tfrt.call @allocate(%s, %bytes) : !allocate
  %forward = tfrt_gpu.fft.execute %s, %there, %x, %x, %workspace, CUFFT_FORWARD, %ch
  %shown = tfrt.call @show(%s, %x_host, %x, %forward) : !show
  %inverse = tfrt_gpu.fft.execute %s, %back, %x, %y, %workspace, CUFFT_INVERSE, %shown
  %done = tfrt.call @show(%s, %y_host, %y, %inverse) : !show
  tfrt.return
}

// The fake GPU fails the run if anything is destroyed before its last use.
// CHECK-LABEL: Running 'drops_all_with_work_in_flight'
func.func @drops_all_with_work_in_flight() {
  %ch = tfrt.new.chain
  %context, %s = tfrt.call @start(%ch) : !start
  %bytes = tfrt.constant.i64 1048576
  %a = tfrt.call @allocate(%s, %bytes) : !allocate
  %b = tfrt.call @allocate(%s, %bytes) : !allocate
  %c2 = tfrt.constant.i32 2
  %blas = tfrt_gpu.blas.create %context
  %alpha = tfrt.constant.complex64 1.0, 1.0
  %solved = tfrt_gpu.blas.trsm.batch %blas, %s, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER,
      CUBLAS_OP_C, CUBLAS_DIAG_UNIT, %c2, %c2, CUDA_C_32F, %alpha, %a, %c2, %b, %c2, %c2, %ch
  %solver = tfrt_gpu.solver.create %context
  %factored = tfrt_gpu.solver.potrf.batch %solver, %s, CUBLAS_FILL_MODE_LOWER, %c2, CUDA_R_32F,
      %a, %c2, %b, %c2, %solved
  %plan = tfrt_gpu.fft.create %context, CUFFT_C2C, 2, [2, 3, 5], [30, 15, 5, 1], [30, 15, 5, 1]
  %done = tfrt_gpu.fft.execute %s, %plan, %a, %a, %b, CUFFT_INVERSE, %factored
  tfrt.return
}

// CHECK-LABEL: Running 'mistakes'
func.func @mistakes() {
  %ch = tfrt.new.chain
  %context, %s = tfrt.call @start(%ch) : !start
  %bytes = tfrt.constant.i64 16
  %a = tfrt.call @allocate(%s, %bytes) : !allocate
  %b = tfrt.call @allocate(%s, %bytes) : !allocate
  %two = tfrt.constant.ui64 2
  %eight = tfrt.constant.ui64 8
  %odd = tfrt_gpu.mem.view %a, %two, %eight
  %c0 = tfrt.constant.i32 0
  %c1 = tfrt.constant.i32 1
  %c2 = tfrt.constant.i32 2
  %c3 = tfrt.constant.i32 3
  %back = tfrt.constant.i32 -1
  %near = tfrt.constant.i64 1
  %far = tfrt.constant.i64 0x7fffffffffffffff
  %f = tfrt.constant.f32 1.0
  %algo = tfrt_gpu.blas.gemm.algo CUBLAS_GEMM_ALGO3
  %blas = tfrt_gpu.blas.create %context

  // expected-error @+1 {{x: 20 bytes at offset 0 do not fit in a buffer of 16 bytes}}
  %past = tfrt_gpu.blas.scal %blas, %s, %c3, %f, CUDA_R_32F, %a, CUDA_R_32F, %c2, CUDA_R_32F, %ch
  // expected-error @+1 {{x: the size -1 is negative}}
  %negative = tfrt_gpu.blas.scal %blas, %s, %back, %f, CUDA_R_32F, %a, CUDA_R_32F, %c1, CUDA_R_32F, %ch
  // expected-error @+1 {{x: the increment 0 is not positive}}
  %stuck = tfrt_gpu.blas.scal %blas, %s, %c1, %f, CUDA_R_32F, %a, CUDA_R_32F, %c0, CUDA_R_32F, %ch
  // expected-error @+1 {{is not aligned to 4 bytes}}
  %skew = tfrt_gpu.blas.scal %blas, %s, %c1, %f, CUDA_R_32F, %odd, CUDA_R_32F, %c1, CUDA_R_32F, %ch
  // expected-error @+1 {{CUBLAS_STATUS_NOT_SUPPORTED}}
  %mixed = tfrt_gpu.blas.scal %blas, %s, %c1, %f, CUDA_R_32F, %a, CUDA_R_64F, %c1, CUDA_R_32F, %ch
  // expected-error @+1 {{y: a stride of 0 makes the results overlap each other}}
  %piled = tfrt_gpu.blas.axpy %blas, %s, %c2, %f, CUDA_R_32F, %a, CUDA_R_32F, %c1, %b, CUDA_R_32F, %c0, CUDA_R_32F, %ch
  %other_context, %other = tfrt.call @start(%ch) : !start
  // expected-error @+1 {{the handle belongs to another context than the stream}}
  %foreign = tfrt_gpu.blas.scal %blas, %other, %c1, %f, CUDA_R_32F, %a, CUDA_R_32F, %c1, CUDA_R_32F, %ch

  // expected-error @+1 {{A: the leading dimension is 1, but must be at least 2}}
  %narrow = tfrt_gpu.blas.gemm %blas, %s, CUBLAS_OP_T, CUBLAS_OP_N, %c1, %c1, %c2, %f, %a, CUDA_R_32F, %c1,
      %a, CUDA_R_32F, %c2, %f, %b, CUDA_R_32F, %c1, CUBLAS_COMPUTE_32F, %algo, %ch
  // expected-error @+1 {{the result would overwrite an input}}
  %in_place = tfrt_gpu.blas.gemm %blas, %s, CUBLAS_OP_N, CUBLAS_OP_N, %c2, %c2, %c2, %f, %a, CUDA_R_32F, %c2,
      %b, CUDA_R_32F, %c2, %f, %b, CUDA_R_32F, %c2, CUBLAS_COMPUTE_32F, %algo, %ch
  // expected-error @+1 {{B: the strides reach past any buffer}}
  %wrapped = tfrt_gpu.blas.gemm.batch %blas, %s, CUBLAS_OP_N, CUBLAS_OP_N, %c1, %c1, %c1,
      %f, %a, CUDA_R_32F, %c1, %near, %a, CUDA_R_32F, %c1, %far,
      %f, %b, CUDA_R_32F, %c1, %near, %c3, CUBLAS_COMPUTE_32F, %algo, %ch
  // expected-error @+1 {{A: 32 bytes at offset 0 do not fit in a buffer of 16 bytes}}
  %too_many = tfrt_gpu.blas.trsm.batch %blas, %s, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER,
      CUBLAS_OP_N, CUBLAS_DIAG_UNIT, %c2, %c1, CUDA_R_32F, %f, %a, %c2, %b, %c2, %c2, %ch

  %solver = tfrt_gpu.solver.create %context
  // expected-error @+1 {{A: the leading dimension is 1, but must be at least 2}}
  %size = tfrt_gpu.solver.potrf.buffer_size %solver, %s, CUBLAS_FILL_MODE_LOWER, %c2, CUDA_R_32F, %c1, %ch
  // expected-error @+1 {{info overlaps A}}
  %shared = tfrt_gpu.solver.potrf %solver, %s, CUBLAS_FILL_MODE_LOWER, %c2, CUDA_R_32F, %a, %c2, %b, %a, %ch
  // expected-error @+1 {{info: 12 bytes at offset 0 do not fit in a buffer of 8 bytes}}
  %few = tfrt_gpu.solver.potrf.batch %solver, %s, CUBLAS_FILL_MODE_LOWER, %c1, CUDA_R_32F, %b, %c1, %odd, %c3, %ch

  // expected-error @+1 {{a transform has 1 to 3 dimensions, not 0}}
  %point = tfrt_gpu.fft.create %context, CUFFT_C2C, 1, [], [1], [1]
  // expected-error @+1 {{the batch and the lengths must be positive}}
  %empty = tfrt_gpu.fft.create %context, CUFFT_C2C, 1, [0], [1, 1], [1, 1]
  // expected-error @+1 {{the input strides [1] must be positive: one for the batch and each dimension}}
  %short = tfrt_gpu.fft.create %context, CUFFT_C2C, 1, [2], [1], [2, 1]
  // expected-error @+1 {{the output strides [4, 1, 2] are not row-major}}
  %columns = tfrt_gpu.fft.create %context, CUFFT_C2C, 1, [2, 2], [4, 2, 1], [4, 1, 2]
  %plan = tfrt_gpu.fft.create %context, CUFFT_R2C, 1, [4], [4, 1], [3, 1]
  // expected-error @+1 {{real to complex takes CUFFT_FORWARD}}
  %backwards = tfrt_gpu.fft.execute %s, %plan, %a, %b, %b, CUFFT_INVERSE, %ch
  // expected-error @+1 {{output: 24 bytes at offset 0 do not fit in a buffer of 16 bytes}}
  %small = tfrt_gpu.fft.execute %s, %plan, %a, %b, %b, CUFFT_FORWARD, %ch
  %plenty = tfrt.constant.i64 1048576
  %c = tfrt.call @allocate(%s, %plenty) : !allocate
  %workspace = tfrt.call @allocate(%s, %plenty) : !allocate
  %rows = tfrt_gpu.fft.create %context, CUFFT_R2C, 2, [4], [4, 1], [3, 1]
  // expected-error @+1 {{the input and the output overlap, but their rows do not coincide}}
  %unpadded = tfrt_gpu.fft.execute %s, %rows, %c, %c, %workspace, CUFFT_FORWARD, %ch
  tfrt.return
}
