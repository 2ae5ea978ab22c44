// REQUIRES: cuda
// RUN: tfrt_opt %s | tfrt_translate --mlir-to-bef -o %t.bef
// RUN: %with_fake_gpu bef_executor %t.bef --functions=plain,fused | FileCheck %s
// RUN: tfrt_translate --mlir-to-bef %s -o %t.bef
// RUN: %with_fake_gpu bef_executor %t.bef --functions=mistakes --threads=1

// Other mistakes keep the program from loading.
// DEFINE: %{load} = tfrt_translate --mlir-to-bef | not bef_executor 2>&1 | FileCheck %s
// RUN: sed 's/12, -1,/13, -1,/' %s | %{load} --check-prefix=BACKEND
// BACKEND: the backend type is 13, but must be 10
// RUN: sed 's/%%three, 1,/%%three, 2,/' %s | %{load} --check-prefix=ACTIVATION
// ACTIVATION: the activation is 2, but must be 1 (ReLU) or 5 (none)
// RUN: sed 's/10, %%two,/11, %%two,/' %s | %{load} --check-prefix=GRADIENT
// GRADIENT: only a forward convolution, of backend type 10, can be fused
// RUN: sed 's/\[2\], \[1\]$/[2], []/' %s | %{load} --check-prefix=KNOBS
// KNOBS: there are 1 knobs, but 0 values

func.func @pin(%context: !tfrt_gpu.context, %tensor: !t.tensor, %ch: !tfrt.chain) -> !tfrt_gpu.buffer {
  %host, %_ = tfrt_dht.get_buffer %tensor, %ch
  %buffer = tfrt_gpu.mem.register %context, %host
  tfrt.return %buffer : !tfrt_gpu.buffer
}

