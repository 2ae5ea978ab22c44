// RUN: tfrt_translate --mlir-to-bef %s | bef_executor | FileCheck %s

// CHECK: 'several' returned <<error: something bad happened>>,<<error: something bad happened>>
func.func @several() -> (!tfrt.chain, !t.tensor) {
  // expected-error @+1 {{something bad happened}}
  %ch, %tensor, %unused = "tfrt_test.fail"() : () -> (!tfrt.chain, !t.tensor, !tfrt.string)
  tfrt.return %ch, %tensor : !tfrt.chain, !t.tensor
}

func.func @none() {
  // expected-error @+1 {{something bad happened}}
  "tfrt_test.fail"() : () -> ()
  tfrt.return
}
