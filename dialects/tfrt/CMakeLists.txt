befrt_dialect(tfrt TYPES
  SOURCES control_flow_ops.cc regions.cc structure_ops.cc tfrt.cc
  DEPS befrt_ht_dialect)