// The weights are powers of ten, so the digits of a result name its pixels.
// CHECK-LABEL: Running 'plain'
func.func @plain() {
  %ch = tfrt.new.chain
  %zero = tfrt.constant.i32 0
  %device = tfrt_gpu.device.get CUDA, %zero
  %context = tfrt_gpu.context.primary %device
  %stream = tfrt_gpu.stream.create %context
  %dnn = tfrt_gpu.dnn.create %context
  %bytes = tfrt.constant.i64 16
  %pool = tfrt_gpu.allocator.create %context
  %workspace = tfrt_gpu.mem.allocate %pool, %stream, %bytes, %ch
  %x_host = tfrt_dht.create_uninitialized_tensor.f32.1 [9 : i64]
  %x_set = tfrt_dht.set_tensor_with_constant_values.f32 %x_host, %ch
      [1.0 : f32, 2.0 : f32, 3.0 : f32, 4.0 : f32, 5.0 : f32, 6.0 : f32, 7.0 : f32, 8.0 : f32, 9.0 : f32]
  %x = tfrt.call @pin(%context, %x_host, %x_set)
      : (!tfrt_gpu.context, !t.tensor, !tfrt.chain) -> !tfrt_gpu.buffer
  %w_host = tfrt_dht.create_uninitialized_tensor.f32.1 [4 : i64]
  %w_set = tfrt_dht.set_tensor_with_constant_values.f32 %w_host, %ch
      [1.0 : f32, 10.0 : f32, 100.0 : f32, 1000.0 : f32]
  %w = tfrt.call @pin(%context, %w_host, %w_set)
      : (!tfrt_gpu.context, !t.tensor, !tfrt.chain) -> !tfrt_gpu.buffer
  %y_host = tfrt_dht.create_uninitialized_tensor.f32.1 [4 : i64]
  %y_set = tfrt_dht.set_tensor_with_constant_values.f32 %y_host, %ch
      [0.0 : f32, 0.0 : f32, 0.0 : f32, 0.0 : f32]
  %y = tfrt.call @pin(%context, %y_host, %y_set)
      : (!tfrt_gpu.context, !t.tensor, !tfrt.chain) -> !tfrt_gpu.buffer
  %dy_host = tfrt_dht.create_uninitialized_tensor.f32.1 [4 : i64]
  %dy_set = tfrt_dht.set_tensor_with_constant_values.f32 %dy_host, %ch
      [1.0 : f32, 0.0 : f32, 0.0 : f32, 2.0 : f32]
  %dy = tfrt.call @pin(%context, %dy_host, %dy_set)
      : (!tfrt_gpu.context, !t.tensor, !tfrt.chain) -> !tfrt_gpu.buffer

  %plan0 = tfrt_gpu.dnn.build_convolution %dnn, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
      [1, 1, 3, 3], [9, 9, 3, 1], [1, 1, 2, 2], [4, 4, 2, 1], [1, 1, 2, 2], [4, 4, 2, 1],
      CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1], 10, 0, [], []
  %ran0 = tfrt_gpu.dnn.run_convolution %dnn, %stream, %plan0, %x, %y, %w, %workspace, %ch
  %done0 = tfrt_gpu.stream.synchronize %stream, %ran0
  // CHECK: values = [5.421000e+03, 6.532000e+03, 8.754000e+03, 9.865000e+03]
  %shown0 = tfrt_dht.print_tensor %y_host, %done0

  // A true convolution flips the filter. Engine 1 has a knob and a workspace.
  %plan1 = tfrt_gpu.dnn.build_convolution %dnn, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
      [1, 1, 3, 3], [9, 9, 3, 1], [1, 1, 2, 2], [4, 4, 2, 1], [1, 1, 2, 2], [4, 4, 2, 1],
      CUDNN_CONVOLUTION, 2, [1, 1], [0, 0], [1, 1], 10, 1, [2], [1]
  %ran1 = tfrt_gpu.dnn.run_convolution %dnn, %stream, %plan1, %x, %y, %w, %workspace, %shown0
  %done1 = tfrt_gpu.stream.synchronize %stream, %ran1
  // CHECK: values = [1.245000e+03, 2.356000e+03, 4.578000e+03, 5.689000e+03]
  %shown1 = tfrt_dht.print_tensor %y_host, %done1

  // The gradient of the input replaces it.
  %plan2 = tfrt_gpu.dnn.build_convolution %dnn, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
      [1, 1, 3, 3], [9, 9, 3, 1], [1, 1, 2, 2], [4, 4, 2, 1], [1, 1, 2, 2], [4, 4, 2, 1],
      CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1], 12, -1, [], []
  %ran2 = tfrt_gpu.dnn.run_convolution %dnn, %stream, %plan2, %x, %dy, %w, %workspace, %shown1
  %done2 = tfrt_gpu.stream.synchronize %stream, %ran2
  // CHECK: values = [1.000000e+00, 1.000000e+01, 0.000000e+00, 1.000000e+02, 1.002000e+03, 2.000000e+01, 0.000000e+00, 2.000000e+02, 2.000000e+03]
  %shown2 = tfrt_dht.print_tensor %x_host, %done2

  // That of the filter is the top left of the new input plus twice its bottom right.
  %plan3 = tfrt_gpu.dnn.build_convolution %dnn, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
      [1, 1, 3, 3], [9, 9, 3, 1], [1, 1, 2, 2], [4, 4, 2, 1], [1, 1, 2, 2], [4, 4, 2, 1],
      CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1], 11, 0, [], []
  %ran3 = tfrt_gpu.dnn.run_convolution %dnn, %stream, %plan3, %x, %dy, %w, %workspace, %shown2
  %done3 = tfrt_gpu.stream.synchronize %stream, %ran3
  // CHECK: values = [2.005000e+03, 5.000000e+01, 5.000000e+02, 5.002000e+03]
  %shown3 = tfrt_dht.print_tensor %w_host, %done3
  tfrt.return
}

