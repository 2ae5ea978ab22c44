include "dialects/tfrt/structure_ops.td"
include "dialects/tfrt/control_flow_ops.td"
include "dialects/tfrt/scalar_ops.td"
