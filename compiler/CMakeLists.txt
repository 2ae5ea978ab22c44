add_subdirectory(import)
add_subdirectory(optimize)
add_subdirectory(tfrt_to_bef)
add_subdirectory(layout)
add_subdirectory(fusion)
add_subdirectory(hlo_to_lmhlo)
add_subdirectory(codegen/elemental)
add_subdirectory(chains)
add_subdirectory(codegen/gpu)
add_subdirectory(lmhlo_to_gpu)
add_subdirectory(codegen/cpu)
add_subdirectory(lmhlo_to_cpu)

befrt_mlir_library(compiler
  SOURCES diagnostics.cc pipeline.cc registration.cc
  DEPS
    befrt_fusion
    befrt_hlo_to_lmhlo
    befrt_import
    befrt_layout
    befrt_lmhlo_to_gpu
    befrt_lmhlo_to_cpu
    befrt_optimize
    befrt_tfrt_to_bef
    befrt_tfrt_dht_dialect
    befrt_tfrt_test_dialect
    befrt_ts_dialect
    befrt_tfrt_cpu_dialect)
