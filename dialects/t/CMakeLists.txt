befrt_dialect(t TYPES SOURCES t.cc)
