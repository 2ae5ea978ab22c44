// The CUDA driver's objects and calls, in TFRT's syntax.
include "dialects/t/t.td"
include "dialects/tfrt_gpu/tfrt_gpu_base.td"
include "dialects/ts/ts_base.td"

//===----------------------------------------------------------------------===//
// Devices and contexts
//===----------------------------------------------------------------------===//

def Gpu_DeviceGetOp : Gpu_Op<"device.get"> {
  let summary = "gives a GPU by its number";
  let description = [{ Example: `%device = tfrt_gpu.device.get CUDA, %ordinal` }];
  let arguments = (ins Gpu_Platform:$platform, I32:$ordinal);
  let results = (outs Gpu_Device:$device);
  let assemblyFormat = "$platform `,` $ordinal attr-dict";
}

class Gpu_ContextOp<string mnemonic, string what> : Gpu_Op<mnemonic> {
  let summary = what;
  let arguments = (ins Gpu_Device:$device);
  let results = (outs Gpu_Context:$context_handle);
}

def Gpu_ContextCreateOp : Gpu_ContextOp<"context.create", "gives a new context"> {
  let description = [{ Example: `%context = tfrt_gpu.context.create %device` }];
}

def Gpu_ContextPrimaryOp
    : Gpu_ContextOp<"context.primary", "gives the context that the whole process shares"> {
  let description = [{
    It is the one that compiled programs and CUDA's runtime library use.
    Example: `%context = tfrt_gpu.context.primary %device`
  }];
}

//===----------------------------------------------------------------------===//
// Streams and events
//===----------------------------------------------------------------------===//

def Gpu_StreamCreateOp : Gpu_CreateOp<"stream.create", "gives a new stream", Gpu_Stream> {
  let description = [{
    It is not ordered against stream 0.
    Example: `%stream = tfrt_gpu.stream.create %context`
  }];
}

def Gpu_StreamGetContextOp : Gpu_Op<"stream.get_context", [Pure]> {
  let summary = "gives the context of a stream";
  let description = [{ Example: `%context = tfrt_gpu.stream.get_context %stream` }];
  let arguments = (ins Gpu_Stream:$stream);
  let results = (outs Gpu_Context:$context_handle);
}

def Gpu_StreamWaitOp : Gpu_EffectOp<"stream.wait"> {
  let summary = "makes the later work of a stream wait for an event";
  let description = [{
    It waits for the event's latest record, so `chain` must follow that record.
  }];
  let arguments = (ins Gpu_Stream:$stream, Gpu_Event:$event, Tfrt_ChainType:$chain);
}

def Gpu_StreamSynchronizeOp : Gpu_EffectOp<"stream.synchronize"> {
  let summary = "gives a chain once the stream's work has run";
  let description = [{
    A blocking thread waits, and reports any fault of the device.
    Example: `%done = tfrt_gpu.stream.synchronize %stream, %ch`
  }];
  let arguments = (ins Gpu_Stream:$stream, Tfrt_ChainType:$chain);
}

def Gpu_EventCreateOp : Gpu_CreateOp<"event.create", "gives a new event", Gpu_Event> {
  let description = [{ It keeps no time. Example: `%event = tfrt_gpu.event.create %context` }];
}

def Gpu_EventRecordOp : Gpu_EffectOp<"event.record"> {
  let summary = "makes an event stand for a stream's work so far";
  let description = [{
    The two belong to one context.
    Example: `%recorded = tfrt_gpu.event.record %event, %stream, %ch`
  }];
  let arguments = (ins Gpu_Event:$event, Gpu_Stream:$stream, Tfrt_ChainType:$chain);
}

