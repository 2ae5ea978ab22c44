// Constants, arithmetic and printing of scalars.
include "dialects/tfrt/structure_ops.td"

class Tfrt_ConstantOp<string mnemonic, Type type, Attr attr> : Tfrt_Op<mnemonic, [Pure]> {
  let summary = "gives a constant";
  let description = [{
    An `i1` is written `0`, `1`, `false` or `true`. The ops that end in `_s` are
    TFRT's twins for functions marked `tfrt.sync`, and do the same.

    Example: `%x = tfrt.constant.i32 42`
  }];
  let arguments = (ins attr:$value);
  let results = (outs type:$result);
  let assemblyFormat = "$value attr-dict";
}

def Tfrt_F16Attr : FloatAttrBase<F16, "16-bit float attribute">;
// The builder of MLIR's own BF16 compiles only inside its namespace.
def Tfrt_BF16 : Type<BF16.predicate, "bfloat16">, BuildableType<"$_builder.getBF16Type()">;
def Tfrt_BF16Attr : TypedAttrBase<Tfrt_BF16, "FloatAttr", CPred<[{
    ::llvm::isa<::mlir::FloatAttr>($_self) &&
    ::llvm::cast<::mlir::FloatAttr>($_self).getType().isBF16()}]>, "bfloat16 attribute"> {
  let returnType = "::llvm::APFloat";
}

def Tfrt_ConstantI1Op : Tfrt_ConstantOp<"constant.i1", I1, I1Attr>;
def Tfrt_ConstantI32Op : Tfrt_ConstantOp<"constant.i32", I32, I32Attr>;
def Tfrt_ConstantI64Op : Tfrt_ConstantOp<"constant.i64", I64, I64Attr>;
def Tfrt_ConstantUI32Op : Tfrt_ConstantOp<"constant.ui32", UI32, UI32Attr>;
def Tfrt_ConstantUI64Op : Tfrt_ConstantOp<"constant.ui64", UI64, UI64Attr>;
def Tfrt_ConstantF16Op : Tfrt_ConstantOp<"constant.f16", F16, Tfrt_F16Attr>;
def Tfrt_ConstantBF16Op : Tfrt_ConstantOp<"constant.bf16", Tfrt_BF16, Tfrt_BF16Attr>;
def Tfrt_ConstantF32Op : Tfrt_ConstantOp<"constant.f32", F32, F32Attr>;
def Tfrt_ConstantF64Op : Tfrt_ConstantOp<"constant.f64", F64, F64Attr>;
def Tfrt_SyncConstantI64Op : Tfrt_ConstantOp<"constant_s.i64", I64, I64Attr>;
def Tfrt_SyncConstantF16Op : Tfrt_ConstantOp<"constant_s.f16", F16, Tfrt_F16Attr>;
def Tfrt_SyncConstantF32Op : Tfrt_ConstantOp<"constant_s.f32", F32, F32Attr>;
def Tfrt_SyncConstantF64Op : Tfrt_ConstantOp<"constant_s.f64", F64, F64Attr>;

class Tfrt_ComplexConstantOp<string suffix, Type part, Attr attr>
    : Tfrt_Op<"constant." # suffix, [Pure]> {
  let summary = "gives a complex constant";
  let description = [{
    The result is a `complex<f32>` or a `complex<f64>`.

    Example: `%z = tfrt.constant.complex64 1.0, -2.0`
  }];
  let arguments = (ins attr:$real, attr:$imaginary);
  let results = (outs Complex<part>:$result);
  let assemblyFormat = "$real `,` $imaginary attr-dict";
}

def Tfrt_ConstantComplex64Op : Tfrt_ComplexConstantOp<"complex64", F32, F32Attr>;
def Tfrt_ConstantComplex128Op : Tfrt_ComplexConstantOp<"complex128", F64, F64Attr>;

class Tfrt_BinaryOp<string mnemonic, Type type, Type resultType = type>
    : Tfrt_Op<mnemonic, [Pure]> {
  let arguments = (ins type:$lhs, type:$rhs);
  let results = (outs resultType:$result);
  let assemblyFormat = "operands attr-dict";
}

let summary = "adds",
    description = "Integers wrap on overflow. Example: `%sum = tfrt.add.i32 %a, %b`" in {
  def Tfrt_AddI32Op : Tfrt_BinaryOp<"add.i32", I32>;
  def Tfrt_AddI64Op : Tfrt_BinaryOp<"add.i64", I64>;
  def Tfrt_AddF32Op : Tfrt_BinaryOp<"add.f32", F32>;
  def Tfrt_AddF64Op : Tfrt_BinaryOp<"add.f64", F64>;
}

let summary = "multiplies integers",
    description = "Wraps on overflow. Example: `%product = tfrt.mul.i32 %a, %b`" in {
  def Tfrt_MulI32Op : Tfrt_BinaryOp<"mul.i32", I32>;
  def Tfrt_MulI64Op : Tfrt_BinaryOp<"mul.i64", I64>;
  def Tfrt_SyncMulI32Op : Tfrt_BinaryOp<"mul_s.i32", I32>;
  def Tfrt_SyncMulI64Op : Tfrt_BinaryOp<"mul_s.i64", I64>;
}

let summary = "tells whether two integers are equal",
    description = "The result is an `i1`. Example: `%same = tfrt.equal.i32 %a, %b`" in {
  def Tfrt_EqualI32Op : Tfrt_BinaryOp<"equal.i32", I32, I1>;
  def Tfrt_EqualI64Op : Tfrt_BinaryOp<"equal.i64", I64, I1>;
}

def Tfrt_AndI1Op : Tfrt_BinaryOp<"and.i1", I1> {
  let summary = "tells whether both operands are true";
  let description = "Example: `%both = tfrt.and.i1 %a, %b`";
}

class Tfrt_DivOp<string suffix, Type type> : Tfrt_Op<"div." # suffix> {
  let summary = "gives the quotient and the remainder";
  let description = [{
    Rounds toward zero. Wraps on overflow, and fails with `Divide by zero`.

    Example: `%quotient, %remainder = tfrt.div.i32 %a, %b`
  }];
  let arguments = (ins type:$dividend, type:$divisor);
  let results = (outs type:$quotient, type:$remainder);
  let assemblyFormat = "operands attr-dict";
}

def Tfrt_DivI32Op : Tfrt_DivOp<"i32", I32>;
def Tfrt_DivI64Op : Tfrt_DivOp<"i64", I64>;

class Tfrt_PrintOp<string suffix, Type type> : Tfrt_Op<"print." # suffix> {
  let summary = "prints a number on a line of standard output";
  let description = [{
    The line is `int1 = 1`, `int32 = 7`, `int64 = 7`, `f32 = 0.500000` or
    `f64 = 0.500000`. Example: `%printed = tfrt.print.i32 %x, %ch`
  }];
  let arguments = (ins type:$value, Tfrt_ChainType:$chain);
  let results = (outs Tfrt_ChainType:$result);
  let assemblyFormat = "operands attr-dict";
}

def Tfrt_PrintI1Op : Tfrt_PrintOp<"i1", I1>;
def Tfrt_PrintI32Op : Tfrt_PrintOp<"i32", I32>;
def Tfrt_PrintI64Op : Tfrt_PrintOp<"i64", I64>;
def Tfrt_PrintF32Op : Tfrt_PrintOp<"f32", F32>;
def Tfrt_PrintF64Op : Tfrt_PrintOp<"f64", F64>;
