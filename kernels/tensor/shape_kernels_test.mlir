// RUN: tfrt_opt %s | tfrt_opt > /dev/null
// RUN: tfrt_translate --mlir-to-bef %s | bef_executor | FileCheck %s

// CHECK-LABEL: --- Running 'compares':
func.func @compares() -> (i1, i1) {
  %ch = tfrt.new.chain
  %tensor = tfrt_dht.create_uninitialized_tensor.i32.2 [2, 3]
  %found = tfrt_dht.get_tensor_shape %tensor
  // CHECK-NEXT: shape = [2, 3]
  %printed = ts.print_shape %found, %ch
  %wide = ts.build_shape [2, 3]
  %tall = ts.build_shape [3, 2]
  %same = ts.equal_shape %found, %wide
  %other = ts.equal_shape %found, %tall
  // CHECK-NEXT: returned 1,0
  tfrt.return %same, %other : i1, i1
}

// CHECK: 'counts' returned 1,35,0,<<error:
func.func @counts() -> (i64, i64, i64, i64) {
  %scalar = ts.build_shape []
  %matrix = ts.build_shape [5, 7]
  %empty = ts.build_shape [4294967296, 4294967296, 0]
  %huge = ts.build_shape [4294967296, 4294967296]
  %a = ts.get_num_elements %scalar
  %b = ts.get_num_elements %matrix
  %c = ts.get_num_elements %empty
  // expected-error @+1 {{more elements than an i64 can count}}
  %d = ts.get_num_elements %huge
  tfrt.return %a, %b, %c, %d : i64, i64, i64, i64
}
