#include "kernels/testing/handle_kernels.h"

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "kernels/print_line.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

struct String final : Object {
  static constexpr std::string_view kTypeName = "!tfrt.string";
  explicit String(std::string_view text) : text(text) {}
  const std::string text;
};

class GetString {
 public:
  explicit GetString(LoadContext& context)
      : value_(MakeRef<String>(context.Attribute<std::string_view>("value"))) {}
  String& operator()() const { return *value_; }

 private:
  Ref<String> value_;
};

Ref<String> AppendString(const String& a, const String& b) {
  return MakeRef<String>(a.text + b.text);
}

Chain PrintString(const String& string) {
  PrintLine("string = %s", string.text);
  return {};
}

void AppendLeaves(const AttributeView& attribute,
                  std::vector<AttributeView>& leaves) {
  if (attribute.kind() != AttributeView::Kind::kArray) {
    leaves.push_back(attribute);
  }
  for (const AttributeView& element : attribute.elements()) {
    AppendLeaves(element, leaves);
  }
}

class Flat {
 public:
  using Leaves = std::tuple<Ref<String>, int32_t, int32_t, float>;

  absl::Status Prepare(LoadContext& context) {
    std::vector<AttributeView> leaves;
    if (auto value = context.FindAttribute("value")) {
      AppendLeaves(*value, leaves);
    }
    if (leaves.size() == std::tuple_size_v<Leaves>) {
      const auto text = leaves[0].As<std::string_view>();
      const auto first = leaves[1].As<int32_t>();
      const auto second = leaves[2].As<int32_t>();
      const auto real = leaves[3].As<float>();
      if (text && first && second && real) {
        leaves_ = {MakeRef<String>(*text), *first, *second, *real};
        return absl::OkStatus();
      }
    }
    return absl::InvalidArgumentError(
        "attribute 'value' must be [[string, [i32, i32]], [f32]]");
  }
  Leaves operator()() const { return leaves_; }

 private:
  Leaves leaves_;
};

struct Counter final : Object {
  static constexpr std::string_view kTypeName = "!test.atomic.i32";
  std::atomic<int32_t> value = 0;
};

Ref<Counter> CreateCounter() { return MakeRef<Counter>(); }

Chain AddToCounter(Counter& counter, int32_t amount) {
  counter.value += amount;
  return {};
}

Chain Increment(Counter& counter) { return AddToCounter(counter, 1); }

std::tuple<int32_t, Chain> Read(const Counter& counter) {
  return {counter.value, {}};
}

// Says when it begins and ends, so that a test can see when values are
// released.
class Resource final : public Object {
 public:
  static constexpr std::string_view kTypeName = "!tfrt.test.resource";

  Resource() { PrintLine("Allocated TestResource"); }
  ~Resource() override { End(); }
  void End() {
    if (!ended_.exchange(true)) PrintLine("Destroyed TestResource");
  }

 private:
  std::atomic<bool> ended_ = false;
};

std::tuple<Ref<Resource>, Chain> AllocateResource() {
  return {MakeRef<Resource>(), {}};
}

Chain DeallocateResource(Resource& resource) {
  resource.End();
  PrintLine("tfrt_test.deallocate_resource done");
  return {};
}

struct Coordinate final : Object {
  static constexpr std::string_view kTypeName = "!my.coordinate";
  Coordinate(int32_t x, int32_t y) : x(x), y(y) {}
  const int32_t x;
  const int32_t y;
};

Ref<Coordinate> CreateCoordinate(int32_t x, int32_t y) {
  return MakeRef<Coordinate>(x, y);
}

Chain PrintCoordinate(const Coordinate& coordinate) {
  PrintLine("(%d, %d)", coordinate.x, coordinate.y);
  return {};
}

}  // namespace

absl::Status RegisterHandleKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt_test.get_string", kStatefulKernel<GetString>},
      {"tfrt_test.append_string", kKernel<AppendString>},
      {"tfrt_test.print_string", kKernel<PrintString>},
      {"tfrt_test.flat", kStatefulKernel<Flat>},
      {"tfrt_test.atomic.create.i32", kKernel<CreateCounter>},
      {"tfrt_test.atomic.add.i32", kKernel<AddToCounter>},
      {"tfrt_test.atomic.inc.i32", kKernel<Increment>},
      {"tfrt_test.atomic.get.i32", kKernel<Read>},
      {"tfrt_test.allocate_resource", kKernel<AllocateResource>},
      {"tfrt_test.deallocate_resource", kKernel<DeallocateResource>},
      {"tfrt_tutorial.create_coordinate", kKernel<CreateCoordinate>},
      {"tfrt_tutorial.print_coordinate", kKernel<PrintCoordinate>},
  });
}

}  // namespace befrt
