// RUN: split-file %s %t
// RUN: gcc -shared -fPIC -Wl,-z,now %S/Inputs/xla.c -o %t/libxla.so
// RUN: bef_compile %t/calls.mlir -o %t/calls.bef
// RUN: bef_executor %t/calls.bef --shared_libs=%t/libxla.so | FileCheck %t/calls.mlir

// DEFINE: %{call} = true
// DEFINE: %{libraries} = %t/libxla.so
// DEFINE: %{fails} = sed 's/CALL/%{call}/' %t/template.mlir | bef_compile - -o %t/failing.bef && \
// DEFINE:   not bef_executor %t/failing.bef --shared_libs=%{libraries} 2>&1 | FileCheck %s --check-prefix

// REDEFINE: %{call} = @with_status(%%x) {api_version = 2 : i32}
// RUN: %{fails} STATUS
// A library may have XLA's definition of the status linked in.
// RUN: g++ -shared -fPIC -Wl,-Bsymbolic -x c %S/Inputs/xla.c -x c++ %t/status.cc -o %t/liblinked.so
// REDEFINE: %{libraries} = %t/liblinked.so
// RUN: %{fails} STATUS
// STATUS: with_status: is negative{{$}}

// REDEFINE: %{libraries} = %t/libxla.so
// REDEFINE: %{call} = @plain(%%x) {api_version = 4 : i32}
// RUN: %{fails} TYPED
// TYPED: plain: the call has api_version 4, but a plain function can serve only 1 to 3

// Neither a function of the library's dependencies nor its data is a target.
// REDEFINE: %{call} = @abort(%%x)
// RUN: %{fails} UNKNOWN
// REDEFINE: %{call} = @not_a_function(%%x)
// RUN: %{fails} UNKNOWN
// UNKNOWN: {{abort|not_a_function}}: no plugin that is loaded has it for the CPU; {{.*}}libxla.so

// RUN: cp %t/libxla.so %t/libcopy.so
// REDEFINE: %{call} = @plain(%%x)
// REDEFINE: %{libraries} = %t/libxla.so,%t/libcopy.so
// RUN: %{fails} TWICE
// TWICE: both {{.*}}libxla.so and {{.*}}libcopy.so define 'plain'

//--- status.cc
#include <optional>
#include <string>

using Status = std::optional<std::string>;
extern "C" void XlaCustomCallStatusSetSuccess(Status* status) { status->reset(); }
extern "C" void XlaCustomCallStatusSetFailure(Status* status, const char* text, size_t size) {
  status->emplace(text, size);
}

//--- template.mlir
func.func @main() -> tensor<f32> {
  %x = stablehlo.constant dense<-1.0> : tensor<f32>
  %y = stablehlo.custom_call CALL : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

//--- calls.mlir
!f = tensor<f32>

// CHECK: {{^}}-1{{$}}
// CHECK: {{^}}9{{$}}
// CHECK: {{^}}15{{$}}
// CHECK: {{^}}4{{$}}
// CHECK: {{^}}3067{{$}}
func.func @main() -> (!f, !f, !f, !f, !f) {
  %2 = stablehlo.constant dense<2.0> : !f
  %3 = stablehlo.constant dense<3.0> : !f
  %5 = stablehlo.constant dense<5.0> : !f
  %7 = stablehlo.constant dense<7.0> : !f
  %plain = stablehlo.custom_call @plain(%2, %3) : (!f, !f) -> !f

  %token = stablehlo.after_all : !stablehlo.token
  %inner = stablehlo.tuple %3, %5 : tuple<!f, !f>
  %outer = stablehlo.tuple %2, %inner : tuple<!f, tuple<!f, !f>>
  %nested:3 = stablehlo.custom_call @nested(%outer, %token, %7)
      : (tuple<!f, tuple<!f, !f>>, !stablehlo.token, !f) -> (!f, tuple<!f>, !stablehlo.token)
  %product = stablehlo.get_tuple_element %nested#1[0] : (tuple<!f>) -> !f

  %status = stablehlo.custom_call @with_status(%2) {api_version = 2 : i32} : (!f) -> !f
  %unified = stablehlo.custom_call @unified(%2) {api_version = 3 : i32, backend_config = "x\00A"} : (!f) -> !f
  return %plain, %nested#0, %product, %status, %unified : !f, !f, !f, !f, !f
}
