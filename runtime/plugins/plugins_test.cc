// What plugins do that only an embedding program can see.

#include <gmock/gmock.h>

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "bef/status_macros.h"
#include "bef/test_program.h"
#include "include/befrt/plugin.hpp"
#include "runtime/allocation_counter.h"
#include "runtime/plugins/loader.h"
#include "runtime/program.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

using testing::HasSubstr;

// Where the structs of ABI 1 end. Later members come after these.
static_assert(offsetof(BefrtBuffer, count) == 32);
static_assert(sizeof(BefrtValue) == 8);
static_assert(offsetof(BefrtHost, release) == 72);
static_assert(offsetof(BefrtCall, stream) == 48);
static_assert(offsetof(BefrtAttribute, value) == 32);
static_assert(offsetof(BefrtSetup, require) == 40);
static_assert(offsetof(BefrtKernel, cost_ns) == 64);
static_assert(offsetof(BefrtRegistry, add_xla_function) == 24);
static_assert(offsetof(BefrtPlugin, register_kernels) == 16);

int32_t Twice(int32_t x) { return 2 * x; }
Chain NewChain() { return {}; }

class PluginsTest : public testing::Test {
 protected:
  template <void (*kRegister)(plugin::Registry)>
  absl::Status Register() {
    return Register([](BefrtRegistry* c) { kRegister(plugin::Registry(*c)); });
  }

  absl::Status Register(void (*register_kernels)(BefrtRegistry*)) {
    return RegisterPlugin(
        {sizeof(BefrtPlugin), BEFRT_PLUGIN_ABI, register_kernels}, "mine",
        registry_);
  }

  // Registers a kernel "k" of type (i32) -> (i32).
  template <BefrtCode (*kRun)(BefrtCall*)>
  absl::Status RegisterInC() {
    return Register([](BefrtRegistry* registry) {
      BefrtKernel kernel = {};
      kernel.struct_size = sizeof kernel;
      kernel.name = "k";
      kernel.signature = "(i32) -> (i32)";
      kernel.run = kRun;
      registry->add_kernel(registry, &kernel);
    });
  }

  // A program that calls "k".
  void Load() {
    bef::TestProgram source({"i32"});
    source.Return({source.Call("k", {0}, {"i32"})});
    auto program = Program::Load(*source.Open(), registry_, runtime_);
    ASSERT_TRUE(program.ok()) << program.status();
    program_ = *std::move(program);
  }

  absl::StatusOr<int32_t> Call(int32_t x, Request&& request = {}) {
    const Value argument(x);
    Result result;
    BEFRT_RETURN_IF_ERROR(
        program_->functions()[0].Call(request, {&argument, 1}, {&result, 1}));
    BEFRT_RETURN_IF_ERROR(result.status);
    return result.value.As<int32_t>();
  }

  Runtime runtime_{WorkQueue::Create(4)};
  KernelRegistry registry_;
  std::unique_ptr<Program> program_;
};

void AddTwo(plugin::Registry registry) {
  registry.Add<Twice>("k");
  registry.Add<Twice>("taken");
}

TEST_F(PluginsTest, AFailedLoadRegistersNothing) {
  ASSERT_TRUE(registry_.Add({{"taken", kKernel<Twice>}}).ok());
  EXPECT_EQ(Register<AddTwo>(),
            absl::AlreadyExistsError(
                "couldn't load library mine: duplicate kernel name "
                "'taken': the runtime has already registered it"));
  EXPECT_EQ(registry_.Find("k"), nullptr);
  EXPECT_TRUE(Register<[](plugin::Registry r) { r.Add<Twice>("k"); }>().ok());
  Load();
  EXPECT_EQ(Call(21).value_or(0), 42);
}

TEST_F(PluginsTest, ASynchronousCallAllocatesNothing) {
  ASSERT_TRUE(
      Register<[](plugin::Registry r) { r.Add<Twice>("k", /*cost_ns=*/1); }>()
          .ok());
  // A leading chain keeps the second op off the path for plain scalars.
  bef::TestProgram source({"i32"});
  ASSERT_TRUE(registry_.Add({{"chain", kKernel<NewChain>}}).ok());
  const uint32_t chain = source.Call("chain", {}, {"!tfrt.chain"});
  source.Return(
      {source.Call("k", {chain, source.Call("k", {0}, {"i32"})}, {"i32"})});
  program_ = Program::Load(*source.Open(), registry_, runtime_).value();
  EXPECT_EQ(Call(1).value_or(0), 4);
  const int64_t before = AllocationCount();
  const int32_t result = Call(2).value_or(0);
  EXPECT_EQ(AllocationCount(), before);
  EXPECT_EQ(result, 8);
}

TEST_F(PluginsTest, RefusesMistakesInRegistration) {
  auto message = [&](void (*register_kernels)(BefrtRegistry*)) {
    return std::string(Register(register_kernels).message());
  };
  EXPECT_THAT(message(nullptr), HasSubstr("not filled in"));
  EXPECT_THAT(message([](BefrtRegistry*) { throw std::runtime_error("oops"); }),
              HasSubstr("mine: oops"));
  EXPECT_THAT(message([](BefrtRegistry* registry) {
                const BefrtKernel kernel = {};
                registry->add_kernel(registry, &kernel);
              }),
              HasSubstr("struct_size 0"));
  EXPECT_THAT(message([](BefrtRegistry* c) {
                plugin::Registry(*c).Add<Twice>("k");
                plugin::Registry(*c).AddBlocking<Twice>("k");
              }),
              HasSubstr("'k': this plugin has already"));
}

