// Against an installation that has been moved, with CMake and with pkg-config.
// RUN: rm -rf %t && cmake --install %befrt_build --prefix %t/first && mv %t/first %t/prefix
// RUN: %t/prefix/bin/bef_compile %S/smooth.mlir -o %t/smooth.bef
// RUN: cmake -S %S -B %t/build -G Ninja -DCMAKE_CXX_COMPILER=g++ -DCMAKE_PREFIX_PATH=%t/prefix
// RUN: cmake --build %t/build
// RUN: %t/build/smooth %t/smooth.bef | FileCheck %s
// RUN: export PKG_CONFIG_PATH=%t/prefix/lib/pkgconfig
// RUN: g++ -Wall -Wextra -Wpedantic -Werror %S/main.cc $(pkg-config --cflags --libs befrt) -o %t/smooth
// RUN: env LD_LIBRARY_PATH=%t/prefix/lib %t/smooth %t/smooth.bef | FileCheck %s

// The same program, with the library in the build folder and on the GPU.
// RUN: export LD_LIBRARY_PATH=%befrt_build/lib
// RUN: %if cuda %{ bef_compile %S/smooth.mlir --target=cuda -o %t/cuda.bef && \
// RUN:             %with_fake_gpu %t/smooth %t/cuda.bef | FileCheck %s %}

// CHECK:      gap: 32
// CHECK-NEXT: gap: 16
// CHECK-NEXT: gap: 8
// CHECK-NEXT: average: 4 7.5 11 14.5

// RUN: not %t/smooth %s 2>&1 | FileCheck %s --check-prefix=WRONG
// WRONG: embedding_test.mlir is not a BEF file
