#include "kernels/cuda/driver_kernels.h"

#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/fixed_array.h"
#include "absl/strings/str_format.h"
#include "bef/status_macros.h"
#include "kernels/cuda/blocking.h"
#include "kernels/cuda/context.h"
#include "kernels/cuda/device_buffer.h"
#include "kernels/cuda/driver.h"
#include "kernels/cuda/memory_pool.h"
#include "kernels/cuda/module.h"
#include "kernels/cuda/stream.h"
#include "runtime/host_buffer.h"
#include "runtime/runtime.h"
#include "runtime/typed_kernel.h"

namespace befrt::cuda {
namespace {

// For the operands that a kernel takes as a Value.
template <typename... Allowed>
absl::Status ExpectTypes(std::span<const std::string_view> types) {
  for (const std::string_view type : types) {
    if (((type != kTypeNameOf<Allowed>) && ...)) {
      return absl::InvalidArgumentError(
          absl::StrFormat("the op cannot take an operand of type %s", type));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckSize(int64_t size) {
  if (size >= 0) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("cannot allocate %d bytes", size));
}

// Devices and contexts

class GetDevice {
 public:
  explicit GetDevice(LoadContext& context)
      : platform_(context.Attribute<int32_t>("platform")) {}

  absl::Status Prepare(LoadContext& context) const {
    constexpr int32_t kCuda = 1;
    return platform_ == kCuda
               ? absl::OkStatus()
               : absl::UnimplementedError("the only platform is CUDA");
  }

  void operator()(Runtime& runtime, int32_t ordinal, Promise<Gpu> gpu) const {
    SetBlocking(runtime, std::move(gpu), [=] { return Gpu::Get(ordinal); });
  }

 private:
  int32_t platform_;
};

template <auto kMake>
void MakeContext(Runtime& runtime, const Gpu& gpu, Promise<Context> context) {
  SetBlocking(runtime, std::move(context),
              [&] { return kMake(gpu, &runtime.work_queue()); });
}

// Streams and events

Ref<Context> GetContext(const Stream& stream) {
  return Ref<Context>(stream.context());
}

absl::Status Wait(const Stream& stream, const Event& event) {
  return stream.Wait(event);
}

absl::Status Record(const Event& event, const Stream& stream) {
  return stream.Record(event);
}

template <typename T>
void Synchronize(Runtime& runtime, const T& work, Promise<Chain> done) {
  SetBlocking(runtime, std::move(done), [&] { return work.Synchronize(); });
}

// Memory

absl::StatusOr<Ref<DeviceBuffer>> Allocate(MemoryPool& pool,
                                           const Stream& stream, int64_t size) {
  BEFRT_RETURN_IF_ERROR(CheckSize(size));
  return pool.Allocate(stream, size);
}

void AllocateHost(Runtime& runtime, Context& context, int64_t size,
                  Promise<DeviceBuffer> buffer) {
  SetBlocking(runtime, std::move(buffer),
              [&context, size]() -> absl::StatusOr<Ref<DeviceBuffer>> {
                BEFRT_RETURN_IF_ERROR(CheckSize(size));
                return DeviceBuffer::AllocatePinned(context, size);
              });
}

void RegisterHost(Runtime& runtime, Context& context, HostBuffer& host,
                  Promise<DeviceBuffer> buffer) {
  SetBlocking(runtime, std::move(buffer), [&] {
    return DeviceBuffer::Register(context, Ref<HostBuffer>(host));
  });
}

absl::StatusOr<Ref<DeviceBuffer>> View(Ref<DeviceBuffer> base, uint64_t offset,
                                       uint64_t size) {
  BEFRT_ASSIGN_OR_RETURN(const CUdeviceptr address, base->Locate(offset, size));
  Context& context = base->context();
  return DeviceBuffer::Borrow(context, address, size, std::move(base));
}

class Copy {
 public:
  explicit Copy(LoadContext& context) {}

  absl::Status Prepare(LoadContext& context) const {
    return ExpectTypes<DeviceBuffer, HostBuffer>(
        context.operand_types().first(2));
  }

  void operator()(Runtime& runtime, Value to, Value from, const Stream& stream,
                  Promise<Chain> done) const {
    if (to.Is<DeviceBuffer>() && from.Is<DeviceBuffer>()) {
      return done.Set(Enqueue(to, from, stream));
    }
    // The driver may or may not wait for a copy of pageable memory. Waiting for
    // sure lets the program reuse or drop the host buffer.
    SetBlocking(runtime, std::move(done), [to, from, &stream] {
      BEFRT_RETURN_IF_ERROR(Enqueue(to, from, stream));
      return stream.Synchronize();
    });
  }

 private:
  static absl::StatusOr<CUdeviceptr> AddressOf(Value buffer) {
    if (buffer.Is<HostBuffer>())
      return AsAddress(buffer.As<HostBuffer>().data());
    return buffer.As<DeviceBuffer>().Locate(0, 0);
  }

  static absl::Status Enqueue(Value to, Value from, const Stream& stream) {
    const size_t size = from.As<Buffer>().size();
    if (to.As<Buffer>().size() != size) {
      return absl::InvalidArgumentError(
          absl::StrFormat("cannot copy %d bytes to a buffer of %d", size,
                          to.As<Buffer>().size()));
    }
    BEFRT_ASSIGN_OR_RETURN(const CUdeviceptr target, AddressOf(to));
    BEFRT_ASSIGN_OR_RETURN(const CUdeviceptr source, AddressOf(from));
    return stream.Copy(target, source, size);
  }
};

class Fill {
 public:
  explicit Fill(LoadContext& context) {}

  absl::Status Prepare(LoadContext& context) const {
    return ExpectTypes<int32_t, uint32_t, float>(
        context.operand_types().subspan(1, 1));
  }

  absl::Status operator()(const DeviceBuffer& buffer, Value value,
                          const Stream& stream) const {
    constexpr size_t kWord = sizeof(uint32_t);
    if (buffer.size() % kWord != 0) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "cannot fill %d bytes with 32-bit values", buffer.size()));
    }
    if (buffer.size() == 0) return absl::OkStatus();
    BEFRT_ASSIGN_OR_RETURN(const CUdeviceptr address,
                           buffer.Locate(0, 0, kWord));
    return stream.context().Call(BEFRT_CU(cuMemsetD32Async), address,
                                 value.contents().Get<uint32_t>(),
                                 buffer.size() / kWord, stream.get());
  }
};

Chain PrintMetadata(const DeviceBuffer& buffer) {
  absl::PrintF("GpuBuffer<pointer=%#x (CUDA), size=%d>", buffer.address(),
               buffer.size());
  std::fflush(stdout);
  return {};
}

// Modules

class LoadModule {
 public:
  explicit LoadModule(LoadContext& context)
      : image_(context.Attribute<std::string_view>("data")) {}

