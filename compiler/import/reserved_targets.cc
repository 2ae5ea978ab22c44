#include "compiler/import/reserved_targets.h"

#include "llvm/ADT/STLExtras.h"

namespace befrt {
namespace {

// A name that ends in `*` stands for all that begin so.
constexpr llvm::StringLiteral kReservedTargets[] = {
    // Ops that have no other spelling.
    "chlo.*", "mhlo.*", "stablehlo.*", "AllocateBuffer", "ApproxTopK",
    "CreateBuffer", "Pin", "TopK", "Unpin", "ragged_all_to_all",
    "shape_assertion",
    // Hints for XLA's partitioner and its other passes.
    "CustomSPMDPartitioning", "InspectSharding", "LayoutConstraint",
    "MoveToDevice", "MoveToHost", "SPMDFullToShardShape",
    "SPMDShardToFullShape", "annotate_device_placement", "xla.sdy.*",
    // The kernels of jaxlib.
    "lapack_*", "cuhybrid_*", "cusolver_*", "cusparse_*", "hiphybrid_*",
    "hipsolver_*", "hipsparse_*", "cpu_csr_sparse_dense_ffi",
    "cu_cholesky_update_ffi", "cu_lu_pivots_to_permutation",
    "cu_threefry2x32_ffi",
    // Those of XLA's back ends.
    "__cublas$*", "__cudnn$*", "__gpu$*", "__op$*", "Eigh", "LuDecomposition",
    "ProductOfElementaryHouseholderReflectors", "Qr", "mosaic_gpu*",
    "tpu_custom_call", "triton_kernel_call",
    // Calls back into Python.
    "tf.call_tf_function", "xla_ffi_partitioned_python_*", "xla_ffi_python_*",
    "xla_buffer_python_*", "xla_python_*"};

}  // namespace

bool IsReservedTarget(llvm::StringRef target) {
  return llvm::any_of(kReservedTargets, [&](llvm::StringRef name) {
    return name.consume_back("*") ? target.starts_with(name) : target == name;
  });
}

}  // namespace befrt
