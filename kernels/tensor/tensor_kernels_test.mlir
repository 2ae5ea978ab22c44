// RUN: tfrt_translate --mlir-to-bef %s -o %t.bef
// RUN: bef_executor %t.bef --host_allocator_type=leak_check_allocator | FileCheck %s

// CHECK-LABEL: --- Running 'fills':
func.func @fills() {
  %start = tfrt.new.chain
  %long = tfrt_dht.create_uninitialized_tensor.ui8.1 [17]
  %a = tfrt_dht.fill_tensor_with_constant.ui8 %long, %start 200 : ui8
  // CHECK-NEXT: DenseHostTensor dtype = u8, shape = [17], values = [{{((200, ){16})}}... ]
  %b = tfrt_dht.print_tensor %long, %a
  %odd = tfrt_dht.create_uninitialized_tensor.complex128.2 [1, 3]
  %c = tfrt_dht.fill_tensor_with_constant.complex128 %odd, %b [1.0, -2.0]
  // CHECK-NEXT: dtype = complex128, shape = [1, 3], values = [(1.000000e+00,-2.000000e+00), (1.000000e+00,-2.000000e+00), (1.000000e+00,-2.000000e+00)]
  %d = tfrt_dht.print_tensor %odd, %c
  %empty = tfrt_dht.create_uninitialized_tensor.f32.2 [4, 0]
  %e = tfrt_dht.fill_tensor_with_constant.f32 %empty, %d 1.0 : f32
  // CHECK-NEXT: dtype = f32, shape = [4, 0], values = []
  %f = tfrt_dht.print_tensor %empty, %e
  %buffer, %g = tfrt_dht.get_buffer %odd, %f
  // CHECK-NEXT: HostBuffer<pointer=0x{{[0-9a-f]+}}, size=48>
  %h = tfrt_dht.print_buffer %buffer, %g
  tfrt.return
}

// CHECK-LABEL: --- Running 'sets':
func.func @sets() -> !ts.shape {
  %start = tfrt.new.chain
  %flags = tfrt_dht.create_uninitialized_tensor.bool.1 [2]
  %a = tfrt_dht.set_tensor_with_constant_values.bool %flags, %start [true, false]
  // CHECK-NEXT: dtype = i1, shape = [2], values = [1, 0]
  %b = tfrt_dht.print_tensor %flags, %a
  %pair = tfrt_dht.create_uninitialized_tensor.i32.2 [2, 1]
  %x = tfrt.constant.i32 -5
  %y = tfrt.constant.i32 6
  %c = "tfrt_dht.set_tensor_with_values.i32"(%pair, %b, %x, %y) : (!t.tensor, !tfrt.chain, i32, i32) -> !tfrt.chain
  // CHECK-NEXT: dtype = i32, shape = [2, 1], values = [-5, 6]
  %d = tfrt_dht.print_tensor %pair, %c
  %half = "tfrt_dht.create_uninitialized_tensor.f16.0"() {shape = []} : () -> !t.tensor
  %e = "tfrt_dht.set_tensor_with_constant_values.f16"(%half, %d) {values = [1.5 : f16]} : (!t.tensor, !tfrt.chain) -> !tfrt.chain
  // CHECK-NEXT: dtype = f16, shape = [], values = [1.500000e+00]
  %f = tfrt_dht.print_tensor %half, %e
  %shape = ts.build_shape [2, 4]
  // CHECK-NEXT: 'sets' returned !ts.shape value
  tfrt.return %shape : !ts.shape
}

// CHECK: 'compares' returned 1,0,0,1,0
func.func @compares() -> (i1, i1, i1, i1, i1) {
  %start = tfrt.new.chain
  %x = tfrt_dht.create_uninitialized_tensor.f32.1 [2]
  %y = tfrt_dht.create_uninitialized_tensor.f32.1 [2]
  %column = tfrt_dht.create_uninitialized_tensor.f32.2 [2, 1]
  %a = tfrt_dht.fill_tensor_with_constant.f32 %x, %start 0.0 : f32
  %b = tfrt_dht.fill_tensor_with_constant.f32 %y, %a -0.0 : f32
  %c = tfrt_dht.fill_tensor_with_constant.f32 %column, %b 0.0 : f32
  %zeros, %d = tfrt_dht.tensor_equal.f32 %x, %y, %c
  %shapes, %e = tfrt_dht.tensor_equal.f32 %x, %column, %d
  %f = tfrt_dht.set_tensor_with_constant_values.f32 %x, %e [0.0 : f32, 0x7FC00000 : f32]
  %nan, %g = tfrt_dht.tensor_equal.f32 %x, %x, %f
  %i = tfrt_dht.create_uninitialized_tensor.i64.1 [2]
  %j = tfrt_dht.create_uninitialized_tensor.i64.1 [2]
  %h = tfrt_dht.set_tensor_with_constant_values.i64 %i, %g [1, 2]
  %k = tfrt_dht.set_tensor_with_constant_values.i64 %j, %h [1, 3]
  %itself, %l = tfrt_dht.tensor_equal.i64 %i, %i, %k
  %other, %m = tfrt_dht.tensor_equal.i64 %i, %j, %l
  tfrt.return %zeros, %shapes, %nan, %itself, %other : i1, i1, i1, i1, i1
}

func.func @mismatches() {
  %ch = tfrt.new.chain
  %pair = tfrt_dht.create_uninitialized_tensor.i32.1 [2]
  // expected-error @+1 {{the op is for f64, but the tensor has type i32[2]}}
  %a = tfrt_dht.fill_tensor_with_constant.f64 %pair, %ch 1.0
  // expected-error @+1 {{cannot store 3 values in a tensor of type i32[2]}}
  %b = tfrt_dht.set_tensor_with_constant_values.i32 %pair, %ch [1 : i32, 2 : i32, 3 : i32]
  // expected-error @+1 {{cannot store 0 values in a tensor of type i32[2]}}
  %c = "tfrt_dht.set_tensor_with_values.i32"(%pair, %ch) : (!t.tensor, !tfrt.chain) -> !tfrt.chain
  tfrt.return
}

// Attributes that no tensor fits are refused when the program is loaded.
// RUN: load() { echo "func.func @f(%%t: !t.tensor, %%ch: !tfrt.chain) { %%r = $1 tfrt.return }" | tfrt_translate --mlir-to-bef | not bef_executor 2>&1 | grep -F "$2"; }
// RUN: load 'tfrt_dht.create_uninitialized_tensor.f32.1 [-1]' 'f32[-1] has a negative dimension'
// RUN: load 'tfrt_dht.create_uninitialized_tensor.f32.2 [4294967296, 4294967296]' 'is too large'
// RUN: load 'tfrt_dht.set_tensor_with_constant_values.f32 %%t, %%ch [1.0 : f32, 2.0]' 'value 1 is not of type f32'
// RUN: load 'tfrt_dht.fill_tensor_with_constant.complex64 %%t, %%ch 1.0 : f32' 'needs both its parts'
// RUN: load 'tfrt_dht.fill_tensor_with_constant.i64 %%t, %%ch []' 'must be one value'
// RUN: load 'ts.build_shape [-1]' 'has a negative dimension'
