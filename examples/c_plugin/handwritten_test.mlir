// RUN: gcc -std=c99 -pedantic -Wall -Wextra -Werror -shared -fPIC -I%befrt_include %S/axpy.c -o %t.so
// RUN: tfrt_translate --mlir-to-bef %s -o %t.bef
// RUN: bef_executor %t.bef --shared_libs=%t.so | FileCheck %s

func.func @main() {
  %start = tfrt.new.chain
  %x = tfrt_dht.create_uninitialized_tensor.f32.1 [2 : i64]
  %y = tfrt_dht.create_uninitialized_tensor.f32.1 [2 : i64]
  %result = tfrt_dht.create_uninitialized_tensor.f32.1 [2 : i64]
  %x_set = tfrt_dht.set_tensor_with_constant_values.f32 %x, %start [1.0 : f32, 2.0 : f32]
  %y_set = tfrt_dht.set_tensor_with_constant_values.f32 %y, %x_set [10.0 : f32, 20.0 : f32]

  // The buffer for the result follows the operands, and a chain says when it is filled.
  %done = "demo.axpy"(%x, %y, %result, %y_set) {alpha = 3.0 : f32}
      : (!t.tensor, !t.tensor, !t.tensor, !tfrt.chain) -> !tfrt.chain

  // CHECK: values = [1.300000e+01, 2.600000e+01]
  %printed = tfrt_dht.print_tensor %result, %done
  tfrt.return
}
