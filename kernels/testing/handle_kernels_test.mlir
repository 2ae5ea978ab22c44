// RUN: tfrt_translate --mlir-to-bef %s | bef_executor | FileCheck %s --match-full-lines

// CHECK: --- Running 'strings':
func.func @strings() -> (i32, i32, f32) {
  %start = tfrt.new.chain
  %percent = tfrt_test.get_string {value = "100%s "}
  %leaf, %a, %b, %c = "tfrt_test.flat"() {value = [["é", [3 : i32, 4 : i32]], [0.5 : f32]]}
      : () -> (!tfrt.string, i32, i32, f32)
  %joined = "tfrt_test.append_string"(%percent, %leaf) : (!tfrt.string, !tfrt.string) -> !tfrt.string
  // CHECK-NEXT: string = 100%s é
  %printed = "tfrt_test.print_string"(%joined, %start) : (!tfrt.string, !tfrt.chain) -> !tfrt.chain
  %pair = "tfrt_tutorial.create_coordinate"(%b, %a) : (i32, i32) -> !my.coordinate
  // CHECK-NEXT: (4, 3)
  %end = "tfrt_tutorial.print_coordinate"(%pair, %printed) : (!my.coordinate, !tfrt.chain) -> !tfrt.chain
  // CHECK-NEXT: 'strings' returned 3,4,5.000000e-01
  tfrt.return %a, %b, %c : i32, i32, f32
}

// CHECK-NEXT: --- Running 'counts':
func.func @counts() -> i32 {
  %start = tfrt.new.chain
  %counter = "tfrt_test.atomic.create.i32"() : () -> !test.atomic.i32
  %ten = tfrt.constant.i32 10
  %added = "tfrt_test.atomic.add.i32"(%counter, %ten, %start) : (!test.atomic.i32, i32, !tfrt.chain) -> !tfrt.chain
  %raised = "tfrt_test.atomic.inc.i32"(%counter, %added) : (!test.atomic.i32, !tfrt.chain) -> !tfrt.chain
  %count, %read = "tfrt_test.atomic.get.i32"(%counter, %raised) : (!test.atomic.i32, !tfrt.chain) -> (i32, !tfrt.chain)
  // CHECK-NEXT: 'counts' returned 11
  tfrt.return %count : i32
}

// CHECK-NEXT: --- Running 'resources_end_once':
func.func @resources_end_once() {
  %start = tfrt.new.chain
  // CHECK-NEXT: Allocated TestResource
  %first, %a = "tfrt_test.allocate_resource"(%start) : (!tfrt.chain) -> (!tfrt.test.resource, !tfrt.chain)
  // CHECK-NEXT: Destroyed TestResource
  // CHECK-NEXT: tfrt_test.deallocate_resource done
  %b = "tfrt_test.deallocate_resource"(%first, %a) : (!tfrt.test.resource, !tfrt.chain) -> !tfrt.chain
  // CHECK-NEXT: Allocated TestResource
  // CHECK-NEXT: Destroyed TestResource
  %unused, %c = "tfrt_test.allocate_resource"(%b) : (!tfrt.chain) -> (!tfrt.test.resource, !tfrt.chain)
  // CHECK-NEXT: hello host executor!
  %d = "tfrt_test.print_hello"(%c) : (!tfrt.chain) -> !tfrt.chain
  tfrt.return
}
