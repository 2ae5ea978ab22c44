befrt_dialect(stablehlo ENUMS ATTRS TYPES
              SOURCES constraints.cc custom_call.cc elementwise_ops.cc movement_ops.cc
                      reduction_ops.cc regions.cc shapes.cc stablehlo.cc syntax.cc tuples.cc)
