// RUN: tfrt_opt %s -split-input-file -verify-diagnostics | tfrt_opt | FileCheck %s

// CHECK: @syntax(%[[READY:.*]]: !gpu.async.token, %[[X:.*]]: i32)
func.func @syntax(%ready: !gpu.async.token, %x: i32) {
  // CHECK-NEXT: tfrt_gpu.streamify {
  // CHECK-NEXT: ^bb0(%[[CH:.*]]: !tfrt.chain, %{{.*}}: !tfrt_gpu.stream):
  // CHECK-NEXT: tfrt.return %[[CH]] : !tfrt.chain
  // CHECK-NEXT: }{{$}}
  tfrt_gpu.streamify {
  ^bb0(%ch: !tfrt.chain, %stream: !tfrt_gpu.stream):
    tfrt.return %ch : !tfrt.chain
  }
  // CHECK: %[[FIRST:.*]]:2 = tfrt_gpu.streamify async [%[[READY]]] attributes {note} {
  // CHECK: } : i32{{$}}
  %y, %first = tfrt_gpu.streamify async [%ready] attributes {note} {
  ^bb0(%ch: !tfrt.chain, %stream: !tfrt_gpu.stream):
    tfrt.return %ch, %x : !tfrt.chain, i32
  } : i32
  // CHECK: = tfrt_gpu.streamify [%[[READY]], %[[FIRST]]#1] {
  // CHECK: } : i32, i32
  %z:2 = tfrt_gpu.streamify [%ready, %first] {
  ^bb0(%ch: !tfrt.chain, %stream: !tfrt_gpu.stream):
    tfrt.return %ch, %x, %y : !tfrt.chain, i32, i32
  } : i32, i32
  tfrt.return
}

// -----

// expected-error @+1 {{needs a block that takes a chain and a stream}}
tfrt_gpu.streamify {
^bb0(%ch: !tfrt.chain):
  tfrt.return %ch : !tfrt.chain
}

// -----

// expected-error @+1 {{first return operand type is not a !tfrt.chain}}
tfrt_gpu.streamify {
^bb0(%ch: !tfrt.chain, %stream: !tfrt_gpu.stream):
  tfrt.return
}

// -----

// expected-error @+1 {{trailing return types don't match result types}}
%x, %token = tfrt_gpu.streamify async {
^bb0(%ch: !tfrt.chain, %stream: !tfrt_gpu.stream):
  tfrt.return %ch : !tfrt.chain
} : i32

// -----

// expected-error @+1 {{needs a block that ends in tfrt.return}}
tfrt_gpu.streamify {
^bb0(%ch: !tfrt.chain, %stream: !tfrt_gpu.stream):
  "tfrt_gpu.of_a_plugin"() : () -> ()
}

// -----

%chain = tfrt.new.chain
// expected-error @+1 {{can wait only for values of type !gpu.async.token}}
"tfrt_gpu.streamify"(%chain) ({
^bb0(%ch: !tfrt.chain, %stream: !tfrt_gpu.stream):
  tfrt.return %ch : !tfrt.chain
}) : (!tfrt.chain) -> ()
