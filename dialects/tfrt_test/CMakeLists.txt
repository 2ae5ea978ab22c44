befrt_dialect(tfrt_test SOURCES tfrt_test.cc DEPS befrt_tfrt_dialect)
