#include "runtime/plan.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "bef/status_macros.h"
#include "runtime/diagnostic.h"
#include "runtime/runtime.h"

namespace befrt {
namespace {

// Waking a thread takes about this long.
constexpr int64_t kHandOverNs = 50'000;
// How many slow ops ahead to look for one to overlap with.
constexpr int kOverlapWindow = 8;

using Types = std::span<const std::string_view>;

bool OperandsMatch(std::span<const OperandSpec> specs, Types types) {
  const bool variadic = std::ranges::any_of(specs, &OperandSpec::variadic);
  if (types.size() + variadic < specs.size()) return false;
  const size_t spare = types.size() + variadic - specs.size();
  auto type = types.begin();
  for (const OperandSpec& spec : specs) {
    for (size_t left = spec.variadic ? spare : 1; left > 0; --left, ++type) {
      if (!spec.type.empty() && spec.type != *type) return false;
    }
  }
  return std::all_of(type, types.end(), [](std::string_view unnamed) {
    return unnamed == kTypeNameOf<Chain>;
  });
}

std::string Spell(std::string_view type) { return std::string(type); }
std::string Spell(const ResultSpec& spec) { return Spell(spec.type); }
std::string Spell(const OperandSpec& spec) {
  return Spell(spec.type.empty() ? "any" : spec.type) +
         (spec.variadic ? "..." : "");
}

template <typename T>
std::string SpellList(std::span<const T> items) {
  std::string list;
  for (const T& item : items) list += (list.empty() ? "" : ", ") + Spell(item);
  return "(" + list + ")";
}

absl::Status CheckCall(const Kernel& kernel, const bef::Op& op, Types operands,
                       Types results) {
  if (!bef::Indices(op.regions()).empty()) {
    return absl::InvalidArgumentError("the kernel takes no region");
  }
  if (OperandsMatch(kernel.operands, operands) &&
      std::ranges::equal(kernel.results, results, {}, &ResultSpec::type)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("the kernel has type %s -> %s, but is called as %s -> %s",
                      SpellList(kernel.operands), SpellList(kernel.results),
                      SpellList(operands), SpellList(results)));
}

class PlanBuilder {
 public:
  PlanBuilder(const bef::Body& body, const LoadEnvironment& environment)
      : body_(body), environment_(environment), file_(environment.file) {}

  absl::StatusOr<Plan> Build() && {
    plan_.file = &file_;
    plan_.results = bef::Indices(body_.results());
    DefineValues(bef::Indices(body_.argument_types()));
    plan_.argument_count = plan_.values.size();
    for (const bef::Op* op : bef::Items(body_.ops())) {
      if (absl::Status status = AddOp(*op); !status.ok()) {
        return WithLocation(status, file_.Describe(op->location()));
      }
    }
    PlanReleases();
    PlanHandOvers();
    FindPlainRuns();
    return std::move(plan_);
  }

 private:
  Types DefineValues(std::span<const uint32_t> types) {
    for (uint32_t type : types) {
      plan_.types.push_back(file_.string(type));
      plan_.values.emplace_back().op = plan_.ops.size();
    }
    return Types(plan_.types).last(types.size());
  }

  absl::Status AddOp(const bef::Op& op) {
    const std::string_view name = file_.string(op.kernel());
    const Kernel* kernel = environment_.registry.Find(name);
    if (!kernel) {
      return absl::NotFoundError(
          absl::StrFormat("unknown kernel name '%s'", name));
    }
    absl::Status status = AddCall(*kernel, op);
    if (status.ok()) return status;
    return {status.code(), absl::StrFormat("%s: %s", name, status.message())};
  }

  absl::Status AddCall(const Kernel& kernel, const bef::Op& op) {
    const uint32_t index = plan_.ops.size();
    const uint32_t first_result = plan_.values.size();
    const std::span<const uint32_t> operands = bef::Indices(op.operands());
    std::vector<std::string_view> operand_types;
    for (uint32_t operand : operands) {
      operand_types.push_back(plan_.types[operand]);
      plan_.values[operand].users.push_back(index);
    }
    const Types results = DefineValues(bef::Indices(op.result_types()));
    BEFRT_RETURN_IF_ERROR(CheckCall(kernel, op, operand_types, results));
    for (size_t i = 0; i < results.size(); ++i) {
      plan_.values[first_result + i].owned = kernel.results[i].owned;
    }

    LoadContext context(environment_, {kernel, &op, operand_types, results});
    Kernel::State state;
    if (kernel.load) {
      BEFRT_ASSIGN_OR_RETURN(state, kernel.load(context));
    }
    if (context.serial_cost_ns() >= kHandOverNs && !kernel.async &&
        !results.empty()) {
      slow_ops_.push_back(index);
    }
    plan_.steps.push_back(
        {kernel.run,
         {state.get(), operands.data(), static_cast<uint32_t>(operands.size()),
          first_result}});
    Plan::Op& planned = plan_.ops.emplace_back();
    planned.mode = kernel.async ? Plan::Mode::kAsync : Plan::Mode::kInline;
    planned.result_count = results.size();
    planned.location = op.location();
    planned.state = std::move(state);
    return absl::OkStatus();
  }

  void PlanReleases() {
    std::vector<bool> returned(plan_.values.size());
    for (uint32_t result : plan_.results) returned[result] = true;
    for (uint32_t i = 0; i < plan_.values.size(); ++i) {
      const Plan::Definition& value = plan_.values[i];
      if (!value.owned) continue;
      if (returned[i]) {
        plan_.owned_results.push_back(i);
      } else {
        const uint32_t last =
            value.users.empty() ? value.op : value.users.back();
        plan_.ops[last].last_uses.push_back(i);
      }
    }
  }

  // Finds pairs of slow ops that are independent. Both are handed over, which
  // leaves the runner free to start whatever follows the first to end.
  void PlanHandOvers() {
    if (environment_.runtime.work_queue().threads() == 1) return;
    // For each op, the latest slow op that it was found to depend on.
    std::vector<int64_t> waits_for(plan_.ops.size(), -1);
    for (size_t i = 0; i < slow_ops_.size(); ++i) {
      const uint32_t slow = slow_ops_[i];
      auto later = std::span(slow_ops_).subspan(i + 1);
      later = later.first(std::min<size_t>(later.size(), kOverlapWindow));
      if (later.empty()) break;

      waits_for[slow] = slow;
      for (uint32_t op = slow + 1; op <= later.back(); ++op) {
        const KernelCall& call = plan_.steps[op].call;
        for (uint32_t operand : std::span(call.operands, call.operand_count)) {
          if (operand >= plan_.argument_count &&
              waits_for[plan_.values[operand].op] == slow) {
            waits_for[op] = slow;
          }
        }
      }
      for (uint32_t other : later) {
        if (waits_for[other] == slow) continue;
        plan_.ops[slow].mode = plan_.ops[other].mode = Plan::Mode::kHandOver;
      }
    }
  }

  void FindPlainRuns() {
    uint32_t end = plan_.ops.size();
    for (uint32_t i = end; i-- > 0;) {
      Plan::Op& op = plan_.ops[i];
      if (op.mode != Plan::Mode::kInline || !op.last_uses.empty()) end = i;
      op.plain_until = end;
    }
  }

  const bef::Body& body_;
  const LoadEnvironment& environment_;
  const bef::File& file_;
  Plan plan_;
  std::vector<uint32_t> slow_ops_;
};

}  // namespace

absl::StatusOr<Plan> Plan::Create(const bef::Body& body,
                                  const LoadEnvironment& environment) {
  return PlanBuilder(body, environment).Build();
}

}  // namespace befrt
