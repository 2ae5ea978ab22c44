// RUN: tfrt_opt -flatten-signature -canonicalize -split-input-file -verify-diagnostics %s | FileCheck %s

!pair = tuple<tensor<1xf32>, tuple<!stablehlo.token, tensor<2xf32>>>

// CHECK-LABEL: @flat
// CHECK-SAME: (%[[A:.*]]: tensor<1xf32>, %[[B:.*]]: tensor<2xf32>, %[[X:.*]]: tensor<3xf32> {tf.aliasing_output = 2 : i32})
// CHECK-SAME: -> (tensor<1xf32>, tensor<2xf32>, tensor<3xf32> {jax.result_info = "x"})
// CHECK-NEXT: return %[[A]], %[[B]], %[[X]]
func.func @flat(%token: !stablehlo.token {jax.token = true}, %pair: !pair, %x: tensor<3xf32> {tf.aliasing_output = 3 : i32})
    -> (!stablehlo.token, !stablehlo.token, !pair {jax.result_info = "pair"}, tensor<3xf32> {jax.result_info = "x"}) {
  return %token, %token, %pair, %x : !stablehlo.token, !stablehlo.token, !pair, tensor<3xf32>
}

// -----

// expected-error @+1 {{argument 1 has tf.aliasing_output = 0 : i32, which must name a result that is a tensor}}
func.func @donated_to_a_token(%token: !stablehlo.token, %x: tensor<f32> {tf.aliasing_output = 0 : i32})
    -> (!stablehlo.token, tensor<f32>) {
  return %token, %x : !stablehlo.token, tensor<f32>
}
