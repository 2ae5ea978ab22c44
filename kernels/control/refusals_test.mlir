// RUN: split-file %s %t
// RUN: tfrt_translate --mlir-to-bef %t/runaway.mlir | not bef_executor 2>&1 | FileCheck %t/runaway.mlir
// RUN: tfrt_translate --mlir-to-bef %t/once.mlir | not bef_executor 2>&1 | FileCheck %t/once.mlir

//--- runaway.mlir
// CHECK: runaway.mlir:[[@LINE+3]]:{{.*}} calls nest too deeply
// CHECK: 'main' returned <<error: calls nest too deeply
func.func @main() -> i32 {
  %first = tfrt.call @main() : () -> i32
  %second = tfrt.call @main() : () -> i32
  tfrt.return %second : i32
}

//--- once.mlir
func.func @outer() -> i32 {
  // CHECK: once.mlir:[[@LINE+1]]:{{.*}} it would wait for itself
  %x = tfrt.once @inner() : () -> (i32)
  tfrt.return %x : i32
}

func.func @inner() -> i32 {
  %x = tfrt.call @outer() : () -> i32
  tfrt.return %x : i32
}
