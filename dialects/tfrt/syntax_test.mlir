// RUN: tfrt_opt %s | tfrt_opt | FileCheck %s
// RUN: tfrt_opt %s -mlir-print-op-generic | tfrt_opt | FileCheck %s
// RUN: tfrt_opt %s -mlir-print-debuginfo | tfrt_opt | FileCheck %s
// RUN: tfrt_translate --mlir-to-bef %s | tfrt_translate --bef-to-mlir | FileCheck %s

// CHECK: func.func private @work(i32, i32, f32) attributes {tfrt.native}
func.func private @work(i32, i32, f32) attributes {tfrt.native}
func.func private @same(i32) -> i32 attributes {tfrt.native}
func.func private @step(i32) -> (i32, i1) attributes {tfrt.native}

// CHECK-LABEL: @constants() attributes {tfrt.sync}
func.func @constants() attributes {tfrt.sync} {
  // CHECK-NEXT: tfrt.constant.i1 true
  %0 = tfrt.constant.i1 1
  // CHECK-NEXT: tfrt.constant.f16 1.500000e+00
  %1 = tfrt.constant.f16 1.5
  // CHECK-NEXT: tfrt.constant.bf16 -2.000000e+00
  %2 = tfrt.constant.bf16 -2.0
  // CHECK-NEXT: tfrt.constant.complex128 1.000000e+00, -2.000000e+00
  %3 = tfrt.constant.complex128 1.0, -2.0
  // CHECK-NEXT: tfrt.constant_s.i64 -3
  %4 = tfrt.constant_s.i64 -3
  // CHECK-NEXT: tfrt.mul_s.i64 %4, %4
  %5 = tfrt.mul_s.i64 %4, %4
  // CHECK-NEXT: tfrt.and.i1 %0, %0
  %6 = tfrt.and.i1 %0, %0
  // CHECK-NEXT: tfrt.merge.chains()
  %7 = tfrt.merge.chains()
  // CHECK-NEXT: tfrt.get_device %7 {device_name = "CPU:0"}
  %8 = tfrt.get_device %7 {device_name = "CPU:0"}
  tfrt.return
}

// CHECK-LABEL: @calls
func.func @calls(%c: i1, %n: i32, %x: f32) {
  // CHECK-NEXT: tfrt.call @same(%arg1) : (i32) -> i32
  %0 = tfrt.call @same(%n) : (i32) -> (i32)
  // CHECK-NEXT: tfrt.once @same(%arg1) : (i32) -> (i32)
  %1 = tfrt.once @same(%n) : (i32) -> i32
  // CHECK-NEXT: tfrt.cond %arg0 @same @same(%arg1) : (i32) -> (i32)
  %2 = tfrt.cond %c @same @same (%n) : (i32) -> (i32)
  // CHECK-NEXT: tfrt.case %arg1 [@same, @same](%0) : (i32) -> (i32)
  %3 = tfrt.case %n [@same, @same] (%0) : (i32) -> (i32)
  // CHECK-NEXT: tfrt.while %arg0 @step(%arg1) parallel_iterations(3) : (i32) -> (i32)
  %4 = tfrt.while %c @step(%n) parallel_iterations(3) : (i32) -> (i32)
  // CHECK-NEXT: tfrt.parallel_call.i32 %0 to %1 fixed %arg1 @work(%arg2) : f32
  %5 = tfrt.parallel_call.i32 %0 to %1 fixed %n @work(%x) : f32
  tfrt.return
}

