// RUN: g++ -Wall -Wextra -Werror -shared -fPIC -fvisibility=hidden -I%befrt_include %S/Inputs/kernels.cc -o %t.so
// RUN: split-file %s %t
// DEFINE: %{name} = calls
// DEFINE: %{run} = tfrt_translate --mlir-to-bef %t/%{name}.mlir | bef_executor --shared_libs=%t.so
// RUN: %{run} --threads=1 | FileCheck %t/calls.mlir
// RUN: %{run} --threads=4 | FileCheck %t/calls.mlir
// REDEFINE: %{name} = overlap
// RUN: %{run} --threads=2 --functions=blocking | FileCheck %t/overlap.mlir
// RUN: %{run} --threads=2 --functions=unknown_cost | FileCheck %t/overlap.mlir

// Each line of `refused` is an op, and then the error that loading it gives.
// RUN: grep -v '^$' %t/refused | while read -r op && read -r error; do \
// RUN:   echo "func.func @f(%%i: i32, %%t: !t.tensor, %%b: !ht.host_buffer, %%s: !tfrt_gpu.stream) { $op tfrt.return }" \
// RUN:   | tfrt_translate --mlir-to-bef | not bef_executor --shared_libs=%t.so 2>%t/error; \
// RUN:   grep -F -- "$error" %t/error || { cat %t/error; exit 1; }; done

//--- refused
%r = "test.div_rem"(%i, %i) : (i32, i32) -> i32
test.div_rem: the kernel has type (i32, i32) -> (i32, i32), but is called as (i32, i32) -> (i32)
%r:2 = "test.div_rem"(%i, %t) : (i32, !t.tensor) -> (i32, i32)
but is called as (i32, !t.tensor) -> (i32, i32)
%r:2 = "test.div_rem"(%i, %i) : (i32, i32) -> (i32, f32)
but is called as (i32, i32) -> (i32, f32)
%r = "test.horner"(%i) : (i32) -> i32
the kernel has type (i32, i32..., i32) -> (i32)
%r:2 = "test.sum_rows"(%t) : (!t.tensor) -> (!t.tensor, f32)
the buffers for its results go after its operands
%r = "test.sum_rows"(%b, %t) : (!ht.host_buffer, !t.tensor) -> f32
the kernel has type (f32[?,?]) -> (f32[?], f32)
"test.spread"() : () -> ()
the kernel has type (f32[*]) -> (f32[*]...)
%r = "test.narrow"() : () -> i32
test.narrow: attribute 'value' of type ui8 is missing
%r = "test.narrow"() {value = 256} : () -> i32
attribute 'value' must be ui8, and its i64 value does not fit
%r = "test.narrow"() {value = 1.0} : () -> i32
attribute 'value' must be ui8, and its f64 value does not fit
%r = "test.narrow"() {value = "1"} : () -> i32
attribute 'value' must be ui8, and its string value does not fit
%r = "test.narrow"() {value = [1]} : () -> i32
attribute 'value' must be ui8, and its list value does not fit
%r = "test.narrow"() {value} : () -> i32
attribute 'value' must be ui8, but has no value that a kernel can read
%r = "test.narrow"() {value = 13} : () -> i32
test.narrow: 13 is unlucky
"test.absent"() : () -> ()
unknown kernel name 'test.absent'

//--- overlap.mlir
// CHECK: returned 1,1
func.func @blocking() -> (i1, i1) {
  %two = tfrt.constant.i32 2
  %a = "test.meet_blocking"(%two) : (i32) -> i1
  %b = "test.meet_blocking"(%two) : (i32) -> i1
  tfrt.return %a, %b : i1, i1
}

func.func @unknown_cost() -> (i1, i1) {
  %two = tfrt.constant.i32 2
  %a = "test.meet"(%two) : (i32) -> i1
  %b = "test.meet"(%two) : (i32) -> i1
  tfrt.return %a, %b : i1, i1
}

//--- calls.mlir
// CHECK: 'scalars' returned 3,1,-1.500000e+00,0,8,3,1,3,127
func.func @scalars() -> (i32, i32, f64, i1, i64, i32, i32, i32, i32) {
  %ch = tfrt.new.chain
  %seven = tfrt.constant.i32 7
  %two = tfrt.constant.i32 2
  %q, %r = "test.div_rem"(%seven, %two) : (i32, i32) -> (i32, i32)
  %true = tfrt.constant.i1 1
  %x = tfrt.constant.f32 1.5
  %n = tfrt.constant.i64 7
  %mixed:3 = "test.mix"(%true, %x, %n, %ch) : (i1, f32, i64, !tfrt.chain) -> (f64, i1, i64)
  %chained:4 = "test.div_rem"(%ch, %seven, %ch, %two)
      : (!tfrt.chain, i32, !tfrt.chain, i32) -> (!tfrt.chain, i32, !tfrt.chain, i32)
  %few = "test.horner"(%two, %q) : (i32, i32) -> i32
  %many = "test.horner"(%two, %r, %r, %r, %r, %r, %r, %r) : (i32, i32, i32, i32, i32, i32, i32, i32) -> i32
  tfrt.return %q, %r, %mixed#0, %mixed#1, %mixed#2, %chained#1, %chained#3, %few, %many
      : i32, i32, f64, i1, i64, i32, i32, i32, i32
}

