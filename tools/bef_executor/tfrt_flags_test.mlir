// RUN: tfrt_translate --mlir-to-bef --disable-optional-sections %s -o %t.bef

// RUN: bef_executor -test_init_function init -functions two,init,takes --functions=one %t.bef | FileCheck %s --match-full-lines
// CHECK-NOT:  {{.}}
// CHECK:      --- Running 'init':
// CHECK-NEXT: --- Running 'two':
// CHECK-NEXT: 'two' returned 2
// CHECK-NEXT: --- Not running 'takes' because it has arguments.
// CHECK-NEXT: --- Running 'one':
// CHECK-NEXT: 'one' returned 1

// RUN: bef_executor %t.bef --test_init_function=absent --functions=one --work_queue_type=s --host_allocator_type malloc | FileCheck %s --check-prefix=SERIAL
// RUN: bef_executor %t.bef --test_init_function= --shared_libs= --functions=one --work_queue_type=s --host_allocator_type malloc | FileCheck %s --check-prefix=SERIAL
// SERIAL:      Choosing malloc.
// SERIAL-NEXT: Choosing single-threaded work queue.
// SERIAL-NEXT: --- Running 'one':

// RUN: bef_executor - --functions=one -work_queue_type mstd:3,5 < %t.bef | FileCheck %s --check-prefix=THREADS
// THREADS: Choosing Multi-threaded C++ work queue (3 threads, 5 blocking threads) work queue.

// RUN: bef_executor %t.bef --functions=tensors --host_allocator_type=profiled_allocator | FileCheck %s --check-prefix=PROFILE
// PROFILE:      HostAllocator profile:
// PROFILE-NEXT: Current number of allocations = 0
// PROFILE-NEXT: Max number of allocations = 3
// PROFILE-NEXT: Total number of allocations = 3
// PROFILE-NEXT: Current number of bytes allocated = 0
// PROFILE-NEXT: Max number of bytes allocated = 1092

// RUN: not bef_executor %t.bef --functions=tensors,tensors --host_allocator_type=test_fixed_size_1k --print_error_code | FileCheck %s --check-prefix=FIXED
// FIXED-COUNT-2: returned !t.tensor value,!t.tensor value,<<error: cannot allocate 36 bytes of host memory, code: RESOURCE_EXHAUSTED>>

// RUN: rm -f %t.errors
// RUN: run() { bef_executor "$@" 2> %t.message && return 1; echo "$?" "$(head -1 %t.message)" >> %t.errors; }
// RUN: run %t.bef --work_queue_type=fast
// ERROR: 1 bef_executor: error: couldn't create work queue type fast
// RUN: run %t.bef --work_queue_type=mstd:0
// ERROR-NEXT: 1 {{.*}} couldn't create work queue type mstd:0
// RUN: run %t.bef --work_queue_type=mstd:2,
// ERROR-NEXT: 1 {{.*}} couldn't create work queue type mstd:2,
// RUN: run %t.bef --work_queue_type=s --threads=2
// ERROR-NEXT: 2 {{.*}} --threads and --work_queue_type
// RUN: run %t.bef --host_allocator_type=new
// ERROR-NEXT: 2 {{.*}} --host_allocator_type needs
// RUN: FileCheck %s --check-prefix=ERROR < %t.errors

// Every tool knows TFRT's magic number.
// RUN: printf '\013\357\000\001' > %t.old
// RUN: not bef_executor %t.old 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not bef_inspect %t.old 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not tfrt_translate --bef-to-mlir < %t.old 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not tfrt_translate --mlir-to-bef %t.old 2>&1 | grep "in TFRT's binary format"
// RUN: not tfrt_opt %t.old 2>&1 | grep "in TFRT's binary format"
// RUN: not bef_compile %t.old -o %t.new 2>&1 | grep "in TFRT's binary format"
// OLD: is in TFRT's binary format; translate its source with befrt's `tfrt_translate --mlir-to-bef`

func.func @one() -> i32 {
  %one = tfrt.constant.i32 1
  tfrt.return %one : i32
}

func.func @two() -> i32 {
  %two = tfrt.constant.i32 2
  tfrt.return %two : i32
}

func.func @init() {
  tfrt.return
}

func.func @takes(%x: i32) {
  tfrt.return
}

func.func @tensors() -> (!t.tensor, !t.tensor, !t.tensor) {
  %all_there_is = tfrt_dht.create_uninitialized_tensor.i32.1 [256]
  %not_counted = tfrt_dht.create_uninitialized_tensor.i32.1 [8]
  %too_much = tfrt_dht.create_uninitialized_tensor.i32.1 [9]
  tfrt.return %all_there_is, %not_counted, %too_much : !t.tensor, !t.tensor, !t.tensor
}
