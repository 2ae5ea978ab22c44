// The benchmark's model, a perceptron of 16-32-32-8. The benchmark fails unless the bare kernels
// and the API give the same results.
// RUN: bef_compile %s -o %t.bef
// RUN: call_overhead %t.bef | FileCheck %s
// CHECK: 8 arrays, 3 kernels
// CHECK: C API

func.func @main(%h0: tensor<1x16xf32>,
                %w0: tensor<16x32xf32>, %b0: tensor<1x32xf32>,
                %w1: tensor<32x32xf32>, %b1: tensor<1x32xf32>,
                %w2: tensor<32x8xf32>, %b2: tensor<1x8xf32>) -> tensor<1x8xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<1x32xf32>
  %p0 = stablehlo.dot_general %h0, %w0, contracting_dims = [1] x [0]
      : (tensor<1x16xf32>, tensor<16x32xf32>) -> tensor<1x32xf32>
  %s0 = stablehlo.add %p0, %b0 : tensor<1x32xf32>
  %h1 = stablehlo.maximum %s0, %zero : tensor<1x32xf32>
  %p1 = stablehlo.dot_general %h1, %w1, contracting_dims = [1] x [0]
      : (tensor<1x32xf32>, tensor<32x32xf32>) -> tensor<1x32xf32>
  %s1 = stablehlo.add %p1, %b1 : tensor<1x32xf32>
  %h2 = stablehlo.maximum %s1, %zero : tensor<1x32xf32>
  %p2 = stablehlo.dot_general %h2, %w2, contracting_dims = [1] x [0]
      : (tensor<1x32xf32>, tensor<32x8xf32>) -> tensor<1x8xf32>
  %s2 = stablehlo.add %p2, %b2 : tensor<1x8xf32>
  return %s2 : tensor<1x8xf32>
}
