// RUN: tfrt_opt -split-input-file -verify-diagnostics %s | tfrt_opt -split-input-file | FileCheck %s

// CHECK-LABEL: @tuples_and_tokens
func.func @tuples_and_tokens(%x: tensor<2xf32>) {
  // CHECK: stablehlo.create_token : !stablehlo.token
  %0 = "stablehlo.create_token"() : () -> !stablehlo.token
  // CHECK: stablehlo.after_all %0, %0 : !stablehlo.token
  %1 = "stablehlo.after_all"(%0, %0) : (!stablehlo.token, !stablehlo.token) -> !stablehlo.token
  // CHECK: stablehlo.tuple : tuple<>
  %2 = "stablehlo.tuple"() : () -> tuple<>
  // CHECK: stablehlo.tuple %{{.*}}, %1, %2 : tuple<tensor<2xf32>, !stablehlo.token, tuple<>>
  %3 = stablehlo.tuple %x, %1, %2 : tuple<tensor<2xf32>, !stablehlo.token, tuple<>>
  // CHECK: stablehlo.get_tuple_element %3[2] : ({{.*}}) -> tuple<>
  %4 = "stablehlo.get_tuple_element"(%3) <{index = 2 : i32}> : (tuple<tensor<2xf32>, !stablehlo.token, tuple<>>) -> tuple<>
  // CHECK: stablehlo.custom_call @"my op"(%3) {api_version = 2 : i32, backend_config = "a"}
  "stablehlo.custom_call"(%3) <{call_target_name = "my op", api_version = 2 : i32, backend_config = "a"}> : (tuple<tensor<2xf32>, !stablehlo.token, tuple<>>) -> ()
  return
}

// -----

func.func @member_past_the_end(%t: tuple<tensor<f32>>) {
  // expected-error @+1 {{takes member -1 of a tuple of 1}}
  stablehlo.get_tuple_element %t[-1] : (tuple<tensor<f32>>) -> tensor<f32>
  return
}

// -----

func.func @member_of_another_type(%t: tuple<tensor<f32>>) {
  // expected-error @+1 {{must have its member's type, 'tensor<f32>'}}
  stablehlo.get_tuple_element %t[0] : (tuple<tensor<f32>>) -> tensor<i32>
  return
}

// -----

func.func @tuple_of_other_types(%x: tensor<f32>) {
  // expected-error @+1 {{the result has the operands' types}}
  "stablehlo.tuple"(%x) : (tensor<f32>) -> tuple<tensor<f32>, tensor<f32>>
  return
}

// -----

func.func @dictionary_for_an_old_signature() {
  // expected-error @+1 {{needs a string as backend_config for api_version 2}}
  stablehlo.custom_call @f() {api_version = 2 : i32, backend_config = {}} : () -> ()
  return
}

// -----

func.func @string_for_a_typed_kernel() {
  // expected-error @+1 {{needs a dictionary as backend_config for api_version 4}}
  stablehlo.custom_call @f() {api_version = 4 : i32, backend_config = "a"} : () -> ()
  return
}

// -----

func.func @half_of_the_layouts() {
  // expected-error @+1 {{needs both operand_layouts and result_layouts, or neither}}
  stablehlo.custom_call @f() {operand_layouts = []} : () -> ()
  return
}

// -----

func.func @missing_layout() {
  // expected-error @+1 {{needs 2 entries in result_layouts, but has 1}}
  stablehlo.custom_call @f() {operand_layouts = [], result_layouts = [dense<> : tensor<0xindex>]} : () -> tuple<tensor<f32>, tensor<f32>>
  return
}

// -----

func.func @layout_of_another_rank(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{needs 2 entries in a layout of operand_layouts, but has 1}}
  stablehlo.custom_call @f(%x) {operand_layouts = [dense<0> : tensor<1xindex>], result_layouts = []} : (tensor<2x2xf32>) -> ()
  return
}

// -----

func.func @layout_that_is_no_permutation(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{names dimension 1 twice in operand_layouts}}
  stablehlo.custom_call @f(%x) {operand_layouts = [dense<1> : tensor<2xindex>], result_layouts = []} : (tensor<2x2xf32>) -> ()
  return
}

// -----

func.func @layout_of_a_tuple(%t: tuple<>) {
  // expected-error @+1 {{cannot lay out a tuple in operand_layouts}}
  stablehlo.custom_call @f(%t) {operand_layouts = [dense<> : tensor<0xindex>], result_layouts = []} : (tuple<>) -> ()
  return
}

// -----

func.func @alias_of_no_operand(%x: tensor<f32>) {
  // expected-error @+1 {{has no operand for}}
  stablehlo.custom_call @f(%x) {output_operand_aliases = [#stablehlo.output_operand_alias<operand_index = 1>]} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @alias_into_no_tuple(%x: tensor<f32>) {
  // expected-error @+1 {{has no result for}}
  stablehlo.custom_call @f(%x) {output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0]>]} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @alias_of_another_type(%x: tensor<f32>) {
  // expected-error @+1 {{aliases a result of type 'tensor<i32>' with an operand of type 'tensor<f32>'}}
  stablehlo.custom_call @f(%x) {output_operand_aliases = [#stablehlo.output_operand_alias<>]} : (tensor<f32>) -> tensor<i32>
  return
}

// -----

func.func @two_results_in_one_operand(%x: tensor<f32>) {
  // expected-error @+1 {{aliases a tensor for the second time}}
  stablehlo.custom_call @f(%x) {output_operand_aliases = [
    #stablehlo.output_operand_alias<output_tuple_indices = [0]>,
    #stablehlo.output_operand_alias<output_tuple_indices = [1]>]} : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return
}
