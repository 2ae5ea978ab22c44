// RUN: tfrt_translate --mlir-to-bef %s -o %t.bef
// RUN: (ulimit -s 256; bef_executor %t.bef --threads=1) | FileCheck %s
// RUN: (ulimit -s 256; bef_executor %t.bef --threads=4) | FileCheck %s

// The sum of 1 to n, as n + sum(n - 1).
func.func @sum(%n: i64) -> i64 {
  %zero = tfrt.constant.i64 0
  %last = tfrt.equal.i64 %n, %zero
  %sum = tfrt.if %last, %n : (i64) -> (i64) {
    tfrt.return %n : i64
  } else {
    %down = tfrt.constant.i64 -1
    %less = tfrt.add.i64 %n, %down
    %rest = tfrt.call @sum(%less) : (i64) -> i64
    %all = tfrt.add.i64 %n, %rest
    tfrt.return %all : i64
  }
  tfrt.return %sum : i64
}

// CHECK: 'a_million_deep' returned 500000500000
func.func @a_million_deep() -> i64 {
  %n = tfrt.constant.i64 1000000
  %sum = tfrt.call @sum(%n) : (i64) -> i64
  tfrt.return %sum : i64
}

// Each call waits for a task, and its result is pending in every caller.
func.func @count(%n: i32, %total: i32) -> i32 {
  %zero = tfrt.constant.i32 0
  %last = tfrt.equal.i32 %n, %zero
  %result = tfrt.if %last, %n, %total : (i32, i32) -> (i32) {
    tfrt.return %total : i32
  } else {
    %down = tfrt.constant.i32 -1
    %two = tfrt.constant.i32 2
    %less = "tfrt_test.async_add.i32"(%n, %down) : (i32, i32) -> i32
    %more = tfrt.add.i32 %total, %two
    %rest = tfrt.call @count(%less, %more) : (i32, i32) -> i32
    tfrt.return %rest : i32
  }
  tfrt.return %result : i32
}

// CHECK: 'deep_and_pending' returned 200000
func.func @deep_and_pending() -> i32 {
  %n = tfrt.constant.i32 100000
  %zero = tfrt.constant.i32 0
  %total = tfrt.call @count(%n, %zero) : (i32, i32) -> i32
  tfrt.return %total : i32
}

// CHECK: 'a_long_loop_of_tasks' returned 300000
func.func @a_long_loop_of_tasks() -> i32 {
  %n = tfrt.constant.i32 100000
  %x = tfrt.constant.i32 0
  %total = tfrt.repeat.i32 %n, %x : i32 {
    %three = tfrt.constant.i32 3
    %next = "tfrt_test.async_add.i32"(%x, %three) : (i32, i32) -> i32
    tfrt.return %next : i32
  }
  tfrt.return %total : i32
}

// Only the sleep of an iteration waits for that of the one before.
// CHECK-LABEL: Running 'iterations_overlap'
// CHECK-NEXT: int32 = 0
// CHECK-NEXT: int32 = 1
// CHECK-NEXT: int32 = 2
// CHECK-NEXT: Slept for 50000
// CHECK: 'iterations_overlap' returned !tfrt.chain value
func.func @iterations_overlap() -> !tfrt.chain {
  %n = tfrt.constant.i32 3
  %i = tfrt.constant.i32 0
  %slept = tfrt.new.chain
  %end:2 = tfrt.repeat.i32 %n, %i, %slept : i32, !tfrt.chain {
    %now = tfrt.new.chain
    %printed = tfrt.print.i32 %i, %now
    %one = tfrt.constant.i32 1
    %next = tfrt.add.i32 %i, %one
    %time = tfrt.constant.i32 50000
    %done = "tfrt_test.blocking.usleep"(%time, %slept) : (i32, !tfrt.chain) -> !tfrt.chain
    tfrt.return %next, %done : i32, !tfrt.chain
  }
  tfrt.return %end#1 : !tfrt.chain
}

func.func @half_fails(%x: i32) -> (i32, i32) {
  %zero = tfrt.constant.i32 0
  // expected-error @+1 {{Divide by zero}}
  %quotient, %remainder = tfrt.div.i32 %x, %zero
  tfrt.return %x, %quotient : i32, i32
}

// CHECK: 'results_fail_one_by_one' returned 7,<<error: Divide by zero>>
func.func @results_fail_one_by_one() -> (i32, i32) {
  %x = tfrt.constant.i32 7
  %both:2 = tfrt.call @half_fails(%x) : (i32) -> (i32, i32)
  tfrt.return %both#0, %both#1 : i32, i32
}

func.func @same(%x: i32) -> i32 {
  tfrt.return %x : i32
}

func.func @twice(%x: i32) -> i32 {
  %y = tfrt.add.i32 %x, %x
  tfrt.return %y : i32
}

