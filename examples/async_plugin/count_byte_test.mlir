// RUN: rm -rf %t && mkdir %t && cd %t && seq 100000 > numbers.txt
// RUN: g++ -Wall -Wextra -Werror -shared -fPIC -I%befrt_include %S/count_byte.cc -o libcount_byte.so
// RUN: tfrt_translate --mlir-to-bef %s -o count.bef
// RUN: bef_executor count.bef --shared_libs=libcount_byte.so | FileCheck %s
// RUN: bef_executor count.bef --shared_libs=libcount_byte.so --threads=1 | FileCheck %s

// CHECK: 'main' returned 100000,<<error: cannot open absent.txt>>
func.func @main() -> (i64, i64) {
  %newline = tfrt.constant.i32 10
  %lines = "demo.count_byte"(%newline) {path = "numbers.txt"} : (i32) -> i64
  // expected-error @+1 {{cannot open absent.txt}}
  %none = "demo.count_byte"(%newline) {path = "absent.txt"} : (i32) -> i64
  tfrt.return %lines, %none : i64, i64
}
