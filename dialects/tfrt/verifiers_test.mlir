// RUN: tfrt_opt %s -split-input-file -verify-diagnostics

func.func @no_callee() {
  // expected-error @+1 {{'nowhere' does not reference a valid function}}
  tfrt.call @nowhere() : () -> ()
  tfrt.return
}

// -----

func.func @f(%x: i32, %y: f32) {
  // expected-error @+1 {{passes ('f32', 'i32'), but @f takes ('i32', 'f32')}}
  tfrt.once @f(%y, %x) : (f32, i32) -> ()
  tfrt.return
}

// -----

func.func private @narrow() -> i32
func.func private @wide() -> i64
func.func @second_function(%c: i1) {
  // expected-error @+1 {{expects ('i32'), but @wide returns ('i64')}}
  %x = tfrt.cond %c @narrow @wide () : () -> (i32)
  tfrt.return
}

// -----

func.func private @narrow() -> i32
func.func private @wide() -> i64
func.func @last_branch(%i: i32) {
  // expected-error @+1 {{expects ('i32'), but @wide returns ('i64')}}
  %x = tfrt.case %i [@narrow, @wide] () : () -> (i32)
  tfrt.return
}

// -----

func.func @no_branch(%i: i32) {
  // expected-error @+1 {{with at least 1 elements}}
  tfrt.case %i [] () : () -> ()
  tfrt.return
}

// -----

func.func private @no_condition(i32) -> i32
func.func @loop(%c: i1, %x: i32) {
  // expected-error @+1 {{expects ('i32', 'i1'), but @no_condition returns ('i32')}}
  %y = tfrt.while %c @no_condition(%x) parallel_iterations(1) : (i32) -> (i32)
  tfrt.return
}

// -----

func.func private @step(i32) -> (i32, i1)
func.func @loop(%c: i1, %x: i32) {
  // expected-error @+1 {{carries ('i32'), but gives ('f32')}}
  %y = tfrt.while %c @step(%x) parallel_iterations(1) : (i32) -> (f32)
  tfrt.return
}

// -----

func.func @no_else(%c: i1) {
  // expected-error @+1 {{has results, so it needs an 'else' region}}
  %x = tfrt.if %c, %c : (i1) -> (i1) {
    tfrt.return %c : i1
  }
  tfrt.return
}

// -----

func.func @wrong_else(%c: i1) {
  %x = tfrt.if %c, %c : (i1) -> (i1) {
    tfrt.return %c : i1
  } else {
    // expected-error @+1 {{don't match 'tfrt.if' result: () is not ('i1')}}
    tfrt.return
  }
  tfrt.return
}

// -----

func.func @missing_type(%n: i32) {
  // expected-error @+1 {{passes 1 values to its region, but names 0 types}}
  tfrt.repeat.i32 %n, %n {
    tfrt.return
  }
  tfrt.return
}

// -----

func.func @other_arguments(%n: i32) {
  // expected-error @+1 {{passes ('i32') to a region that takes ('f32')}}
  %y = "tfrt.repeat.i32"(%n, %n) ({
  ^bb0(%x: f32):
    %one = tfrt.constant.i32 1
    tfrt.return %one : i32
  }) : (i32, i32) -> i32
  tfrt.return
}

// -----

func.func @outer_value(%n: i32) {
  // expected-note @+1 {{required by region isolation constraints}}
  "tfrt.repeat.i32"(%n) ({
    // expected-error @+1 {{using value defined outside the region}}
    %sum = tfrt.add.i32 %n, %n
    tfrt.return
  }) : (i32) -> ()
  tfrt.return
}

// -----

func.func @block_result(%start: i32, %end: i32) {
  // expected-error @+1 {{needs a body that returns nothing or a chain, not ('i32')}}
  %done = tfrt.parallel_for.i32 %start to %end fixed %end {
    tfrt.return %end : i32
  }
  tfrt.return
}

// -----

func.func @no_bounds(%n: i32) {
  // expected-error @+1 {{passes ('i32', 'i32', 'i32'), but @no_bounds takes ('i32')}}
  %done = tfrt.parallel_call.i32 %n to %n fixed %n @no_bounds(%n) : i32
  tfrt.return
}

// -----

func.func @nothing_to_wait_for() {
  // expected-error @+1 {{needs a region that returns one value, not 0}}
  %done = tfrt_test.benchmark "b"() duration_secs = 1, max_count = 1 {
    tfrt.return
  }
  tfrt.return
}

// -----

func.func @misspelt_limit(%n: i32) {
  // expected-error @+1 {{unknown or repeated limit max_runs}}
  %done = tfrt_test.benchmark "b"(%n : i32) duration_secs = 1, max_runs = 1 {
    tfrt.return %n : i32
  }
  tfrt.return
}

// -----

func.func @bound_passed_twice(%start: i32, %end: i32) {
  // expected-error @+1 {{passes a value twice, so its region must name its arguments}}
  tfrt.parallel_for.i32 %start to %end fixed %end, %end : i32 {
    tfrt.return
  }
  tfrt.return
}
