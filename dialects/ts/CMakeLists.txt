befrt_dialect(ts SOURCES ts.cc DEPS befrt_tfrt_dialect)
