include "dialects/t/t.td"
include "dialects/tfrt/tfrt_base.td"
include "dialects/ts/ts_base.td"

def TfrtDht_Dialect : Dialect {
  let name = "tfrt_dht";
  let summary = "dense tensors in host memory";
  let description = [{
    A tensor is a `!t.tensor`. Kernels change it in place, so chains must order
    its reads and writes. The element type in an op's name must be the tensor's,
    and that of the values. A complex value is written as its two parts.

    One more kernel has only the generic form:
    `"tfrt_dht.set_tensor_with_values.T"(%tensor, %ch, %v0, %v1, ...)` stores an
    operand in each element, and gives a chain. `T` is `bool`, `i32`, `i64`,
    `ui32`, `ui64`, `f32` or `f64`.
  }];
  let cppNamespace = "::befrt::tfrt_dht";
  let dependentDialects = ["::befrt::t::TDialect", "::befrt::tfrt::TfrtDialect",
                           "::befrt::ts::TsDialect"];
}

class Dht_Op<string mnemonic> : Op<TfrtDht_Dialect, mnemonic> {
  let results = (outs Tfrt_ChainType:$done);
  let assemblyFormat = "operands attr-dict";
}

class Dht_CreateOp<string element, int rank>
    : Dht_Op<"create_uninitialized_tensor." # element # "." # rank> {
  let summary = "allocates a tensor";
  let description = [{
    The shape decides the rank; the number in the name is not checked against it.

    Example: `%tensor = tfrt_dht.create_uninitialized_tensor.f32.2 [3, 2]`
  }];
  let arguments = (ins I64ArrayAttr:$shape);
  let results = (outs Tensor_TensorType:$tensor);
  let assemblyFormat = "$shape attr-dict";
}

class Dht_FillOp<string element> : Dht_Op<"fill_tensor_with_constant." # element> {
  let summary = "stores one value in every element";
  let description = [{
    Example: `%filled = tfrt_dht.fill_tensor_with_constant.f32 %tensor, %ch 1.0 : f32`
  }];
  let arguments = (ins Tensor_TensorType:$tensor, Tfrt_ChainType:$chain, AnyAttr:$value);
  let assemblyFormat = "operands $value attr-dict";
}

class Dht_SetOp<string element> : Dht_Op<"set_tensor_with_constant_values." # element> {
  let summary = "stores a value in each element, in row-major order";
  let description = [{
    Example: `%set = tfrt_dht.set_tensor_with_constant_values.i32 %tensor, %ch [8 : i32, 9 : i32]`
  }];
  let arguments = (ins Tensor_TensorType:$tensor, Tfrt_ChainType:$chain, ArrayAttr:$values);
  let assemblyFormat = "operands $values attr-dict";
}

class Dht_MakeOp<string element> : Dht_Op<"make_tensor." # element> {
  let summary = "gives a tensor that shares a buffer's memory, and a chain";
  let description = [{
    The buffer must have exactly the tensor's size, and be aligned for its elements.
    Example: `%tensor, %made = tfrt_dht.make_tensor.f32 %buffer, %shape, %ch`
  }];
  let arguments = (ins Ht_HostBufferType:$buffer, Ts_ShapeType:$shape, Tfrt_ChainType:$chain);
  let results = (outs Tensor_TensorType:$tensor, Tfrt_ChainType:$done);
}

class Dht_EqualOp<string element> : Dht_Op<"tensor_equal." # element> {
  let summary = "tells whether two tensors have equal shapes and elements, and gives a chain";
  let description = [{
    Floats compare as numbers: the two zeros are equal, and NaN equals nothing.
    Example: `%same, %read = tfrt_dht.tensor_equal.i32 %a, %b, %ch`
  }];
  let arguments = (ins Tensor_TensorType:$lhs, Tensor_TensorType:$rhs, Tfrt_ChainType:$chain);
  let results = (outs I1:$result, Tfrt_ChainType:$done);
}

foreach element = ["bool", "i32", "i64", "ui8", "ui16", "ui32", "ui64", "f32", "f64",
                   "complex64", "complex128"] in {
  foreach rank = 0...4 in {
    def Dht_Create_#element#_#rank#Op : Dht_CreateOp<element, rank>;
  }
  def Dht_Fill_#element#Op : Dht_FillOp<element>;
  def Dht_Set_#element#Op : Dht_SetOp<element>;
  def Dht_Make_#element#Op : Dht_MakeOp<element>;
  def Dht_Equal_#element#Op : Dht_EqualOp<element>;
}

def Dht_GetTensorShapeOp : Dht_Op<"get_tensor_shape"> {
  let summary = "gives a tensor's shape";
  let description = [{ Example: `%shape = tfrt_dht.get_tensor_shape %tensor` }];
  let arguments = (ins Tensor_TensorType:$tensor);
  let results = (outs Ts_ShapeType:$shape);
}

def Dht_AllocateBufferOp : Dht_Op<"allocate_buffer"> {
  let summary = "allocates bytes of host memory";
  let description = [{
    The alignment is a power of two.
    Example: `%buffer = tfrt_dht.allocate_buffer %size, %alignment`
  }];
  let arguments = (ins I64:$size, I64:$alignment);
  let results = (outs Ht_HostBufferType:$buffer);
}

def Dht_GetBufferSliceOp : Dht_Op<"get_buffer_slice"> {
  let summary = "names a byte range of a buffer, without copying";
  let description = [{
    The slice keeps the buffer alive, and must lie within it.
    Example: `%slice = tfrt_dht.get_buffer_slice %buffer, %offset, %size`
  }];
  let arguments = (ins Ht_HostBufferType:$buffer, I64:$offset, I64:$size);
  let results = (outs Ht_HostBufferType:$slice);
}

def Dht_GetBufferOp : Dht_Op<"get_buffer"> {
  let summary = "gives the buffer that holds a tensor's elements, and a chain";
  let description = [{ Example: `%buffer, %got = tfrt_dht.get_buffer %tensor, %ch` }];
  let arguments = (ins Tensor_TensorType:$tensor, Tfrt_ChainType:$chain);
  let results = (outs Ht_HostBufferType:$buffer, Tfrt_ChainType:$done);
}

def Dht_PrintTensorOp : Dht_Op<"print_tensor"> {
  let summary = "prints a tensor's type and its first 16 elements";
  let description = [{
    The line reads `DenseHostTensor dtype = i32, shape = [2], values = [8, 9]`.

    Example: `%printed = tfrt_dht.print_tensor %tensor, %ch`
  }];
  let arguments = (ins Tensor_TensorType:$tensor, Tfrt_ChainType:$chain);
}

def Dht_PrintBufferOp : Dht_Op<"print_buffer"> {
  let summary = "prints a buffer's address and size";
  let description = [{
    The line reads `HostBuffer<pointer=0x7f00, size=32>`.

    Example: `%printed = tfrt_dht.print_buffer %buffer, %ch`
  }];
  let arguments = (ins Ht_HostBufferType:$buffer, Tfrt_ChainType:$chain);
}
