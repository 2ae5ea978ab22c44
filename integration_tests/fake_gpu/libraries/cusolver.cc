// The entry points of the fake cuSOLVER.

#include <cusolverDn.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "integration_tests/fake_gpu/libraries/dense_algebra.h"
#include "integration_tests/fake_gpu/libraries/handle_state.h"
#include "integration_tests/fake_gpu/libraries/library_call.h"

namespace befrt::fake_gpu {
namespace {

constexpr auto kInvalid = CUSOLVER_STATUS_INVALID_VALUE;

auto& handles = *new Handles<cusolverDnHandle_t, HandleState, cusolverStatus_t>(
    "cuSOLVER handle", CUSOLVER_STATUS_NOT_INITIALIZED);

cusolverStatus_t ContextCall(absl::FunctionRef<void()> body,
                             const char* name = __builtin_FUNCTION()) {
  const std::optional<Failure> failure = Call(name, Needs::kContext, body);
  return failure ? StatusOf(*failure, CUSOLVER_STATUS_EXECUTION_FAILED)
                 : CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t SolverCall(cusolverDnHandle_t handle,
                            absl::FunctionRef<void(HandleState&)> body,
                            const char* name = __builtin_FUNCTION()) {
  return ContextCall(
      [&] {
        HandleState& state = handles.Get(handle);
        CheckOwnerIsCurrent(state.context, "cuSOLVER handle");
        body(state);
      },
      name);
}

struct Potrf {
  void Check() const {
    Require(fill == CUBLAS_FILL_MODE_LOWER || fill == CUBLAS_FILL_MODE_UPPER,
            kInvalid, "%d is not a triangle", fill);
    Require(n >= 0, kInvalid, "n is negative");
    Require(ld >= std::max(n, 1), kInvalid, "lda is %d, but n is %d", ld, n);
  }

  // In elements, and never 0, so that a size taken for bytes shows.
  int WorkspaceElements() const { return n + 32; }

  // The guide lets the batched routine destroy the other triangle.
  void Run(uint64_t address, uint64_t info, bool destroys_other_triangle,
           WorkMemory& memory) const {
    const StoredMatrix stored = {address, type, n, n, ld};
    const auto flip =
        fill == CUBLAS_FILL_MODE_LOWER ? CUBLAS_OP_N : CUBLAS_OP_T;
    Matrix a = Apply(flip, stored.Load(memory));
    const int failed_minor = FactorLower(a);
    for (int i = 0; destroys_other_triangle && i < n; ++i) {
      for (int j = i + 1; j < n; ++j) a(i, j) = {NAN, NAN};
    }
    stored.Store(memory, Apply(flip, a));
    TypedArray{info, CUDA_R_32I, {{1, 1}}}.Store(memory,
                                                 {Number(failed_minor)});
  }

  cublasFillMode_t fill;
  int n, ld;
  cudaDataType type;
};

void EnqueuePotrf(const HandleState& state, const Potrf& potrf, const void* a,
                  const void* workspace, int workspace_elements,
                  const int* info) {
  potrf.Check();
  Require(workspace_elements >= potrf.WorkspaceElements(), kInvalid,
          "the workspace has %d elements, but needs %d", workspace_elements,
          potrf.WorkspaceElements());
  if (potrf.n == 0) return;
  state.Enqueue("cusolverDnXpotrf", [=](WorkMemory& memory) {
    ClobberWorkspace(
        memory, AddressOf(workspace),
        uint64_t{1} * workspace_elements * ElementBytes(potrf.type));
    potrf.Run(AddressOf(a), AddressOf(info), false, memory);
  });
}

void EnqueuePotrfBatch(const HandleState& state, const Potrf& potrf,
                       uint64_t list, const int* info, int count) {
  potrf.Check();
  Require(count >= 1, kInvalid, "the batch size is %d", count);
  if (potrf.n == 0) return;
  state.Enqueue("cusolverDnXpotrfBatched", [=](WorkMemory& memory) {
    const int* next_info = info;
    for (const uint64_t a : LoadPointers(memory, list, count))
      potrf.Run(a, AddressOf(next_info++), true, memory);
  });
}

}  // namespace

extern "C" {

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return ContextCall([&] {
    if (!DriverSuitsLibraries()) Decline(CUSOLVER_STATUS_NOT_INITIALIZED);
    HandleState state;
    state.AllocateScratch();
    Out(handle, kInvalid) = handles.Add(state);
  });
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  return SolverCall(handle, [&](const HandleState& state) {
    state.FreeScratch("cusolverDnDestroy");
    handles.Remove(handle);
  });
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle,
                                     cudaStream_t stream) {
  return SolverCall(handle, [&](HandleState& state) { state.stream = stream; });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define BEFRT_POTRF(letter, T)                                               \
  cusolverStatus_t cusolverDn##letter##potrf_bufferSize(                     \
      cusolverDnHandle_t handle, cublasFillMode_t fill, int n, T* a, int ld, \
      int* elements) {                                                       \
    return SolverCall(handle, [&](const HandleState&) {                      \
      const Potrf potrf = {fill, n, ld, kTypeOf<T>};                         \
      potrf.Check();                                                         \
      Out(elements, kInvalid) = potrf.WorkspaceElements();                   \
    });                                                                      \
  }                                                                          \
  cusolverStatus_t cusolverDn##letter##potrf(                                \
      cusolverDnHandle_t handle, cublasFillMode_t fill, int n, T* a, int ld, \
      T* workspace, int elements, int* info) {                               \
    return SolverCall(handle, [&](const HandleState& state) {                \
      EnqueuePotrf(state, {fill, n, ld, kTypeOf<T>}, a, workspace, elements, \
                   info);                                                    \
    });                                                                      \
  }                                                                          \
  cusolverStatus_t cusolverDn##letter##potrfBatched(                         \
      cusolverDnHandle_t handle, cublasFillMode_t fill, int n, T* list[],    \
      int ld, int* info, int count) {                                        \
    return SolverCall(handle, [&](const HandleState& state) {                \
      EnqueuePotrfBatch(state, {fill, n, ld, kTypeOf<T>},                    \
                        reinterpret_cast<uint64_t>(list), info, count);      \
    });                                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)
BEFRT_POTRF(S, float)
BEFRT_POTRF(D, double)
BEFRT_POTRF(C, cuComplex)
BEFRT_POTRF(Z, cuDoubleComplex)

}  // extern "C"
}  // namespace befrt::fake_gpu
