#include "runtime/compiled_function.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "bef/status_macros.h"

namespace befrt {
namespace {

absl::Status CheckSize(const char* role, size_t index, const Buffer& buffer,
                       const ArrayType& type) {
  if (buffer.size() == type.byte_size()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s %d: expected %d bytes for %s, given %d", role, index,
                      type.byte_size(), type.ToString(), buffer.size()));
}

}  // namespace

absl::StatusOr<std::unique_ptr<CompiledFunction>> CompiledFunction::Create(
    const Program& program, const Function& function) {
  const bef::Signature* signature = function.signature();
  if (!signature || !program.device()) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "@%s is not a compiled function, which has a tfrt.signature and whose "
        "module has a tfrt.target",
        function.name()));
  }
  std::unique_ptr<CompiledFunction> compiled(
      new CompiledFunction(function, *program.device()));
  // The file's verifier has checked the types and the aliases.
  for (const bef::Array* array : bef::Items(signature->parameters())) {
    compiled->parameters_.push_back(
        {*bef::TypeOf(*array), bef::Text(array->name()), std::nullopt});
  }
  for (const bef::Array* array : bef::Items(signature->results())) {
    std::optional<size_t> alias;
    if (array->alias() >= 0) {
      alias = array->alias();
      compiled->parameters_[*alias].alias = compiled->results_.size();
    }
    compiled->results_.push_back(
        {*bef::TypeOf(*array), bef::Text(array->name()), alias});
  }
  return compiled;
}

absl::Status CompiledFunction::Call(std::span<const Ref<Buffer>> parameters,
                                    std::span<Ref<Buffer>> results) const {
  if (parameters.size() != parameters_.size() ||
      results.size() != results_.size()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "@%s has %d parameters and %d results, but is called with %d and %d",
        function_.name(), parameters_.size(), results_.size(),
        parameters.size(), results.size()));
  }
  BEFRT_ASSIGN_OR_RETURN(std::unique_ptr<Context> context, TakeContext());
  absl::Status status = BindArguments(parameters, results, *context);
  if (status.ok()) status = Run(*context);
  contexts_.Return(std::move(context));
  return status;
}

absl::StatusOr<std::unique_ptr<CompiledFunction::Context>>
CompiledFunction::TakeContext() const {
  if (std::unique_ptr<Context> context = contexts_.Take()) return context;
  auto context = std::make_unique<Context>();
  if (!device_.stream_type().empty()) {
    BEFRT_ASSIGN_OR_RETURN(context->stream, device_.CreateStream());
  }
  BEFRT_ASSIGN_OR_RETURN(context->arena, device_.Allocate(arena_bytes()));
  return context;
}

absl::Status CompiledFunction::BindArguments(
    std::span<const Ref<Buffer>> parameters, std::span<Ref<Buffer>> results,
    Context& context) const {
  const std::string_view buffer_type = device_.buffer_type();
  std::vector<Value>& arguments = context.arguments;
  arguments.assign(1, Value(Chain()));
  if (context.stream) {
    arguments.emplace_back(device_.stream_type(), *context.stream);
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    BEFRT_RETURN_IF_ERROR(
        CheckSize("parameter", i, *parameters[i], parameters_[i].type));
    arguments.emplace_back(buffer_type, *parameters[i]);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const Array& array = results_[i];
    if (array.alias) {
      results[i] = parameters[*array.alias];
      continue;
    }
    if (!results[i]) {
      BEFRT_ASSIGN_OR_RETURN(results[i],
                             device_.Allocate(array.type.byte_size()));
    }
    BEFRT_RETURN_IF_ERROR(CheckSize("result", i, *results[i], array.type));
    arguments.emplace_back(buffer_type, *results[i]);
  }
  arguments.emplace_back(buffer_type, *context.arena);
  return absl::OkStatus();
}

absl::Status CompiledFunction::Run(Context& context) const {
  Result done;
  absl::Status status;
  Request request(
      {.on_failure = [&](const absl::Status& error) { status.Update(error); }});
  BEFRT_RETURN_IF_ERROR(function_.Call(request, context.arguments, {&done, 1}));
  // Also after a failure, as earlier work may still be using the buffers.
  if (context.stream) status.Update(device_.Wait(*context.stream));
  return status;
}

}  // namespace befrt