  void operator()(Runtime& runtime, Context& context,
                  Promise<Module> module) const {
    SetBlocking(runtime, std::move(module),
                [&] { return Module::Load(context, image_); });
  }

 private:
  std::string_view image_;
};

// `kFind` takes a module and a name, and gives a T.
template <typename T, auto kFind>
class FindInModule {
 public:
  explicit FindInModule(LoadContext& context)
      : name_(context.Attribute<std::string_view>("name")) {}

  void operator()(Runtime& runtime, Module& module, Promise<T> found) const {
    SetBlocking(runtime, std::move(found),
                [&] { return std::invoke(kFind, module, name_); });
  }

 private:
  std::string name_;
};

class LaunchFunction {
 public:
  explicit LaunchFunction(LoadContext& context) {}

  absl::Status Prepare(LoadContext& context) const {
    constexpr size_t kFirstArgument = 10;
    return ExpectTypes<DeviceBuffer, int32_t, float, double>(
        context.operand_types().subspan(kFirstArgument));
  }

  absl::Status operator()(const Stream& stream, const Function& function,
                          uint64_t blocks_x, uint64_t blocks_y,
                          uint64_t blocks_z, uint64_t threads_x,
                          uint64_t threads_y, uint64_t threads_z,
                          uint32_t shared_bytes, Chain,
                          Variadic<Value> operands) const {
    absl::FixedArray<Register> values(operands.size());
    absl::FixedArray<void*> arguments(operands.size());
    absl::FixedArray<size_t> sizes(operands.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      values[i] = operands[i].contents();
      if (operands[i].Is<DeviceBuffer>()) {
        BEFRT_ASSIGN_OR_RETURN(const CUdeviceptr address,
                               operands[i].As<DeviceBuffer>().Locate(0, 0));
        values[i].Set(address);
      }
      arguments[i] = &values[i];
      sizes[i] = operands[i].Is<int32_t>() || operands[i].Is<float>() ? 4 : 8;
    }
    BEFRT_RETURN_IF_ERROR(function.ExpectArguments(sizes));
    return function.Launch(stream,
                           {{blocks_x, blocks_y, blocks_z},
                            {threads_x, threads_y, threads_z},
                            shared_bytes},
                           arguments.data());
  }
};

}  // namespace

absl::Status RegisterDriverKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt_gpu.device.get", kStatefulKernel<GetDevice>},
      {"tfrt_gpu.context.create", kKernel<MakeContext<Context::Create>>},
      {"tfrt_gpu.context.primary", kKernel<MakeContext<Context::Primary>>},
      {"tfrt_gpu.stream.create", kKernel<Stream::Create>},
      {"tfrt_gpu.stream.get_context", kKernel<GetContext>},
      {"tfrt_gpu.stream.wait", kKernel<Wait>},
      {"tfrt_gpu.stream.synchronize", kKernel<Synchronize<Stream>>},
      {"tfrt_gpu.event.create", kKernel<Event::Create>},
      {"tfrt_gpu.event.record", kKernel<Record>},
      {"tfrt_gpu.event.synchronize", kKernel<Synchronize<Event>>},
      {"tfrt_gpu.allocator.create", kKernel<MemoryPool::Create>},
      {"tfrt_gpu.mem.allocate", kKernel<Allocate>},
      {"tfrt_gpu.mem.allocate_host", kKernel<AllocateHost>},
      {"tfrt_gpu.mem.deallocate", kKernel<MemoryPool::Deallocate>},
      {"tfrt_gpu.mem.register", kKernel<RegisterHost>},
      {"tfrt_gpu.mem.view", kKernel<View>},
      {"tfrt_gpu.mem.copy", kStatefulKernel<Copy>},
      {"tfrt_gpu.mem.set", kStatefulKernel<Fill>},
      {"tfrt_gpu.mem.print_metadata", kKernel<PrintMetadata>},
      {"tfrt_gpu.module.load", kStatefulKernel<LoadModule>},
      {"tfrt_gpu.module.get_function",
       kStatefulKernel<FindInModule<Function, Function::Find>>},
      {"tfrt_gpu.module.get_global",
       kStatefulKernel<FindInModule<DeviceBuffer, &Module::FindGlobal>>},
      {"tfrt_gpu.function.launch", kStatefulKernel<LaunchFunction>},
  });
}

}  // namespace befrt::cuda
