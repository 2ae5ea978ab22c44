// RUN: tfrt_translate --mlir-to-bef %s | bef_executor | FileCheck %s --match-full-lines

// CHECK: --- Running 'merge_waits_for_any_type':
func.func @merge_waits_for_any_type() -> !tfrt.chain {
  %start = tfrt.new.chain
  %one = tfrt.constant.i32 1
  %two = "tfrt_test.async_add.i32"(%one, %one) : (i32, i32) -> i32
  %time = "tfrt_test.async_add.i32"(%two, %two) : (i32, i32) -> i32
  // CHECK-NEXT: Slept for 4 microseconds
  %slept = "tfrt_test.blocking.usleep"(%time) : (i32) -> !tfrt.chain
  %all = tfrt.merge.chains %start, %two, %slept : !tfrt.chain, i32, !tfrt.chain
  // CHECK-NEXT: int32 = 1
  %printed = tfrt.print.i32 %one, %all
  // CHECK-NEXT: 'merge_waits_for_any_type' returned !tfrt.chain value
  tfrt.return %printed : !tfrt.chain
}

// CHECK-NEXT: --- Running 'devices':
func.func @devices() -> (!tfrt.device, !tfrt.device) {
  %ch = tfrt.new.chain
  %host = tfrt.get_device %ch {device_name = "CPU:0"}
  // expected-error @+1 {{cannot find device TPU:3}}
  %other = tfrt.get_device %ch {device_name = "TPU:3"}
  // CHECK-NEXT: 'devices' returned !tfrt.device value,<<error: cannot find device TPU:3>>
  tfrt.return %host, %other : !tfrt.device, !tfrt.device
}
