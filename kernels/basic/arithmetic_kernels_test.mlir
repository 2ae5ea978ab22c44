// RUN: tfrt_translate --mlir-to-bef %s | bef_executor | FileCheck %s --match-full-lines

// CHECK: --- Running 'integers':
func.func @integers() -> (i32, i32, i32, i32, i1, i1, i1, i1) {
  %x = tfrt.constant.i32 -7
  %y = tfrt.constant.i32 2
  %product = tfrt.mul.i32 %x, %y
  %difference = "tfrt.minus.i32"(%x, %y) : (i32, i32) -> i32
  %quotient, %remainder = tfrt.div.i32 %x, %y
  %same = tfrt.equal.i32 %x, %y
  %ch = tfrt.new.chain
  %ordered = "tfrt.lessequal.i32"(%x, %y, %ch) : (i32, i32, !tfrt.chain) -> i1
  %reflexive = "tfrt.lessequal.i32"(%x, %x) : (i32, i32) -> i1
  %both = tfrt.and.i1 %ordered, %same
  // CHECK-NEXT: 'integers' returned -14,-9,-3,-1,0,1,1,0
  tfrt.return %product, %difference, %quotient, %remainder, %same, %ordered, %reflexive, %both
      : i32, i32, i32, i32, i1, i1, i1, i1
}

// CHECK-NEXT: --- Running 'overflow_wraps':
func.func @overflow_wraps() -> (i32, i32, i32, i32) {
  %min = tfrt.constant.i32 -2147483648
  %minus_one = tfrt.constant.i32 -1
  %sum = tfrt.add.i32 %min, %minus_one
  %difference = "tfrt.minus.i32"(%minus_one, %min) : (i32, i32) -> i32
  %quotient, %remainder = tfrt.div.i32 %min, %minus_one
  // CHECK-NEXT: 'overflow_wraps' returned 2147483647,2147483647,-2147483648,0
  tfrt.return %sum, %difference, %quotient, %remainder : i32, i32, i32, i32
}

// CHECK-NEXT: --- Running 'sync_twins':
func.func @sync_twins() -> (i32, i64) attributes {tfrt.sync} {
  %x = "tfrt.constant_s.i32"() {value = 3 : i32} : () -> i32
  %sum = "tfrt.add_s.i32"(%x, %x) : (i32, i32) -> i32
  %y = tfrt.constant_s.i64 100000
  %square = tfrt.mul_s.i64 %y, %y
  // CHECK-NEXT: 'sync_twins' returned 6,10000000000
  tfrt.return %sum, %square : i32, i64
}

// CHECK-NEXT: --- Running 'floats':
func.func @floats() -> (f64, f64, f64, f64, f64) {
  %x = tfrt.constant.f64 5.0
  %y = tfrt.constant.f64 -0.5
  %zero = tfrt.constant.f64 -0.0
  %sum = tfrt.add.f64 %x, %y
  %product = "tfrt.multiply.f64"(%x, %y) : (f64, f64) -> f64
  %least = "tfrt.minimum.f64"(%x, %y) : (f64, f64) -> f64
  %quotient = "tfrt.div.f64"(%x, %y) : (f64, f64) -> f64
  // expected-error @+1 {{runtime error: Divide by zero}}
  %none = "tfrt.div.f64"(%x, %zero) : (f64, f64) -> f64
  // CHECK-NEXT: 'floats' returned 4.500000e+00,-2.500000e+00,-5.000000e-01,-1.000000e+01,<<error: Divide by zero>>
  tfrt.return %sum, %product, %least, %quotient, %none : f64, f64, f64, f64, f64
}

// CHECK-NEXT: --- Running 'casts_truncate_and_saturate':
func.func @casts_truncate_and_saturate() -> (i64, i64, i64, i64, f32) {
  %fraction = tfrt.constant.f64 -2.9
  %two_to_63 = tfrt.constant.f32 0x5F000000
  %minus_infinity = tfrt.constant.f64 0xFFF0000000000000
  %nan = tfrt.constant.f32 0x7FC00000
  %a = "tfrt.cast.f64_to_i64"(%fraction) : (f64) -> i64
  %b = "tfrt.cast.f32_to_i64"(%two_to_63) : (f32) -> i64
  %c = "tfrt.cast.f64_to_i64"(%minus_infinity) : (f64) -> i64
  %d = "tfrt.cast.f32_to_i64"(%nan) : (f32) -> i64
  %e = "tfrt.cast.i64_to_f32"(%a) : (i64) -> f32
  // CHECK-NEXT: 'casts_truncate_and_saturate' returned -2,9223372036854775807,-9223372036854775808,0,-2.000000e+00
  tfrt.return %a, %b, %c, %d, %e : i64, i64, i64, i64, f32
}
