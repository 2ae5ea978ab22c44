#include "runtime/load_context.h"

#include <optional>
#include <type_traits>
#include <vector>

#include "absl/strings/str_format.h"
#include "bef/file.h"
#include "runtime/value.h"

namespace befrt {
namespace {

template <typename T>
std::string Description() {
  if constexpr (std::is_arithmetic_v<T>) {
    return absl::StrFormat("a value of type %s", kTypeNameOf<T>);
  } else if constexpr (std::same_as<T, std::string_view>) {
    return "a string";
  } else if constexpr (std::same_as<T, Segment>) {
    return "the name of a tfrt.segment";
  } else {
    return "an array of integers";
  }
}

}  // namespace

AttributeView::Entries LoadContext::attributes() const {
  AttributeView::Entries entries;
  if (!site_.op) return entries;
  for (const bef::NamedAttribute* entry : bef::Items(site_.op->attributes())) {
    entries.emplace_back(environment_.file.string(entry->name()),
                         AttributeView(environment_.file, entry->value()));
  }
  return entries;
}

std::optional<AttributeView> LoadContext::FindAttribute(
    std::string_view name) const {
  for (const auto& [key, attribute] : attributes()) {
    if (key == name) return attribute;
  }
  return std::nullopt;
}

template <typename T>
T LoadContext::Attribute(std::string_view name) {
  const std::optional<AttributeView> attribute = FindAttribute(name);
  if (auto value = attribute ? attribute->As<T>() : std::nullopt) {
    return *std::move(value);
  }
  status_.Update(absl::InvalidArgumentError(absl::StrFormat(
      "attribute '%s' %s %s", name,
      attribute ? "must be" : "is missing; it must be", Description<T>())));
  return T();
}

template bool LoadContext::Attribute(std::string_view);
template int32_t LoadContext::Attribute(std::string_view);
template int64_t LoadContext::Attribute(std::string_view);
template uint32_t LoadContext::Attribute(std::string_view);
template uint64_t LoadContext::Attribute(std::string_view);
template float LoadContext::Attribute(std::string_view);
template double LoadContext::Attribute(std::string_view);
template std::string_view LoadContext::Attribute(std::string_view);
template std::vector<int64_t> LoadContext::Attribute(std::string_view);
template Segment LoadContext::Attribute(std::string_view);

}  // namespace befrt
