// RUN: tfrt_translate --mlir-to-bef %s -o %t.bef
// RUN: bef_executor %t.bef 2>&1 | FileCheck %s --implicit-check-not=runtime

// Line endings and a colon in the path change nothing.
// RUN: sed 's/$/\r/' %s > '%t a:1.mlir'
// RUN: tfrt_translate --mlir-to-bef '%t a:1.mlir' | bef_executor 2>&1 | FileCheck %s --implicit-check-not=runtime

// Another message is both unexpected and missing.
// RUN: sed 's/{{Divide by/{{Divided by/' %s > %t.other.mlir
// RUN: tfrt_translate --mlir-to-bef %t.other.mlir | not bef_executor 2>&1 | FileCheck %s --check-prefix=OTHER

// With its source gone, a program expects nothing.
// RUN: tfrt_translate --mlir-to-bef < %s | not bef_executor 2>&1 | FileCheck %s --check-prefix=PIPED
// PIPED-COUNT-6: <stdin>:{{[0-9]+:[0-9]+}}: error: runtime error:

// An error of loading may be expected too. Nothing runs.
// RUN: printf 'func.func @f() {\n"no.such"() : () -> () // expected-%%s {{unknown kernel}}\ntfrt.return }' error > %t.load.mlir
// RUN: tfrt_translate --mlir-to-bef %t.load.mlir | bef_executor 2>&1 | count 0

// CHECK: --- Running 'fails':
func.func @fails() -> i32 {
  %zero = tfrt.constant.i32 0
  // OTHER: other.mlir:[[#@LINE+2]]:{{[0-9]+}}: error: runtime error: Divide by zero
  // OTHER: other.mlir:[[#@LINE+1]]: error: expected error "Divided by zero" was not produced
  %quotient, %remainder = tfrt.div.i32 %zero, %zero // expected-error {{Divide by zero}}

  // expected-error@+1{{runtime error: something}}
  %a = "tfrt_test.fail"() : () -> i32
  %b = "tfrt_test.fail"() : () -> i32
  // expected-error @-1 {{bad}}

  // expected-error @below {{something}}
  // expected-error @below {{happened}}
  %c = "tfrt_test.fail"() : () -> i32
  %d = "tfrt_test.fail"() : () -> i32
  // expected-error @above {{bad}}

  // expected-error-re @+1 {{some{{[a-z]+}} bad {{.*}}ously}}
  %e = "tfrt_test.report_error_async"() : () -> i32
  // CHECK-NEXT: 'fails' returned <<error: Divide by zero>>
  tfrt.return %quotient : i32
}
