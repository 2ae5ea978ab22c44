#include "kernels/cuda/solver_kernels.h"

#include <cstdint>
#include <utility>

#include "kernels/cuda/binding.h"
#include "kernels/cuda/blocking.h"
#include "kernels/cuda/by_precision.h"
#include "kernels/cuda/solver.h"
#include "runtime/typed_kernel.h"

namespace befrt::cuda {
namespace {

void CreateSolver(Runtime& runtime, Context& context, Promise<Solver> solver) {
  SetBlocking(runtime, std::move(solver),
              [&] { return Solver::Create(context); });
}

class CholeskyKernel {
 public:
  explicit CholeskyKernel(LoadContext& context)
      : fill_(Enumerator<cublasFillMode_t>(context, "fill")),
        type_(Enumerator<cudaDataType_t>(context, "data_type")) {}

  absl::Status Prepare(LoadContext& context) const {
    return CheckPrecision(type_);
  }

 protected:
  Cholesky Describe(int32_t n, const DeviceBuffer& a, int32_t ld,
                    const DeviceBuffer& info) const {
    return {fill_, n, {{a, type_}, ld, int64_t{n} * ld}, {info, CUDA_R_32I}};
  }

  cublasFillMode_t fill_;
  cudaDataType_t type_;
};

class PotrfBufferSize : public CholeskyKernel {
 public:
  using CholeskyKernel::CholeskyKernel;

  void operator()(Runtime& runtime, Solver& solver, const Stream& stream,
                  int32_t n, int32_t ld, Promise<int64_t> bytes) const {
    SetBlocking(runtime, std::move(bytes), [&, n, ld] {
      return solver.CholeskyWorkspaceBytes(stream, fill_, n, type_, ld);
    });
  }
};

class Potrf : public CholeskyKernel {
 public:
  using CholeskyKernel::CholeskyKernel;

  void operator()(Runtime& runtime, Solver& solver, const Stream& stream,
                  int32_t n, const DeviceBuffer& a, int32_t ld,
                  const DeviceBuffer& workspace, const DeviceBuffer& info,
                  Promise<Chain> done) const {
    SetBlocking(runtime, std::move(done), [&, n, ld] {
      return solver.Run(stream, Describe(n, a, ld, info), {workspace, type_});
    });
  }
};

class PotrfBatch : public CholeskyKernel {
 public:
  using CholeskyKernel::CholeskyKernel;

  void operator()(Runtime& runtime, Solver& solver, Stream& stream, int32_t n,
                  const DeviceBuffer& a, int32_t ld, const DeviceBuffer& info,
                  int32_t count, Promise<Chain> done) const {
    SetBlocking(runtime, std::move(done), [&, n, ld, count] {
      return solver.RunBatch(stream, Describe(n, a, ld, info), count);
    });
  }
};

}  // namespace

absl::Status RegisterSolverKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt_gpu.solver.create", kKernel<CreateSolver>},
      {"tfrt_gpu.solver.potrf.buffer_size", kStatefulKernel<PotrfBufferSize>},
      {"tfrt_gpu.solver.potrf", kStatefulKernel<Potrf>},
      {"tfrt_gpu.solver.potrf.batch", kStatefulKernel<PotrfBatch>},
  });
}

}  // namespace befrt::cuda
