// RUN: tfrt_translate --mlir-to-bef %s -o %t.bef
// RUN: not bef_executor %t.bef --threads=1 2> %t.errors | FileCheck %s
// RUN: not bef_executor %t.bef --threads=4 2> %t.errors | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERROR --implicit-check-not=error < %t.errors

// CHECK-LABEL: --- Running 'chains_order_effects':
func.func @chains_order_effects() -> i32 {
  %counter = "tfrt_test.atomic.create.i32"() : () -> !test.atomic.i32
  %half = tfrt.constant.i32 500
  %time = "tfrt_test.async_add.i32"(%half, %half) : (i32, i32) -> i32
  // CHECK-NEXT: Slept for 1000 microseconds
  %slept = "tfrt_test.blocking.usleep"(%time) : (i32) -> !tfrt.chain
  %raised = "tfrt_test.atomic.inc.i32"(%counter, %slept) : (!test.atomic.i32, !tfrt.chain) -> !tfrt.chain
  %count, %read = "tfrt_test.atomic.get.i32"(%counter, %raised) : (!test.atomic.i32, !tfrt.chain) -> (i32, !tfrt.chain)
  // CHECK-NEXT: 'chains_order_effects' returned 1
  tfrt.return %count : i32
}

// CHECK-LABEL: --- Running 'values_from_tasks':
func.func @values_from_tasks() -> i32 {
  %late = "tfrt_test.async_constant.i32"() {value = -7 : i32} : () -> i32
  %copy = "tfrt_test.async_copy.i32"(%late) : (i32) -> i32
  // CHECK-NEXT: 'values_from_tasks' returned -7
  tfrt.return %copy : i32
}

// CHECK-LABEL: --- Running 'errors_skip_only_their_users':
func.func @errors_skip_only_their_users() -> (i32, i32) {
  %ch = tfrt.new.chain
  // ERROR: testing_kernels_test.mlir:[[#@LINE+1]]:{{[0-9]+}}: error: runtime error: something bad happened
  %one, %bad = "tfrt_test.partial_fail"() : () -> (i32, i32)
  %skipped = tfrt.print.i32 %bad, %ch
  %sum = tfrt.add.i32 %one, %bad
  %two = tfrt.add.i32 %one, %one
  // CHECK-NEXT: returned <<error: something bad happened>>,2
  tfrt.return %sum, %two : i32, i32
}

// CHECK-LABEL: --- Running 'unused_failures_are_reported':
func.func @unused_failures_are_reported() {
  %zero = tfrt.constant.i32 0
  // ERROR: [[#@LINE+1]]:{{[0-9]+}}: error: runtime error: something bad happened
  %now = "tfrt_test.fail"() : () -> i32
  // ERROR: [[#@LINE+1]]:{{[0-9]+}}: error: runtime error: Divide by zero
  %quotient, %remainder = tfrt.div.i32 %zero, %zero
  // ERROR: [[#@LINE+1]]:{{[0-9]+}}: error: runtime error: something bad happened asynchronously
  %later = "tfrt_test.report_error_async"() : () -> i32
  tfrt.return
}

// CHECK-LABEL: --- Running 'values':
func.func @values() -> (i32, i32, i32, i64, i32) {
  %zero = tfrt.constant.i32 0
  %next:3 = tfrt_test.count3.i32 %zero
  %large = tfrt.constant.i64 5000000000
  %copy = "tfrt_test.copy.with_delay.i64"(%large) : (i64) -> i64
  %fine = "tfrt_test.report_error_concrete_async"(%zero) : (i32) -> i32
  // CHECK-NEXT: returned 1,2,3,5000000000,0
  tfrt.return %next#0, %next#1, %next#2, %copy, %fine : i32, i32, i32, i64, i32
}

func.func private @native_add(i32, i32) -> i32 attributes {tfrt.native}
func.func private @native_async_add(i32, i32) -> i32 attributes {tfrt.native}
func.func private @native_sink(i32, !tfrt.chain) attributes {tfrt.native}
func.func private @native_async_sink(i32) -> !tfrt.chain attributes {tfrt.native}
func.func private @native_error() -> i32 attributes {tfrt.native}

// CHECK-LABEL: --- Running 'natives':
func.func @natives() -> (i32, !tfrt.chain, i32) {
  %one = tfrt.constant.i32 1
  %two = tfrt.call @native_add(%one, %one) : (i32, i32) -> i32
  %three = tfrt.call @native_async_add(%two, %one) : (i32, i32) -> i32
  %sunk = tfrt.call @native_async_sink(%three) : (i32) -> !tfrt.chain
  tfrt.call @native_sink(%one, %sunk) : (i32, !tfrt.chain) -> ()
  %unreported = tfrt.call @native_error() : () -> i32
  // CHECK-NEXT: returned 3,!tfrt.chain value,<<error: something bad happened>>
  tfrt.return %three, %sunk, %unreported : i32, !tfrt.chain, i32
}
