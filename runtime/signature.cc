#include "runtime/signature.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_format.h"

namespace befrt {
namespace {

bool OperandsMatch(std::span<const OperandSpec> specs, TypeList types) {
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
template <typename Spec>
std::string Spell(const Spec& spec) {
  return Spell(spec.type.empty() ? "any" : spec.type) +
         (spec.variadic ? "..." : "");
}

template <typename T>
std::string SpellList(std::span<const T> items) {
  std::string list;
  for (const T& item : items) list += (list.empty() ? "" : ", ") + Spell(item);
  return "(" + list + ")";
}

bool ResultsMatch(std::span<const ResultSpec> specs, TypeList types) {
  return std::ranges::any_of(specs, &ResultSpec::variadic) ||
         std::ranges::equal(specs, types, {}, &ResultSpec::type);
}

}  // namespace

std::string SpellTypes(TypeList types) { return SpellList(types); }

absl::Status CheckCall(const Kernel& kernel, TypeList operands,
                       TypeList results) {
  if (OperandsMatch(kernel.operands, operands) &&
      ResultsMatch(kernel.results, results)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("the kernel has type %s -> %s, but is called as %s -> %s",
                      SpellList(kernel.operands), SpellList(kernel.results),
                      SpellList(operands), SpellList(results)));
}

absl::Status CheckTypes(std::string_view what, TypeList found,
                        TypeList expected) {
  if (std::ranges::equal(found, expected)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat("%s are %s, but must be %s",
                                                    what, SpellList(found),
                                                    SpellList(expected)));
}

}  // namespace befrt
