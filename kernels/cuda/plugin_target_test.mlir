// REQUIRES: cuda
// RUN: split-file %s %t
// RUN: g++ -shared -fPIC -I%befrt_include -I%cuda_include %S/Inputs/plugin.cc -L%cuda_include/../lib64/stubs -lcuda -o %t.so
// DEFINE: %{name} = calls
// DEFINE: %{compile} = bef_compile %t/%{name}.mlir -o %t.bef
// DEFINE: %{run} = %with_fake_gpu bef_executor %t.bef --shared_libs=%t.so 2>&1
// RUN: %{compile} --target=cuda && %{run} | FileCheck %t/calls.mlir
// RUN: %{run} --threads=1 | FileCheck %t/calls.mlir

// RUN: %{compile} --target=cpu && not %{run} | FileCheck %s --check-prefix=CPU
// CPU: plain: no plugin that is loaded has it for the CPU; {{.*}} has it only for custom calls on CUDA

// REDEFINE: %{name} = status
// RUN: %{compile} --target=cuda && not %{run} | FileCheck %t/status.mlir
// REDEFINE: %{name} = scalar
// RUN: %{compile} --target=cuda && not %{run} | FileCheck %t/scalar.mlir

//--- calls.mlir
!f = tensor<f32>

// CHECK: {{^}}5{{$}}
// CHECK: {{^}}2{{$}}
func.func @main() -> (!f, !f) {
  %2 = stablehlo.constant dense<2.0> : !f
  %3 = stablehlo.constant dense<3.0> : !f
  %5 = stablehlo.constant dense<5.0> : !f
  %token = stablehlo.after_all : !stablehlo.token
  %pair = stablehlo.tuple %2, %3 : tuple<!f, !f>
  // The buffers are 2, 3, the token, 5 and the two results.
  %x:2 = stablehlo.custom_call @plain(%pair, %token, %5) {backend_config = "4350"}
      : (tuple<!f, !f>, !stablehlo.token, !f) -> (!f, !f)
  %y = stablehlo.custom_call @copy_by_scratch(%x#0) : (!f) -> !f
  %z = stablehlo.custom_call @copy_in_task(%x#1) : (!f) -> !f
  return %y, %z : !f, !f
}

//--- status.mlir
// CHECK: with_status: out of luck
func.func @main() -> tensor<f32> {
  %x = stablehlo.custom_call @with_status() {api_version = 2 : i32, backend_config = "out of luck"} : () -> tensor<f32>
  return %x : tensor<f32>
}

//--- scalar.mlir
// CHECK: scalar: the kernel has type (f32) -> (f32), but a custom call's scalars are on the device
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %y = stablehlo.custom_call @scalar(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
