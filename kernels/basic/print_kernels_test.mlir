// RUN: tfrt_translate --mlir-to-bef %s | bef_executor | FileCheck %s --match-full-lines

// CHECK: --- Running 'prints':
func.func @prints() -> (ui64, bf16, complex<f64>) {
  %start = tfrt.new.chain
  %true = tfrt.constant.i1 true
  // CHECK-NEXT: int1 = 1
  %a = tfrt.print.i1 %true, %start
  %large = tfrt.constant.i64 -5000000000
  // CHECK-NEXT: int64 = -5000000000
  %b = tfrt.print.i64 %large, %a
  %half = tfrt.constant.f32 0.5
  // CHECK-NEXT: f32 = 0.500000
  %c = tfrt.print.f32 %half, %b
  %short = tfrt.constant.f16 -2.0
  // 0xC000.
  // CHECK-NEXT: f16 = 49152
  %d = "tfrt.print.f16"(%short, %c) : (f16, !tfrt.chain) -> !tfrt.chain
  %narrow = tfrt.constant.complex64 1.5, -2.0
  // CHECK-NEXT: complex64 = 1.500000+-2.000000i
  %e = "tfrt.print.complex64"(%narrow, %d) : (complex<f32>, !tfrt.chain) -> !tfrt.chain
  %wide = tfrt.constant.complex128 16777217.0, 0.25
  // CHECK-NEXT: complex128 = 16777217.000000+0.250000i
  %f = "tfrt.print.complex128"(%wide, %e) : (complex<f64>, !tfrt.chain) -> !tfrt.chain
  %max = tfrt.constant.ui64 18446744073709551615
  %brain = tfrt.constant.bf16 1.0
  // CHECK-NEXT: 'prints' returned 18446744073709551615,bf16 value,complex<f64> value
  tfrt.return %max, %brain, %wide : ui64, bf16, complex<f64>
}