// CHECK-LABEL: @regions_reuse_names
func.func @regions_reuse_names(%c: i1, %n: i32, %x: f32) {
  // CHECK-NEXT: %0:2 = tfrt.repeat.i32 %arg1, %arg2, %arg1 attributes {note} : f32, i32 {
  %both:2 = tfrt.repeat.i32 %n, %x, %n attributes {note} : f32, i32 {
    // CHECK-NEXT: tfrt.return %arg2, %arg1 : f32, i32
    tfrt.return %x, %n : f32, i32
  }
  // CHECK:      tfrt.if %arg0, %0#1 : (i32) -> () {
  // CHECK-NEXT:   tfrt.add.i32 %0#1, %0#1
  // CHECK:      } else {
  // CHECK-NEXT:   tfrt.return
  tfrt.if %c, %both#1 : (i32) -> () {
    %sum = tfrt.add.i32 %both#1, %both#1
    tfrt.return
  }
  // CHECK: tfrt.parallel_for.i32 %arg1 to %0#1 fixed %arg1, %arg2 : f32 {
  %done = tfrt.parallel_for.i32 %n to %both#1 fixed %n, %x : f32 {
    // CHECK-NEXT: tfrt.call @work(%arg1, %0#1, %arg2)
    tfrt.call @work(%n, %both#1, %x) : (i32, i32, f32) -> ()
    tfrt.return
  }
  tfrt.return
}

// One name cannot stand for two arguments.
// CHECK-LABEL: @value_passed_twice
func.func @value_passed_twice(%n: i32) {
  // CHECK:      ^bb0(%[[A:.*]]: i32, %[[B:.*]]: i32):
  // CHECK-NEXT:   tfrt.return %[[B]], %[[A]]
  %swapped:2 = tfrt.repeat.i32 %n, %n, %n : i32, i32 {
  ^bb0(%a: i32, %b: i32):
    tfrt.return %b, %a : i32, i32
  }
  tfrt.return
}

// CHECK-LABEL: @test_ops
func.func @test_ops(%n: i32) {
  // CHECK-NEXT: tfrt_test.do.async %arg0 : (i32) -> (i32) {
  %later = tfrt_test.do.async %n : (i32) -> i32 {
    // CHECK-NEXT: tfrt_test.count3.i32 %arg0
    %next:3 = tfrt_test.count3.i32 %n
    tfrt.return %next#2 : i32
  }
  // CHECK: tfrt_test.do.async : () -> () {
  tfrt_test.do.async : () -> () {
    tfrt.return
  }
  // CHECK: tfrt_test.benchmark "b"(%arg0 : i32) duration_secs = 1, max_count = 5, num_warmup_runs = 1 {
  %done = tfrt_test.benchmark "b"(%n : i32) max_count = 5, duration_secs = 1 {
    tfrt.return %n : i32
  }
  tfrt.return
}

// CHECK-LABEL: @tensors
func.func @tensors(%ch: !tfrt.chain) -> (!t.tensor, !ts.shape) {
  // CHECK-NEXT: tfrt_dht.create_uninitialized_tensor.f32.1 [2]
  %tensor = tfrt_dht.create_uninitialized_tensor.f32.1 [2 : i64]
  // CHECK-NEXT: tfrt_dht.fill_tensor_with_constant.f32 %0, %arg0 1.000000e+00 : f32
  %filled = tfrt_dht.fill_tensor_with_constant.f32 %tensor, %ch 1.0 : f32
  // CHECK-NEXT: ts.build_shape [2, 4]
  %shape = ts.build_shape [2, 4]
  tfrt.return %tensor, %shape : !t.tensor, !ts.shape
}

// CHECK-LABEL: @unknown_names
func.func @unknown_names() {
  // CHECK-NEXT: "tfrt.mine"() : () -> (!tfrt.tensor_type, !tfrt.test.resource)
  %0:2 = "tfrt.mine"() : () -> (!tfrt.tensor_type, !tfrt.test.resource)
  // CHECK-NEXT: "tfrt_test.mine"() : () -> !tfrt_test.box<i32>
  %1 = "tfrt_test.mine"() : () -> !tfrt_test.box<i32>
  // CHECK-NEXT: "tfrt_dht.mine"() : () -> !tfrt_dht.mine
  %2 = "tfrt_dht.mine"() : () -> !tfrt_dht.mine
  tfrt.return
}
