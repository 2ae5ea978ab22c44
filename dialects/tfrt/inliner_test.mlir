// RUN: tfrt_opt %s -inline | tfrt_opt | FileCheck %s

func.func private @native(i32) -> i32 attributes {tfrt.native}

// CHECK-NOT: @leaf
func.func private @leaf(%a: i32, %b: i32) -> (i32, !t.tensor) {
  %later = "tfrt_test.async_add.i32"(%a, %b) : (i32, i32) -> i32
  %sum = tfrt.call @native(%later) : (i32) -> i32
  %tensor = tfrt_dht.create_uninitialized_tensor.i32.0 []
  tfrt.return %sum, %tensor : i32, !t.tensor
}

// CHECK-LABEL: @into_a_region
func.func @into_a_region(%n: i32) -> i32 {
  // CHECK-NEXT: tfrt.repeat.i32
  // CHECK-NEXT:   %[[LATER:.*]] = "tfrt_test.async_add.i32"(%arg0, %arg0)
  // CHECK-NEXT:   %[[SUM:.*]] = tfrt.call @native(%[[LATER]])
  // CHECK-NEXT:   tfrt_dht.create_uninitialized_tensor
  // CHECK-NEXT:   tfrt.return %[[SUM]]
  %last = tfrt.repeat.i32 %n, %n : i32 {
    %sum, %tensor = tfrt.call @leaf(%n, %n) : (i32, i32) -> (i32, !t.tensor)
    tfrt.return %sum : i32
  }
  tfrt.return %last : i32
}

func.func private @swap(%n: i32, %a: i32, %b: i32) -> i32 {
  %swapped:2 = tfrt.repeat.i32 %n, %a, %b : i32, i32 {
    tfrt.return %b, %a : i32, i32
  }
  tfrt.return %swapped#0 : i32
}

// CHECK-LABEL: @one_value_for_two_arguments
func.func @one_value_for_two_arguments(%n: i32) -> i32 {
  // CHECK-NEXT: tfrt.repeat.i32 %arg0, %arg0, %arg0
  // CHECK-NEXT: ^bb0(
  %first = tfrt.call @swap(%n, %n, %n) : (i32, i32, i32) -> i32
  tfrt.return %first : i32
}

// CHECK-LABEL: @recursive
func.func @recursive(%n: i32) -> i32 {
  // CHECK-NEXT: tfrt.call @recursive
  %again = tfrt.call @recursive(%n) : (i32) -> i32
  tfrt.return %again : i32
}
