include "dialects/tfrt_gpu/compiled_ops.td"
include "dialects/tfrt_gpu/custom_call_op.td"
include "dialects/tfrt_gpu/driver_ops.td"