// The second filter negates the top left pixel.
// CHECK-LABEL: Running 'fused'
func.func @fused() {
  %ch = tfrt.new.chain
  %zero = tfrt.constant.i32 0
  %device = tfrt_gpu.device.get CUDA, %zero
  %context = tfrt_gpu.context.primary %device
  %stream = tfrt_gpu.stream.create %context
  %dnn = tfrt_gpu.dnn.create %context
  %bytes = tfrt.constant.i64 32
  %pool = tfrt_gpu.allocator.create %context
  %workspace = tfrt_gpu.mem.allocate %pool, %stream, %bytes, %ch
  %x_host = tfrt_dht.create_uninitialized_tensor.f32.1 [9 : i64]
  %x_set = tfrt_dht.set_tensor_with_constant_values.f32 %x_host, %ch
      [1.0 : f32, 2.0 : f32, 3.0 : f32, 4.0 : f32, 5.0 : f32, 6.0 : f32, 7.0 : f32, 8.0 : f32, 9.0 : f32]
  %x = tfrt.call @pin(%context, %x_host, %x_set)
      : (!tfrt_gpu.context, !t.tensor, !tfrt.chain) -> !tfrt_gpu.buffer
  %w_host = tfrt_dht.create_uninitialized_tensor.f32.1 [8 : i64]
  %w_set = tfrt_dht.set_tensor_with_constant_values.f32 %w_host, %ch
      [1.0 : f32, 10.0 : f32, 100.0 : f32, 1000.0 : f32, -1.0 : f32, 0.0 : f32, 0.0 : f32, 0.0 : f32]
  %w = tfrt.call @pin(%context, %w_host, %w_set)
      : (!tfrt_gpu.context, !t.tensor, !tfrt.chain) -> !tfrt_gpu.buffer
  %y_host = tfrt_dht.create_uninitialized_tensor.f32.1 [8 : i64]
  %y_set = tfrt_dht.set_tensor_with_constant_values.f32 %y_host, %ch
      [0.0 : f32, 0.0 : f32, 0.0 : f32, 0.0 : f32, 0.0 : f32, 0.0 : f32, 0.0 : f32, 0.0 : f32]
  %y = tfrt.call @pin(%context, %y_host, %y_set)
      : (!tfrt_gpu.context, !t.tensor, !tfrt.chain) -> !tfrt_gpu.buffer
  %z_host = tfrt_dht.create_uninitialized_tensor.f32.1 [8 : i64]
  %z_set = tfrt_dht.set_tensor_with_constant_values.f32 %z_host, %ch
      [1.0 : f32, 2.0 : f32, 3.0 : f32, 4.0 : f32, 1.0 : f32, 2.0 : f32, 3.0 : f32, 4.0 : f32]
  %z = tfrt.call @pin(%context, %z_host, %z_set)
      : (!tfrt_gpu.context, !t.tensor, !tfrt.chain) -> !tfrt_gpu.buffer
  %bias_host = tfrt_dht.create_uninitialized_tensor.f32.1 [2 : i64]
  %bias_set = tfrt_dht.set_tensor_with_constant_values.f32 %bias_host, %ch
      [0.5 : f32, -1.5 : f32]
  %bias = tfrt.call @pin(%context, %bias_host, %bias_set)
      : (!tfrt_gpu.context, !t.tensor, !tfrt.chain) -> !tfrt_gpu.buffer
  %one = tfrt.constant.f64 1.0
  %two = tfrt.constant.f64 2.0
  %three = tfrt.constant.f64 3.0

  %plan0 = tfrt_gpu.dnn.build_fused_convolution %dnn,
      CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
      [1, 1, 3, 3], [9, 9, 3, 1], [1, 2, 2, 2], [8, 4, 2, 1], [2, 1, 2, 2], [4, 4, 2, 1],
      [1, 2, 1, 1], [2, 1, 1, 1], CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1],
      10, %two, %three, 1, 0, [], []
  %ran0 = tfrt_gpu.dnn.run_fused_convolution %dnn, %stream, %plan0, %x, %y, %w, %z, %bias,
      %workspace, %ch
  %done0 = tfrt_gpu.stream.synchronize %stream, %ran0
  // CHECK: values = [1.084550e+04, 1.307050e+04, 1.751750e+04, 1.974250e+04, 0.000000e+00, 5.000000e-01, 0.000000e+00, 5.000000e-01]
  %shown0 = tfrt_dht.print_tensor %y_host, %done0

  // No activation, and the side input is the output.
  %plan1 = tfrt_gpu.dnn.build_fused_convolution %dnn,
      CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
      [1, 1, 3, 3], [9, 9, 3, 1], [1, 2, 2, 2], [8, 4, 2, 1], [2, 1, 2, 2], [4, 4, 2, 1],
      [1, 2, 1, 1], [2, 1, 1, 1], CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1],
      10, %one, %two, 5, -1, [], []
  %ran1 = tfrt_gpu.dnn.run_fused_convolution %dnn, %stream, %plan1, %x, %z, %w, %z, %bias,
      %workspace, %shown0
  %done1 = tfrt_gpu.stream.synchronize %stream, %ran1
  // CHECK: values = [5.423500e+03, 6.536500e+03, 8.760500e+03, 9.873500e+03, -5.000000e-01, 5.000000e-01, 5.000000e-01, 1.500000e+00]
  %shown1 = tfrt_dht.print_tensor %z_host, %done1
  tfrt.return
}