// CHECK: values = [3.000000e+00, 1.200000e+01]
// CHECK-NEXT: f32 rank 2, 24 bytes
// CHECK-NEXT: ui8 rank 1, 8 bytes
// CHECK-NEXT: values = [4.000000e+00, 1.300000e+01]
// CHECK-NEXT: 'buffers' returned 1.500000e+01
func.func @buffers() -> f32 {
  %ch0 = tfrt.new.chain
  %matrix = tfrt_dht.create_uninitialized_tensor.f32.2 [2 : i64, 3 : i64]
  %sums = tfrt_dht.create_uninitialized_tensor.f32.1 [2 : i64]
  %ch1 = tfrt_dht.set_tensor_with_constant_values.f32 %matrix, %ch0
      [0.0 : f32, 1.0 : f32, 2.0 : f32, 3.0 : f32, 4.0 : f32, 5.0 : f32]
  %total, %ch2 = "test.sum_rows"(%matrix, %sums, %ch1) : (!t.tensor, !t.tensor, !tfrt.chain) -> (f32, !tfrt.chain)
  %ch3 = tfrt_dht.print_tensor %sums, %ch2
  %bytes, %ch4 = tfrt_dht.get_buffer %sums, %ch3
  %ch5 = "test.describe"(%matrix, %bytes, %ch4) : (!t.tensor, !ht.host_buffer, !tfrt.chain) -> !tfrt.chain
  %more = tfrt_dht.create_uninitialized_tensor.f32.1 [2 : i64]
  %ch6 = "test.spread"(%bytes, %sums, %more, %ch5)
      : (!ht.host_buffer, !t.tensor, !t.tensor, !tfrt.chain) -> !tfrt.chain
  %ch7 = tfrt_dht.print_tensor %more, %ch6
  %last = "tfrt.alias.value"(%ch7, %total) : (!tfrt.chain, f32) -> f32
  tfrt.return %last : f32
}

func.func @wrong_tensors() {
  %vector = tfrt_dht.create_uninitialized_tensor.f32.1 [2 : i64]
  %integers = tfrt_dht.create_uninitialized_tensor.i32.1 [2 : i64]
  // expected-error @+1 {{test.sum_rows has type (f32[?,?]) -> (f32[?], f32), but operand 0 is f32[2]}}
  %total = "test.sum_rows"(%vector, %vector) : (!t.tensor, !t.tensor) -> f32
  // expected-error @+1 {{but operand 0 is i32[2]}}
  "test.fill_by_tasks"(%integers) : (!t.tensor) -> ()
  tfrt.return
}

// CHECK: -5 0.25 1 7 3 1 2 3 4 2x3:1.5 b c
func.func @attributes() {
  "test.show_attributes"() {
    n = -5 : index, x = 0.25, on = true, text = "a\00b", list = [1, 2 : i8], array = array<i64: 3, 4>,
    empty = [], dense = dense<1.5> : tensor<2x3xf32>, entries = [{words = ["a", "b"]}, {words = ["c"]}],
    unread
  } : () -> ()
  tfrt.return
}

// CHECK: 'state' returned 5
func.func @state() -> i32 {
  %five = tfrt.constant.i32 5
  %last = tfrt.repeat.i32 %five, %five : i32 {
    %count = "test.counter"() : () -> i32
    tfrt.return %count : i32
  }
  tfrt.return %last : i32
}

// CHECK: 'scratch' returned 332833500,0,<<error: {{.*}}>>
func.func @scratch() -> (i64, i64, i64) {
  %count = tfrt.constant.i64 1000
  %none = tfrt.constant.i64 0
  %absurd = tfrt.constant.i64 -1
  %sum = "test.sum_of_squares"(%count) : (i64) -> i64
  %zero = "test.sum_of_squares"(%none) : (i64) -> i64
  // expected-error @+1 {{allocate}}
  %failed = "test.sum_of_squares"(%absurd) : (i64) -> i64
  tfrt.return %sum, %zero, %failed : i64, i64, i64
}

// CHECK: values = [1.000000e+00, 2.000000e+00, 3.000000e+00]
// CHECK-NEXT: printed 42
// CHECK: Running 'exceptions'
func.func @asynchronous() {
  %tensor = tfrt_dht.create_uninitialized_tensor.f32.1 [3 : i64]
  %filled = "test.fill_by_tasks"(%tensor) : (!t.tensor) -> !tfrt.chain
  %printed = tfrt_dht.print_tensor %tensor, %filled
  %x = tfrt.constant.i32 21
  %sum = "test.add_on_own_thread"(%x, %x, %printed) : (i32, i32, !tfrt.chain) -> i32
  "test.print"(%sum) : (i32) -> ()
  tfrt.return
}

// CHECK: returned <<error: in the kernel>>,<<error: division by zero>>
func.func @exceptions() -> (i32, i32) {
  %0 = tfrt.constant.i32 0
  %1 = tfrt.constant.i32 1
  %2 = tfrt.constant.i32 2
  %3 = tfrt.constant.i32 3
  %4 = tfrt.constant.i32 4
  %a = "test.throw"(%0) : (i32) -> i32  // expected-error {{in the kernel}}
  %b = "test.throw"(%1) : (i32) -> i32  // expected-error {{in a task}}
  %c = "test.throw"(%2) : (i32) -> i32  // expected-error {{in a loop}}
  %d = "test.throw"(%3) : (i32) -> i32  // expected-error {{an exception of unknown type}}
  %e = "test.throw"(%4) : (i32) -> i32  // expected-error {{the kernel did not set its result}}
  %f:2 = "test.div_rem"(%1, %0) : (i32, i32) -> (i32, i32)  // expected-error {{division by zero}}
  tfrt.return %a, %f#1 : i32, i32
}

// The state is destroyed with the program.
// CHECK: counted to 5