// CHECK: 'edges' returned 5,10,10,5
func.func @edges() -> (i32, i32, i32, i32) {
  %x = tfrt.constant.i32 5
  %zero = tfrt.constant.i32 0
  %negative = tfrt.constant.i32 -3
  %first = tfrt.case %zero [@same, @twice] (%x) : (i32) -> (i32)
  %below = tfrt.case %negative [@same, @twice] (%x) : (i32) -> (i32)
  %above = tfrt.case %x [@same, @twice] (%x) : (i32) -> (i32)
  %never = tfrt.repeat.i32 %negative, %x : i32 {
    %y = tfrt.add.i32 %x, %x
    tfrt.return %y : i32
  }
  tfrt.return %first, %below, %above, %never : i32, i32, i32, i32
}

// The blocks of 3 in [-2, 5) end at 1, 4 and 5.
// CHECK: 'blocks' returned 10,<<error: the block size is -2, but must be at least 1>>
func.func @blocks() -> (i32, !tfrt.chain) {
  %start = tfrt.constant.i32 -2
  %end = tfrt.constant.i32 5
  %size = tfrt.constant.i32 3
  %ends = "tfrt_test.atomic.create.i32"() : () -> !test.atomic.i32
  %done = tfrt.parallel_for.i32 %start to %end fixed %size, %ends : !test.atomic.i32 {
    %now = tfrt.new.chain
    %added = "tfrt_test.atomic.add.i32"(%ends, %end, %now)
        : (!test.atomic.i32, i32, !tfrt.chain) -> !tfrt.chain
    tfrt.return
  }
  %sum, %read = "tfrt_test.atomic.get.i32"(%ends, %done)
      : (!test.atomic.i32, !tfrt.chain) -> (i32, !tfrt.chain)
  %bad = tfrt.constant.i32 -2
  // expected-error @+1 {{the block size is -2}}
  %refused = tfrt.parallel_for.i32 %start to %end fixed %bad {
    tfrt.return
  }
  tfrt.return %sum, %refused : i32, !tfrt.chain
}

func.func @uses_and_prints(%resource: !tfrt.test.resource, %ch: !tfrt.chain) -> !tfrt.chain {
  %used = tfrt.merge.chains %resource, %ch : !tfrt.test.resource, !tfrt.chain
  %said = "tfrt_test.print_hello"(%used) : (!tfrt.chain) -> !tfrt.chain
  tfrt.return %said : !tfrt.chain
}

// CHECK-LABEL: Running 'a_callee_releases_its_argument'
// CHECK-NEXT: Allocated TestResource
// CHECK-NEXT: Destroyed TestResource
// CHECK-NEXT: hello
func.func @a_callee_releases_its_argument() {
  %now = tfrt.new.chain
  %resource, %made = "tfrt_test.allocate_resource"(%now)
      : (!tfrt.chain) -> (!tfrt.test.resource, !tfrt.chain)
  %done = tfrt.call @uses_and_prints(%resource, %made)
      : (!tfrt.test.resource, !tfrt.chain) -> !tfrt.chain
  tfrt.return
}

// Several waves of blocks, each of which waits for a task.
// CHECK: 'many_blocks' returned 50005000
func.func @many_blocks() -> i32 {
  %start = tfrt.constant.i32 0
  %end = tfrt.constant.i32 10000
  %one = tfrt.constant.i32 1
  %ends = "tfrt_test.atomic.create.i32"() : () -> !test.atomic.i32
  %done = tfrt.parallel_for.i32 %start to %end fixed %one, %ends : !test.atomic.i32 {
    %now = tfrt.new.chain
    %zero = tfrt.constant.i32 0
    %late = "tfrt_test.async_add.i32"(%end, %zero) : (i32, i32) -> i32
    %added = "tfrt_test.atomic.add.i32"(%ends, %late, %now)
        : (!test.atomic.i32, i32, !tfrt.chain) -> !tfrt.chain
    tfrt.return %added : !tfrt.chain
  }
  %sum, %read = "tfrt_test.atomic.get.i32"(%ends, %done)
      : (!test.atomic.i32, !tfrt.chain) -> (i32, !tfrt.chain)
  tfrt.return %sum : i32
}

func.func @is_zero(%flag: !test.atomic.i32) -> (!test.atomic.i32, i1) {
  %now = tfrt.new.chain
  %zero = tfrt.constant.i32 0
  %value, %read = "tfrt_test.atomic.get.i32"(%flag, %now)
      : (!test.atomic.i32, !tfrt.chain) -> (i32, !tfrt.chain)
  %again = tfrt.equal.i32 %value, %zero
  tfrt.return %flag, %again : !test.atomic.i32, i1
}

// CHECK: 'a_polling_loop_lets_tasks_run' returned !test.atomic.i32 value
func.func @a_polling_loop_lets_tasks_run() -> !test.atomic.i32 {
  %flag = "tfrt_test.atomic.create.i32"() : () -> !test.atomic.i32
  tfrt_test.do.async %flag : (!test.atomic.i32) -> () {
    %now = tfrt.new.chain
    %set = "tfrt_test.atomic.inc.i32"(%flag, %now) : (!test.atomic.i32, !tfrt.chain) -> !tfrt.chain
    tfrt.return
  }
  %true = tfrt.constant.i1 true
  %seen = tfrt.while %true @is_zero(%flag) parallel_iterations(1)
      : (!test.atomic.i32) -> (!test.atomic.i32)
  tfrt.return %seen : !test.atomic.i32
}
