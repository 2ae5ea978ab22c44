// The tfrt dialect and its types, for dialects whose ops take chains.
#ifndef BEFRT_DIALECTS_TFRT_TFRT_BASE_TD
#define BEFRT_DIALECTS_TFRT_TFRT_BASE_TD

include "dialects/ht/ht.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Tfrt_Dialect : Dialect {
  let name = "tfrt";
  let summary = "programs of asynchronous kernel calls";
  let description = [{
    Each op is a call of the runtime kernel of the same name, which starts once
    its operands are ready. Only data flow orders calls, so effects are ordered
    by passing chains. Functions are `func.func` and end with `tfrt.return`.

    A region sees no value from outside. Its arguments take the names of the
    operands that are passed to it; if one value is passed twice, the region
    names its arguments itself, with `^bb0(%a: i32, %b: i32):`.

    A kernel needs no op definition: ops and types that are not defined here are
    accepted in the generic form, `"tfrt.minus.i32"(%a, %b) : (i32, i32) -> i32`.
    There a kernel may be given more chains than it names. These have only that form:

    | Kernel | Type | Result |
    |---|---|---|
    | `tfrt.alias.value` | `(!tfrt.chain, T) -> T` | the value, after the chain |
    | `tfrt.{minus,add_s}.{i32,i64}` | `(T, T) -> T` | the difference or the sum, wrapping on overflow |
    | `tfrt.lessequal.{i32,i64}` | `(T, T) -> i1` | whether the first is at most the second |
    | `tfrt.{div,minimum,multiply}.{f32,f64}` | `(T, T) -> T` | as in C++; `div` fails with `Divide by zero` |
    | `tfrt.cast.{i64_to_f32,i64_to_f64}` | `(i64) -> T` | the nearest float |
    | `tfrt.cast.{f32_to_i64,f64_to_i64}` | `(T) -> i64` | truncates and saturates; NaN gives 0 |
    | `tfrt.constant_s.{i32,bf16}` | `() -> T` | the attribute `value` |
    | `tfrt.print.f16` | `(f16, !tfrt.chain) -> !tfrt.chain` | prints `f16 = BITS`, in decimal |
    | `tfrt.print.{complex64,complex128}` | `(T, !tfrt.chain) -> !tfrt.chain` | prints `complex64 = 1.000000+2.000000i` |
  }];
  let cppNamespace = "::befrt::tfrt";
  let dependentDialects = ["::befrt::ht::HtDialect"];
  let extraClassDeclaration = [{
    ::mlir::Type parseType(::mlir::DialectAsmParser& parser) const override;
    void printType(::mlir::Type type,
                   ::mlir::DialectAsmPrinter& printer) const override;
  }];
}

def Tfrt_ChainType : TypeDef<Tfrt_Dialect, "Chain"> {
  let mnemonic = "chain";
  let summary = "an empty value that orders effects";
}

def Tfrt_StringType : TypeDef<Tfrt_Dialect, "String"> {
  let mnemonic = "string";
  let summary = "an immutable string of bytes";
}

def Tfrt_DeviceType : TypeDef<Tfrt_Dialect, "Device"> {
  let mnemonic = "device";
  let summary = "a named device";
}

#endif
