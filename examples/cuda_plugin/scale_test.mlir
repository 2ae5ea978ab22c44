// REQUIRES: cuda
// RUN: split-file %s %t
// RUN: g++ -Wall -Wextra -Werror -shared -fPIC -I%befrt_include -I%cuda_include %S/scale.cc -L%cuda_include/../lib64/stubs -lcuda -o %t/libscale.so

// RUN: bef_compile %t/compiled.mlir --target=cuda -o %t/cuda.bef
// RUN: %with_fake_gpu bef_executor %t/cuda.bef --shared_libs=%t/libscale.so | FileCheck %s
// RUN: bef_compile %t/compiled.mlir --target=cpu -o %t/cpu.bef
// RUN: %with_fake_gpu bef_executor %t/cpu.bef --shared_libs=%t/libscale.so | FileCheck %s
// CHECK: [592.5, 595, 597.5]

// RUN: tfrt_translate --mlir-to-bef %t/handwritten.mlir -o %t/handwritten.bef
// RUN: %with_fake_gpu bef_executor %t/handwritten.bef --shared_libs=%t/libscale.so | FileCheck %s --check-prefix=HAND
// HAND: values = [5.000000e+00, 5.000000e+00]

//--- compiled.mlir
func.func @main() -> tensor<3xf32> {
  %x = stablehlo.iota dim = 0 : tensor<240xf32>
  %y = stablehlo.custom_call @demo.scale(%x) {mhlo.backend_config = {factor = 2.5 : f32}}
      : (tensor<240xf32>) -> tensor<240xf32>
  %last = stablehlo.slice %y [237:240] : (tensor<240xf32>) -> tensor<3xf32>
  return %last : tensor<3xf32>
}

//--- handwritten.mlir
func.func @main() {
  %start = tfrt.new.chain
  %zero = tfrt.constant.i32 0
  %device = tfrt_gpu.device.get CUDA, %zero
  %context = tfrt_gpu.context.primary %device
  %stream = tfrt_gpu.stream.create %context
  %allocator = tfrt_gpu.allocator.create %context
  %bytes = tfrt.constant.i64 8
  %x = tfrt_gpu.mem.allocate %allocator, %stream, %bytes, %start
  %two = tfrt.constant.f32 2.0
  %filled = tfrt_gpu.mem.set %x, %two, %stream, %start : f32

  // The stream chooses the kernel for CUDA. This call works in place.
  %scaled = "demo.scale"(%stream, %x, %x, %filled) {factor = 2.5 : f32}
      : (!tfrt_gpu.stream, !tfrt_gpu.buffer, !tfrt_gpu.buffer, !tfrt.chain) -> !tfrt.chain

  %tensor = tfrt_dht.create_uninitialized_tensor.f32.1 [2 : i64]
  %host, %got = tfrt_dht.get_buffer %tensor, %scaled
  %copied = tfrt_gpu.mem.copy %host, %x, %stream, %got : !ht.host_buffer, !tfrt_gpu.buffer
  %done = tfrt_gpu.stream.synchronize %stream, %copied
  %printed = tfrt_dht.print_tensor %tensor, %done
  tfrt.return
}
