// RUN: split-file %s %t
// RUN: g++ -std=c++20 -O1 -shared -fPIC -I%befrt_include %S/Inputs/kernels.cc -o %t.so
// RUN: bef_compile %t/calls.mlir -o %t/calls.bef
// RUN: bef_executor %t/calls.bef --shared_libs=%t.so --threads=1 | FileCheck %t/calls.mlir
// RUN: bef_executor %t/calls.bef --shared_libs=%t.so --threads=4 | FileCheck %t/calls.mlir

// RUN: not bef_executor %t/calls.bef 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: calls.mlir:{{.*}} test.{{.*}}: no plugin that is loaded has it for the CPU

// RUN: bef_compile %t/wrong_rank.mlir -o %t/wrong_rank.bef
// RUN: not bef_executor %t/wrong_rank.bef --shared_libs=%t.so 2>&1 | FileCheck %t/wrong_rank.mlir
// RUN: bef_compile %t/throws.mlir -o %t/throws.bef
// RUN: not bef_executor %t/throws.bef --shared_libs=%t.so 2>&1 | FileCheck %t/throws.mlir

//--- calls.mlir
!i = tensor<i32>
!v = tensor<2xf32>

// CHECK: {{^}}[3, 12]{{$}}
// CHECK: {{^}}15{{$}}
// CHECK: {{^}}[4, 13]{{$}}
// CHECK: {{^}}14{{$}}
// CHECK: {{^}}[1, 2]{{$}}
// CHECK: {{^}}4{{$}}
func.func @main() -> (!v, tensor<f32>, !v, !i, !v, tensor<i64>) {
  %matrix = stablehlo.constant dense<[[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]> : tensor<2x3xf32>
  %sums, %total = stablehlo.custom_call @test.sum_rows(%matrix) : (tensor<2x3xf32>) -> (!v, tensor<f32>)

  // The kernel sees neither tuples nor tokens.
  %token = stablehlo.after_all : !stablehlo.token
  %spread = stablehlo.custom_call @test.spread(%token, %sums) : (!stablehlo.token, !v) -> tuple<!v, !v>
  %second = stablehlo.get_tuple_element %spread[1] : (tuple<!v, !v>) -> !v

  %seven = stablehlo.constant dense<7> : !i
  %sum = stablehlo.custom_call @test.add_on_own_thread(%seven, %seven) : (!i, !i) -> !i
  %filled = stablehlo.custom_call @test.fill_by_tasks() : () -> !v
  %length = stablehlo.custom_call @test.config_length() {backend_config = "a\00bc"} : () -> tensor<i64>
  return %sums, %total, %second, %sum, %filled, %length : !v, tensor<f32>, !v, !i, !v, tensor<i64>
}

//--- wrong_rank.mlir
// CHECK: test.sum_rows: the kernel has type (f32[?,?]) -> (f32[?], f32), but is called as (f32[2]) -> (f32[2], f32[])
func.func @main(%x: tensor<2xf32>) -> tensor<f32> {
  %y:2 = stablehlo.custom_call @test.sum_rows(%x) : (tensor<2xf32>) -> (tensor<2xf32>, tensor<f32>)
  return %y#1 : tensor<f32>
}

//--- throws.mlir
func.func @main() -> tensor<i32> {
  %where = stablehlo.constant dense<1> : tensor<i32>
  // CHECK: throws.mlir:[[@LINE+1]]:{{.*}} test.throw: in a task
  %y = stablehlo.custom_call @test.throw(%where) : (tensor<i32>) -> tensor<i32>
  return %y : tensor<i32>
}
