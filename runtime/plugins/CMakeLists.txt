target_sources(befrt_runtime PRIVATE
  attributes.cc call.cc call_layout.cc catalog.cc cpu_target.cc custom_call.cc direct_call.cc
  instance.cc kernel_op.cc loader.cc signature.cc xla_call.cc)
target_link_libraries(befrt_runtime PUBLIC absl::fixed_array ${CMAKE_DL_LIBS})

# xla_call.cc embeds this library.
add_library(xla_status MODULE xla_status.cc)
target_link_options(xla_status PRIVATE -s)
set(xla_status ${CMAKE_CURRENT_BINARY_DIR}/libxla_status.so)
add_dependencies(befrt_runtime xla_status)
set_source_files_properties(xla_call.cc TARGET_DIRECTORY befrt_runtime PROPERTIES
  COMPILE_DEFINITIONS BEFRT_XLA_STATUS_LIBRARY="${xla_status}"
  OBJECT_DEPENDS ${xla_status})

befrt_test(plugins SOURCES plugins_test.cc signature_test.cc DEPS befrt_runtime)

add_executable(plugin_benchmark EXCLUDE_FROM_ALL plugin_benchmark.cc)
target_link_libraries(plugin_benchmark PRIVATE befrt_runtime)