func.func @mistakes() {
  %ch = tfrt.new.chain
  %zero = tfrt.constant.i32 0
  %device = tfrt_gpu.device.get CUDA, %zero
  %context = tfrt_gpu.context.primary %device
  %stream = tfrt_gpu.stream.create %context
  %dnn = tfrt_gpu.dnn.create %context
  %bytes = tfrt.constant.i64 64
  %pool = tfrt_gpu.allocator.create %context
  %workspace = tfrt_gpu.mem.allocate %pool, %stream, %bytes, %ch
  %start = tfrt.constant.ui64 0
  %four = tfrt.constant.ui64 4
  %size = tfrt.constant.ui64 48
  %small = tfrt_gpu.mem.view %workspace, %start, %four
  %askew = tfrt_gpu.mem.view %workspace, %four, %size
  %x = tfrt_gpu.mem.allocate %pool, %stream, %bytes, %ch
  %y = tfrt_gpu.mem.allocate %pool, %stream, %bytes, %ch
  %w = tfrt_gpu.mem.allocate %pool, %stream, %bytes, %ch
  %plan = tfrt_gpu.dnn.build_convolution %dnn, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
      [1, 1, 3, 3], [9, 9, 3, 1], [1, 1, 2, 2], [4, 4, 2, 1], [1, 1, 2, 2], [4, 4, 2, 1],
      CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1], 10, 1, [], []

  // expected-error @+1 {{the workspace: 16 bytes at offset 0 do not fit in a buffer of 4 bytes}}
  %0 = tfrt_gpu.dnn.run_convolution %dnn, %stream, %plan, %x, %y, %w, %small, %ch
  // expected-error @+1 {{the input: 36 bytes at offset 0 do not fit}}
  %1 = tfrt_gpu.dnn.run_convolution %dnn, %stream, %plan, %small, %y, %w, %workspace, %ch
  // expected-error @+1 {{is not aligned to 16 bytes}}
  %2 = tfrt_gpu.dnn.run_convolution %dnn, %stream, %plan, %x, %askew, %w, %workspace, %ch
  // expected-error @+1 {{the output overlaps the input}}
  %3 = tfrt_gpu.dnn.run_convolution %dnn, %stream, %plan, %x, %x, %w, %workspace, %ch
  // expected-error @+1 {{the workspace overlaps the filter}}
  %clobbered = tfrt_gpu.dnn.run_convolution %dnn, %stream, %plan, %x, %y, %w, %w, %ch
  // expected-error @+1 {{a fused plan needs run_fused_convolution}}
  %4 = tfrt_gpu.dnn.run_fused_convolution %dnn, %stream, %plan, %x, %y, %w, %y, %w, %workspace, %ch
  %other_context = tfrt_gpu.context.create %device
  %other = tfrt_gpu.stream.create %other_context
  // expected-error @+1 {{context}}
  %5 = tfrt_gpu.dnn.run_convolution %dnn, %other, %plan, %x, %y, %w, %workspace, %ch

  // expected-error @+1 {{cuDNN's engine 77 declines this convolution}}
  %6 = tfrt_gpu.dnn.build_convolution %dnn, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
      [1, 1, 3, 3], [9, 9, 3, 1], [1, 1, 2, 2], [4, 4, 2, 1], [1, 1, 2, 2], [4, 4, 2, 1],
      CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1], 10, 77, [], []
  // expected-error @+1 {{cuDNN's engine 0 declines this convolution}}
  %7 = tfrt_gpu.dnn.build_convolution %dnn, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
      [1, 1, 3, 3], [9, 9, 3, 1], [1, 1, 2, 2], [4, 4, 2, 1], [1, 1, 2, 2], [4, 4, 2, 1],
      CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1], 10, 0, [2], [1]
  // expected-error @+1 {{differ in their spatial rank}}
  %8 = tfrt_gpu.dnn.build_convolution %dnn, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
      [1, 1, 3, 3], [1], [1, 1, 2, 2], [4, 4, 2, 1], [1, 1, 2, 2], [4, 4, 2, 1],
      CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1], 10, 0, [], []
  // expected-error @+1 {{spans more than 2^48 elements}}
  %9 = tfrt_gpu.dnn.build_convolution %dnn, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
      [1, 1, 3, 3], [9, 9, 9223372036854775807, 1], [1, 1, 2, 2], [4, 4, 2, 1], [1, 1, 2, 2], [4, 4, 2, 1],
      CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1], 10, 0, [], []
  %one = tfrt.constant.f64 1.0
  // expected-error @+1 {{the bias must have the dimensions}}
  %10 = tfrt_gpu.dnn.build_fused_convolution %dnn,
      CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
      [1, 1, 3, 3], [9, 9, 3, 1], [1, 2, 2, 2], [8, 4, 2, 1], [2, 1, 2, 2], [4, 4, 2, 1],
      [1, 1, 2, 1], [2, 2, 1, 1], CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1],
      10, %one, %one, 1, 0, [], []
  tfrt.return
}
