// REQUIRES: cuda
// RUN: tfrt_translate --mlir-to-bef %s -o %t.bef
// RUN: env BEFRT_FAKE_GPU_SEED=1 %with_fake_gpu bef_executor %t.bef | FileCheck %s
// RUN: env BEFRT_FAKE_GPU_SEED=2 %with_fake_gpu bef_executor %t.bef --threads=1 | FileCheck %s

// 0x500 is 1280 as a word, and false in its first byte but true in its second.
// CHECK-LABEL: Running 'loads'
// CHECK-NEXT: returned 1280,0,1
func.func @loads() -> (i32, i1, i1) {
  %ch = tfrt.new.chain
  %zero = tfrt.constant.i32 0
  %device = tfrt_gpu.device.get CUDA, %zero
  %context = tfrt_gpu.context.primary %device
  %s = tfrt_gpu.stream.create %context
  %bytes = tfrt.constant.i64 4
  %pinned = tfrt_gpu.mem.allocate_host %context, %bytes, %ch
  %value = tfrt.constant.i32 0x500
  %filled = tfrt_gpu.mem.set %pinned, %value, %s, %ch : i32
  %kept = tfrt_gpu.mem.copy %pinned, %pinned, %s, %filled : !tfrt_gpu.buffer, !tfrt_gpu.buffer
  %done = tfrt_gpu.stream.synchronize %s, %kept
  %word = tfrt_gpu.mem.load %pinned, %done : i32
  %first = tfrt_gpu.mem.load %pinned, %done : i1
  %one = tfrt.constant.ui64 1
  %view = tfrt_gpu.mem.view %pinned, %one, %one
  %second = tfrt_gpu.mem.load %view, %done : i1
  tfrt.return %word, %first, %second : i32, i1, i1
}

// Too large to be enqueued by the kernel itself. The source changes as soon as its chain allows.
// CHECK-LABEL: Running 'large_copy'
// CHECK-NEXT: DenseGpuTensor<dtype=i8, shape=[100, 800], pointer=0x{{[0-9a-f]+}} (CUDA)>
// CHECK-NEXT: shape = [20000], values = [7, 7,
func.func @large_copy() {
  %ch = tfrt.new.chain
  %zero = tfrt.constant.i32 0
  %device = tfrt_gpu.device.get CUDA, %zero
  %context = tfrt_gpu.context.primary %device
  %s = tfrt_gpu.stream.create %context
  %pool = tfrt_gpu.allocator.create %context
  %bytes = tfrt.constant.i64 80000
  %buffer = tfrt_gpu.mem.allocate %pool, %s, %bytes, %ch
  %shape = ts.build_shape [100, 800]
  %on_device = tfrt_gpu.tensor.make.i8 %buffer, %shape, %ch
  %described = tfrt_gpu.tensor.print_metadata %on_device, %ch

  %tensor = tfrt_dht.create_uninitialized_tensor.i32.1 [20000]
  %sevens = tfrt_dht.fill_tensor_with_constant.i32 %tensor, %described 7 : i32
  %host, %got = tfrt_dht.get_buffer %tensor, %sevens
  %up = tfrt_gpu.mem.copy %buffer, %host, %s, %got : !tfrt_gpu.buffer, !ht.host_buffer
  %eights = tfrt_dht.fill_tensor_with_constant.i32 %tensor, %up 8 : i32
  %down = tfrt_gpu.mem.copy %host, %buffer, %s, %eights : !ht.host_buffer, !tfrt_gpu.buffer
  %printed = tfrt_dht.print_tensor %tensor, %down
  tfrt.return
}

// No chain orders the upload before the copy that follows it in the source.
// CHECK-LABEL: Running 'small_upload_keeps_its_place'
// CHECK-NEXT: returned 5
func.func @small_upload_keeps_its_place() -> i32 {
  %ch = tfrt.new.chain
  %zero = tfrt.constant.i32 0
  %device = tfrt_gpu.device.get CUDA, %zero
  %context = tfrt_gpu.context.primary %device
  %s = tfrt_gpu.stream.create %context
  %pool = tfrt_gpu.allocator.create %context
  %bytes = tfrt.constant.i64 4
  %buffer = tfrt_gpu.mem.allocate %pool, %s, %bytes, %ch
  %pinned = tfrt_gpu.mem.allocate_host %context, %bytes, %ch
  %tensor = tfrt_dht.create_uninitialized_tensor.i32.0 []
  %five = tfrt_dht.fill_tensor_with_constant.i32 %tensor, %ch 5 : i32
  %host, %got = tfrt_dht.get_buffer %tensor, %five
  %ready = tfrt.merge.chains %got, %buffer, %pinned : !tfrt.chain, !tfrt_gpu.buffer, !tfrt_gpu.buffer
  %up = tfrt_gpu.mem.copy %buffer, %host, %s, %ready : !tfrt_gpu.buffer, !ht.host_buffer
  %down = tfrt_gpu.mem.copy %pinned, %buffer, %s, %ready : !tfrt_gpu.buffer, !tfrt_gpu.buffer
  %done = tfrt_gpu.stream.synchronize %s, %down
  %value = tfrt_gpu.mem.load %pinned, %done : i32
  tfrt.return %value : i32
}

// CHECK-LABEL: Running 'mistakes'
func.func @mistakes() {
  %ch = tfrt.new.chain
  %zero = tfrt.constant.i32 0
  %device = tfrt_gpu.device.get CUDA, %zero
  %context = tfrt_gpu.context.primary %device
  %s = tfrt_gpu.stream.create %context
  %pool = tfrt_gpu.allocator.create %context
  %bytes = tfrt.constant.i64 12
  %buffer = tfrt_gpu.mem.allocate %pool, %s, %bytes, %ch
  // expected-error @+1 {{the host cannot read this buffer}}
  %unreadable = tfrt_gpu.mem.load %buffer, %ch : i32
  %three = tfrt.constant.i64 3
  %pinned = tfrt_gpu.mem.allocate_host %context, %three, %ch
  // expected-error @+1 {{4 bytes at offset 0 do not fit in a buffer of 3 bytes}}
  %short = tfrt_gpu.mem.load %pinned, %ch : i32

  %start = tfrt.constant.ui64 0
  %four = tfrt.constant.ui64 4
  %eight = tfrt.constant.ui64 8
  %head = tfrt_gpu.mem.view %buffer, %start, %eight
  %tail = tfrt_gpu.mem.view %buffer, %four, %eight
  // expected-error @+1 {{the two buffers overlap}}
  %slid = tfrt_gpu.mem.copy %head, %tail, %s, %ch : !tfrt_gpu.buffer, !tfrt_gpu.buffer

  %other = tfrt_gpu.mem.allocate %pool, %s, %bytes, %ch
  %view = tfrt_gpu.mem.view %other, %four, %four
  %viewed = tfrt.merge.chains %ch, %view : !tfrt.chain, !tfrt_gpu.buffer
  %freed = tfrt_gpu.mem.deallocate %other, %s, %viewed
  // expected-error @+1 {{the buffer has been deallocated}}
  %stale = tfrt_gpu.mem.set %view, %zero, %s, %freed : i32

  %shape = ts.build_shape [2]
  // expected-error @+1 {{buffer_size (12) is not equal to the number of elements in shape ([2]) times element size (8)}}
  %misfit = tfrt_gpu.tensor.make.i64 %buffer, %shape, %ch
  %on_host = tfrt_dht.create_uninitialized_tensor.i32.1 [2]
  // expected-error @+1 {{the tensor is not on a GPU}}
  %printed = tfrt_gpu.tensor.print_metadata %on_host, %ch
  tfrt.return
}