BefrtCode Misbehave(BefrtCall* call) {
  switch (*static_cast<int32_t*>(call->operands[0].scalar)) {
    case 0:
      return BEFRT_DATA_LOSS;
    case 1:
      call->host->fail(call, BEFRT_OUT_OF_RANGE, "first");
      call->host->fail(call, BEFRT_INTERNAL, "second");
      return BEFRT_OK;
    case 2:
      return call->host->enqueue(call, [](void*) { std::abort(); }, nullptr);
    default:
      throw std::runtime_error("through the C interface");
  }
}

TEST_F(PluginsTest, EveryWayToFailInCIsAnError) {
  ASSERT_TRUE(RegisterInC<Misbehave>().ok());
  Load();
  auto failure = [&](int32_t way) {
    return Call(way).status().ToString(
        absl::StatusToStringMode::kWithNoExtraData);
  };
  EXPECT_EQ(failure(0), "DATA_LOSS: the kernel failed");
  EXPECT_EQ(failure(1), "OUT_OF_RANGE: first");
  EXPECT_THAT(failure(2), HasSubstr("cannot leave tasks"));
  EXPECT_EQ(failure(3), "INTERNAL: through the C interface");
}

std::atomic<bool> cancellation = false;

int32_t CancelAndLook(plugin::Context context, int32_t x) {
  if (context.cancelled()) throw std::logic_error("too early");
  cancellation = true;
  context.ThrowIfCancelled();
  throw std::logic_error("not seen");
}

TEST_F(PluginsTest, AKernelSeesCancellation) {
  ASSERT_TRUE(
      Register<[](plugin::Registry r) { r.Add<CancelAndLook>("k"); }>().ok());
  Load();
  EXPECT_TRUE(absl::IsCancelled(
      Call(1, Request({.cancellation = &cancellation})).status()));
}

TEST_F(PluginsTest, ABlockingKernelThatAwaitsAThreadIsSkippedIfCancelled) {
  static std::atomic<bool> cancelled;
  static int runs;
  cancelled = false;
  runs = 0;
  constexpr auto kCancel = +[](int32_t) {
    cancelled = true;
    return ++runs;
  };
  ASSERT_TRUE(
      Register<[](plugin::Registry r) { r.AddBlocking<kCancel>("k"); }>().ok());
  bef::TestProgram source({"i32"});
  source.Call("k", {0}, {"i32"});
  source.Return({source.Call("k", {0}, {"i32"})});
  Runtime serial(WorkQueue::Create(1));
  program_ = Program::Load(*source.Open(), registry_, serial).value();
  const auto blame = [](const absl::Status& error) { ADD_FAILURE() << error; };
  EXPECT_TRUE(absl::IsCancelled(
      Call(1, Request({.on_failure = blame, .cancellation = &cancelled}))
          .status()));
  EXPECT_EQ(runs, 1);
  program_ = nullptr;
}

void MoveIntoTask(plugin::Async async, int32_t x,
                  plugin::Promise<int32_t> result) {
  // NOLINTNEXTLINE(bugprone-use-after-move): that is what must work.
  async.Enqueue(
      [async = std::move(async), x, result = std::move(result)]() mutable {
        plugin::Promise<int32_t> moved = std::move(result);
        result = std::move(moved);
        result.Set(x + async.threads());
        if (x == 0) result.Set(0);
      });
}

TEST_F(PluginsTest, AsyncAndPromiseMoveButAreSetOnce) {
  ASSERT_TRUE(
      Register<[](plugin::Registry r) { r.Add<MoveIntoTask>("k"); }>().ok());
  Load();
  EXPECT_EQ(Call(10).value_or(0), 14);
  EXPECT_THAT(std::string(Call(0).status().message()),
              HasSubstr("already set"));
}

TEST_F(PluginsTest, LookingIntoAMissingDictionaryFailsTheLoad) {
  ASSERT_TRUE(Register([](BefrtRegistry* registry) {
                BefrtKernel kernel = {};
                kernel.struct_size = sizeof kernel;
                kernel.name = "k";
                kernel.signature = "(i32) -> (i32)";
                kernel.run = Misbehave;
                kernel.create = [](BefrtSetup* setup) -> BefrtCode {
                  const BefrtAttribute* options = setup->require(
                      setup, setup->attributes, "options", "dictionary");
                  EXPECT_EQ(setup->find(options, "fast"), nullptr);
                  return BEFRT_OK;
                };
                registry->add_kernel(registry, &kernel);
              }).ok());
  bef::TestProgram source({"i32"});
  source.Return({source.Call("k", {0}, {"i32"})});
  const auto program = Program::Load(*source.Open(), registry_, runtime_);
  EXPECT_THAT(std::string(program.status().message()),
              HasSubstr("'options' of type dictionary is missing"));
}

// Fails for odd x, in a task that races with those that compute.
void SumInTasks(const plugin::Async& async, int32_t x,
                plugin::Promise<int32_t> sum) {
  async.EnqueueBlocking([x] {
    if (x % 2 != 0) throw std::runtime_error("odd");
  });
  async.Enqueue([async, x, sum = std::move(sum)]() mutable {
    std::atomic<int32_t> total = 0;
    async.ParallelFor(x, 1, [&](int64_t begin, int64_t end) {
      *async.Scratch<int64_t>(1) = begin;
      for (int64_t i = begin; i < end; ++i) total += i;
    });
    sum.Set(total);
  });
}

TEST_F(PluginsTest, ManyThreadsCallOneAsynchronousKernel) {
  ASSERT_TRUE(
      Register<[](plugin::Registry r) { r.Add<SumInTasks>("k"); }>().ok());
  Load();
  std::vector<std::jthread> callers(8);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int32_t x = 0; x < 200; ++x) {
        EXPECT_EQ(Call(x).value_or(-1), x % 2 == 0 ? x * (x - 1) / 2 : -1);
      }
    });
  }
}

}  // namespace
}  // namespace befrt
