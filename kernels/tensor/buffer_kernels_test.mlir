// RUN: tfrt_translate --mlir-to-bef %s -o %t.bef
// RUN: bef_executor %t.bef --host_allocator_type=leak_check_allocator | FileCheck %s
// RUN: bef_executor %t.bef | FileCheck %s

// CHECK-LABEL: --- Running 'slices_share_memory':
func.func @slices_share_memory() {
  %start = tfrt.new.chain
  %four = tfrt.constant.i64 4
  %twelve = tfrt.constant.i64 12
  %page = tfrt.constant.i64 4096
  %buffer = tfrt_dht.allocate_buffer %twelve, %page
  // CHECK-NEXT: HostBuffer<pointer=0x{{[0-9a-f]+}}000, size=12>
  %a = tfrt_dht.print_buffer %buffer, %start
  %row = ts.build_shape [3]
  %whole, %b = tfrt_dht.make_tensor.i32 %buffer, %row, %a
  %c = tfrt_dht.fill_tensor_with_constant.i32 %whole, %b 1 : i32
  %slice = tfrt_dht.get_buffer_slice %buffer, %four, %four
  %scalar = ts.build_shape []
  %middle, %d = tfrt_dht.make_tensor.i32 %slice, %scalar, %c
  %e = tfrt_dht.fill_tensor_with_constant.i32 %middle, %d 9 : i32
  // CHECK-NEXT: shape = [3], values = [1, 9, 1]
  %f = tfrt_dht.print_tensor %whole, %e
  tfrt.return
}

// CHECK: 'slices_of_slices' returned !ht.host_buffer value
func.func @slices_of_slices() -> !ht.host_buffer {
  %count = tfrt.constant.i32 1000000
  %size = tfrt.constant.i64 8
  %buffer = tfrt_dht.allocate_buffer %size, %size
  %last:2 = tfrt.repeat.i32 %count, %buffer, %size : !ht.host_buffer, i64 {
    %zero = tfrt.constant.i64 0
    %slice = tfrt_dht.get_buffer_slice %buffer, %zero, %size
    tfrt.return %slice, %size : !ht.host_buffer, i64
  }
  tfrt.return %last#0 : !ht.host_buffer
}

// CHECK: 'refusals' returned <<error:
func.func @refusals() -> !t.tensor {
  %ch = tfrt.new.chain
  %minus_one = tfrt.constant.i64 -1
  %three = tfrt.constant.i64 3
  %four = tfrt.constant.i64 4
  %eight = tfrt.constant.i64 8
  %most = tfrt.constant.i64 9223372036854775807
  // expected-error @+1 {{not -1 and 4}}
  %negative = tfrt_dht.allocate_buffer %minus_one, %four
  // expected-error @+1 {{power of two, not 4 and 3}}
  %odd = tfrt_dht.allocate_buffer %four, %three
  %buffer = tfrt_dht.allocate_buffer %eight, %four
  // expected-error @+1 {{at offset 4 are not within a buffer of 8}}
  %past = tfrt_dht.get_buffer_slice %buffer, %four, %most
  // expected-error @+1 {{4 bytes at offset -1}}
  %before = tfrt_dht.get_buffer_slice %buffer, %minus_one, %four
  %one = ts.build_shape [1]
  // expected-error @+1 {{f32[1] takes 4 bytes, but the buffer has 8}}
  %small, %a = tfrt_dht.make_tensor.f32 %buffer, %one, %ch
  %askew = tfrt_dht.get_buffer_slice %buffer, %three, %four
  // expected-error @+1 {{the buffer is not aligned for f32}}
  %tensor, %b = tfrt_dht.make_tensor.f32 %askew, %one, %ch
  tfrt.return %tensor : !t.tensor
}
