add_executable(call_overhead bare_kernels.cc main.cc)
target_link_libraries(call_overhead PRIVATE befrt befrt_runtime)