def Gpu_EventSynchronizeOp : Gpu_EffectOp<"event.synchronize"> {
  let summary = "gives a chain once the event's work has run";
  let description = [{
    A blocking thread waits for the event's latest record.
    Example: `%done = tfrt_gpu.event.synchronize %event, %recorded`
  }];
  let arguments = (ins Gpu_Event:$event, Tfrt_ChainType:$chain);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

def Gpu_AllocatorCreateOp
    : Gpu_CreateOp<"allocator.create", "gives a new pool of device memory", Gpu_Allocator> {
  let description = [{
    The pool keeps freed memory for its later allocations. GPUs with peer access
    can reach it, as collectives need.
    Example: `%allocator = tfrt_gpu.allocator.create %context`
  }];
}

def Gpu_MemAllocateOp : Gpu_Op<"mem.allocate"> {
  let summary = "gives uninitialised device memory";
  let description = [{
    The later work of `stream` may use it; other streams need an event first.
  }];
  let arguments = (ins Gpu_Allocator:$allocator, Gpu_Stream:$stream, I64:$byte_count,
                       Tfrt_ChainType:$chain);
  let results = (outs Gpu_Buffer:$buffer);
}

def Gpu_MemAllocateHostOp : Gpu_Op<"mem.allocate_host"> {
  let summary = "gives uninitialised, pinned host memory";
  let description = [{
    Kernels can use it in place, and `mem.load` can read it.
    Example: `%buffer = tfrt_gpu.mem.allocate_host %context, %bytes, %ch`
  }];
  let arguments = (ins Gpu_Context:$context_handle, I64:$byte_count, Tfrt_ChainType:$chain);
  let results = (outs Gpu_Buffer:$buffer);
}

def Gpu_MemDeallocateOp : Gpu_EffectOp<"mem.deallocate"> {
  let summary = "frees a buffer after a stream's work so far";
  let description = [{
    Without it, a buffer is freed when it is no longer used and the device has
    run all that was enqueued.
  }];
  let arguments = (ins Gpu_Buffer:$buffer, Gpu_Stream:$stream, Tfrt_ChainType:$chain);
}

def Gpu_MemRegisterOp : Gpu_Op<"mem.register"> {
  let summary = "pins a host buffer, and gives the device's view of it";
  let description = [{
    The memory stays alive and pinned as long as the view.
    Example: `%buffer = tfrt_gpu.mem.register %context, %host_buffer`
  }];
  let arguments = (ins Gpu_Context:$context_handle, Ht_HostBufferType:$host_buffer);
  let results = (outs Gpu_Buffer:$buffer);
}

def Gpu_MemViewOp : Gpu_Op<"mem.view"> {
  let summary = "names a byte range of a buffer, without copying";
  let description = [{
    A range that ends past `base` is an error at run time.
    Example: `%v = tfrt_gpu.mem.view %b, %at, %n`
  }];
  let arguments = (ins Gpu_Buffer:$base, UI64:$byte_offset, UI64:$byte_count);
  let results = (outs Gpu_Buffer:$view);
}

def Gpu_AnyBuffer : AnyTypeOf<[Gpu_Buffer, Ht_HostBufferType]>;

def Gpu_MemCopyOp : Gpu_EffectOp<"mem.copy"> {
  let summary = "copies between buffers of one size";
  let description = [{
    If either is a host buffer, the chain means that the copy is complete. The
    two may be the same bytes, but may not overlap otherwise.
    Example: `tfrt_gpu.mem.copy %to, %from, %s, %ch : !tfrt_gpu.buffer, !ht.host_buffer`
  }];
  let arguments = (ins Gpu_AnyBuffer:$to, Gpu_AnyBuffer:$from, Gpu_Stream:$stream,
                       Tfrt_ChainType:$chain);
  let assemblyFormat = [{
    $to `,` $from `,` $stream `,` $chain attr-dict `:` type($to) `,` type($from)
  }];
}

def Gpu_MemSetOp : Gpu_EffectOp<"mem.set"> {
  let summary = "fills a buffer with a 32-bit value";
  let description = [{
    The buffer's address and size are multiples of 4.
    Example: `%filled = tfrt_gpu.mem.set %buffer, %value, %stream, %ch : f32`
  }];
  let arguments = (ins Gpu_Buffer:$buffer, AnyTypeOf<[I32, UI32, F32]>:$value,
                       Gpu_Stream:$stream, Tfrt_ChainType:$chain);
  let assemblyFormat = "$buffer `,` $value `,` $stream `,` $chain attr-dict `:` type($value)";
}

def Gpu_MemLoadOp : Gpu_Op<"mem.load"> {
  let summary = "reads a scalar from a buffer in host memory";
  let description = [{
    The buffer comes from `mem.allocate_host` or `mem.register`. The op does not
    wait for the device, so `chain` must follow a `synchronize`. An `i1` is one
    byte. Example: `%go_on = tfrt_gpu.mem.load %flag, %synchronized : i1`
  }];
  let arguments = (ins Gpu_Buffer:$buffer, Tfrt_ChainType:$chain);
  let results = (outs AnyTypeOf<[I1, I32]>:$value);
  let assemblyFormat = "operands attr-dict `:` type($value)";
}

def Gpu_MemPrintMetadataOp : Gpu_EffectOp<"mem.print_metadata"> {
  let summary = "prints a buffer's address and size";
  let description = [{ As `GpuBuffer<pointer=0x7f0000000000 (CUDA), size=64>`, with no newline. }];
  let arguments = (ins Gpu_Buffer:$buffer, Tfrt_ChainType:$chain);
}

def Gpu_AliasOp : Gpu_Op<"alias", [AllTypesMatch<["value", "result"]>]> {
  let summary = "gives a value once a chain is ready";
  let description = [{
    It orders an op that takes no chain.
    Example: `%later = tfrt_gpu.alias %buffer, %ch : !tfrt_gpu.buffer`
  }];
  let arguments = (ins AnyType:$value, Tfrt_ChainType:$chain);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$value `,` $chain attr-dict `:` type($value)";
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

foreach type = ["i8", "i32", "i64", "f32", "f64"] in {
  def Gpu_TensorMake # !toupper(type) # Op : Gpu_Op<"tensor.make." # type> {
    let summary = "views a buffer as a tensor of " # type;
    let description = "The buffer has exactly the tensor's size. " #
        "Example: `%tensor = tfrt_gpu.tensor.make." # type # " %buffer, %shape, %ch`";
    let arguments = (ins Gpu_Buffer:$buffer, Ts_ShapeType:$shape, Tfrt_ChainType:$chain);
    let results = (outs Tensor_TensorType:$tensor);
  }
}

def Gpu_TensorPrintMetadataOp : Gpu_EffectOp<"tensor.print_metadata"> {
  let summary = "prints a tensor's type, shape and address";
  let description = [{
    As `DenseGpuTensor<dtype=f32, shape=[3, 5], pointer=0x7f0000000000 (CUDA)>`.
  }];
  let arguments = (ins Tensor_TensorType:$tensor, Tfrt_ChainType:$chain);
}

//===----------------------------------------------------------------------===//
// Modules
//===----------------------------------------------------------------------===//

def Gpu_ModuleLoadOp : Gpu_Op<"module.load"> {
  let summary = "loads PTX or a cubin, which ends in NUL";
  let description = [{ Example: `%m = tfrt_gpu.module.load %context {data = "...\00"}` }];
  let arguments = (ins Gpu_Context:$context_handle, StrAttr:$data);
  let results = (outs Gpu_Module:$module);
}

class Gpu_ModuleGetOp<string mnemonic, string what, Type type> : Gpu_Op<mnemonic> {
  let summary = what;
  let arguments = (ins Gpu_Module:$module, StrAttr:$name);
  let results = (outs type:$result);
}

def Gpu_ModuleGetFunctionOp
    : Gpu_ModuleGetOp<"module.get_function", "finds a kernel by name", Gpu_Function> {
  let description = [{ Example: `%f = tfrt_gpu.module.get_function %module {name = "scale"}` }];
}

def Gpu_ModuleGetGlobalOp
    : Gpu_ModuleGetOp<"module.get_global", "finds a global variable by name", Gpu_Buffer> {
  let description = [{
    The buffer covers the variable, which is `.global` or `.const`.
    Example: `%table = tfrt_gpu.module.get_global %module {name = "table"}`
  }];
}

def Gpu_FunctionLaunchOp : Gpu_EffectOp<"function.launch"> {
  let summary = "launches a kernel";
  let description = [{
    A buffer is passed as its address. Example:

    ```mlir
    %done = tfrt_gpu.function.launch %stream, %f, blocks in (%n, %one, %one),
        threads in (%n, %one, %one), %shared_bytes, %ch,
        args(%x, %scale) : (!tfrt_gpu.buffer, f32)
    ```
  }];
  let arguments = (ins Gpu_Stream:$stream, Gpu_Function:$function,
                       UI64:$blocks_x, UI64:$blocks_y, UI64:$blocks_z,
                       UI64:$threads_x, UI64:$threads_y, UI64:$threads_z,
                       UI32:$shared_bytes, Tfrt_ChainType:$chain,
                       Variadic<AnyTypeOf<[Gpu_Buffer, I32, F32, F64]>>:$args);
  let assemblyFormat = [{
    $stream `,` $function `,`
    `blocks` `in` ` ` `(` $blocks_x `,` $blocks_y `,` $blocks_z `)` `,`
    `threads` `in` ` ` `(` $threads_x `,` $threads_y `,` $threads_z `)` `,`
    $shared_bytes `,` $chain
    (`,` `args` `(` $args^ `)` `:` `(` type($args) `)`)? attr-dict
  }];
}
