// RUN: tfrt_opt -lay-out-custom-calls -simplify %s | tfrt_opt | FileCheck %s

// CHECK-LABEL: @layouts
// CHECK: %[[STORED:.*]] = stablehlo.transpose %{{.*}}, dims = [1, 2, 0]
// CHECK: %[[CALL:.*]] = fusion.custom_call "f"(%[[STORED]])
// CHECK-SAME: api_version = 1
// CHECK-SAME: operand_types = [{element = f32, layout = array<i64: 0, 2, 1>, shape = array<i64: 2, 3, 4>}]
// CHECK-SAME: (tensor<3x4x2xf32>) -> tensor<4x2x3xf32>
// CHECK: stablehlo.transpose %[[CALL]], dims = [1, 2, 0]
func.func @layouts(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %y = stablehlo.custom_call @f(%x) {operand_layouts = [dense<[0, 2, 1]> : tensor<3xindex>], result_layouts = [dense<[1, 0, 2]> : tensor<3xindex>]} : (tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}

// CHECK-LABEL: @column_major_calls_meet
// CHECK: %[[FIRST:.*]] = fusion.custom_call "f"
// CHECK-NEXT: fusion.custom_call "g"(%[[FIRST]])
#columns = dense<[0, 1]> : tensor<2xindex>
func.func @column_major_calls_meet() {
  %x = stablehlo.custom_call @f() {operand_layouts = [], result_layouts = [#columns]} : () -> tensor<2x3xf32>
  stablehlo.custom_call @g(%x) {has_side_effect = true, operand_layouts = [#columns], result_layouts = []} : (tensor<2x3xf32>) -> ()
  return
}

// CHECK-LABEL: @tuples
// CHECK-SAME: (%[[X:.*]]: tensor<f32>, %[[Y:.*]]: tensor<i32>)
// CHECK-NEXT: %[[CALL:.*]]:3 = fusion.custom_call "f"(%[[Y]], %[[X]], %[[Y]])
// CHECK-SAME: aliases = array<i64: -1, 1, 2>
// CHECK-SAME: has_side_effect
// CHECK-SAME: operand_types = [{element = i32{{[^}]*}}}, [{element = f32{{[^}]*}}}, unit, {element = i32{{[^}]*}}}]]
// CHECK-NEXT: return %[[CALL]]#2
!inner = tuple<tensor<f32>, !stablehlo.token, tensor<i32>>
func.func @tuples(%x: tensor<f32>, %y: tensor<i32>) -> tensor<i32> {
  %token = stablehlo.create_token : !stablehlo.token
  %in = stablehlo.tuple %x, %token, %y : !inner
  %out:2 = stablehlo.custom_call @f(%y, %in) {output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [1], operand_index = 1>]} : (tensor<i32>, !inner) -> (tensor<i8>, !inner)
  %z = stablehlo.get_tuple_element %out#1[2] : (!inner) -> tensor<i32>
  return %z : tensor<i32>
}

// CHECK-LABEL: @only_pure_calls_vanish_or_merge
// CHECK-NEXT: %[[PURE:.*]] = fusion.custom_call "pure"
// CHECK-NEXT: fusion.custom_call "effect"
// CHECK-NEXT: fusion.custom_call "effect"
// CHECK-NEXT: return %[[PURE]], %[[PURE]]
func.func @only_pure_calls_vanish_or_merge() -> (tensor<f32>, tensor<f32>) {
  stablehlo.custom_call @unused() : () -> tensor<f32>
  %a = stablehlo.custom_call @pure() : () -> tensor<f32>
  stablehlo.custom_call @effect() {has_side_effect = true} : () -> tensor<0xf32>
  stablehlo.custom_call @effect() {has_side_effect = true} : () -> tensor<0xf32>
  %b = stablehlo.custom_call @pure() : () -> tensor<f32>
  return %a, %b : tensor<f32>, tensor<f32>
}
