// RUN: gcc -shared -fPIC -I%befrt_include %S/axpy.c -o %t.so
// RUN: bef_compile %s -o %t.bef
// RUN: bef_executor %t.bef --shared_libs=%t.so | FileCheck %s

// CHECK: [13, 26]
func.func @main() -> tensor<2xf32> {
  %x = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %y = stablehlo.constant dense<[10.0, 20.0]> : tensor<2xf32>
  %result = stablehlo.custom_call @demo.axpy(%x, %y) {mhlo.backend_config = {alpha = 3.0 : f32}}
      : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %result : tensor<2xf32>
}
