// RUN: tfrt_opt %s -canonicalize | FileCheck %s

// CHECK-LABEL: @repeated_and_ready_operands_go
func.func @repeated_and_ready_operands_go(%a: !tfrt.chain, %x: i32) -> !tfrt.chain {
  %ready = tfrt.new.chain
  // CHECK-NEXT: tfrt.merge.chains %arg0, %arg1 :
  %all = tfrt.merge.chains %a, %ready, %x, %a : !tfrt.chain, !tfrt.chain, i32, !tfrt.chain
  tfrt.return %all : !tfrt.chain
}

// CHECK-LABEL: @nothing_to_wait_for
func.func @nothing_to_wait_for() -> !tfrt.chain {
  // CHECK-NEXT: %[[READY:.*]] = tfrt.new.chain
  // CHECK-NEXT: tfrt.return %[[READY]]
  %ready = tfrt.new.chain
  %all = tfrt.merge.chains %ready : !tfrt.chain
  tfrt.return %all : !tfrt.chain
}

// CHECK-LABEL: @one_shared_chain
func.func @one_shared_chain(%a: !tfrt.chain) -> (!tfrt.chain, !tfrt.chain) {
  // CHECK-NEXT: tfrt.return %arg0, %arg0
  %all = tfrt.merge.chains %a : !tfrt.chain
  tfrt.return %all, %a : !tfrt.chain, !tfrt.chain
}

// CHECK-LABEL: @orderings_stay
func.func @orderings_stay(%a: !tfrt.chain, %b: !tfrt.chain, %x: i32) -> (!tfrt.chain, !tfrt.chain) {
  %printed = tfrt.print.i32 %x, %a
  // CHECK: tfrt.merge.chains %arg0, %arg1 :
  %both = tfrt.merge.chains %a, %b : !tfrt.chain, !tfrt.chain
  // CHECK: tfrt.merge.chains %arg2 : i32
  %computed = tfrt.merge.chains %x : i32
  tfrt.return %both, %computed : !tfrt.chain, !tfrt.chain
}
