// A hand-written function of scalars and chains, seen as one of host arrays of
// rank 0. Chains are not among its parameters and results.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "runtime/array_function.h"
#include "runtime/function.h"

namespace befrt::api {

class ScalarFunction final : public ArrayFunction {
 public:
  // Gives Unimplemented if the function has any other type.
  static absl::StatusOr<std::unique_ptr<ScalarFunction>> Create(
      const Function& function);

 private:
  using ArrayFunction::ArrayFunction;

  absl::StatusOr<std::unique_ptr<Binding>> CreateBinding() const override;
};

}  // namespace befrt::api
