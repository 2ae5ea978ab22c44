// A program of its own, because it needs several devices.

#include <cuda.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nccl.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "integration_tests/fake_gpu/driver/machine.h"
#include "integration_tests/fake_gpu/test_fixture.h"

namespace befrt::fake_gpu {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Rank {
  template <typename T>
  T* Upload(const std::vector<T>& values) const {
    CUdeviceptr address = 0;
    const size_t bytes = values.size() * sizeof(T);
    EXPECT_OK(cuMemAlloc(&address, bytes));
    EXPECT_OK(cuMemcpyHtoDAsync(address, values.data(), bytes, stream));
    EXPECT_OK(cuStreamSynchronize(stream));
    return reinterpret_cast<T*>(address);
  }

  template <typename T>
  std::vector<T> Download(const T* address, size_t count) const {
    std::vector<T> values(count);
    EXPECT_OK(cuMemcpyDtoHAsync(values.data(),
                                reinterpret_cast<CUdeviceptr>(address),
                                count * sizeof(T), stream));
    EXPECT_OK(cuStreamSynchronize(stream));
    return values;
  }

  int index;
  CUcontext context;
  CUstream stream;
  ncclComm_t comm;
};

class NcclTest : public testing::Test {
 protected:
  void SetUp() override {
    setenv("BEFRT_FAKE_GPU_DEVICES", "2", 1);
    setenv("BEFRT_FAKE_GPU_PEER_SECONDS", "4", 1);
    ASSERT_OK(cuInit(0));
    ncclUniqueId id;
    ASSERT_OK(ncclGetUniqueId(&id));
    for (int i = 0; i < 2; ++i) {
      ranks_[i].index = i;
      ASSERT_OK(cuDevicePrimaryCtxRetain(&ranks_[i].context, i));
      ASSERT_OK(cuCtxSetCurrent(ranks_[i].context));
      ASSERT_OK(cuStreamCreate(&ranks_[i].stream, CU_STREAM_NON_BLOCKING));
    }
    OnEachRank(
        [&](Rank& r) { EXPECT_OK(ncclCommInitRank(&r.comm, 2, id, r.index)); });
  }

  void TearDown() override {
    for (const Rank& rank : ranks_) {
      EXPECT_OK(ncclCommDestroy(rank.comm));
      EXPECT_OK(cuDevicePrimaryCtxRelease(rank.index));
    }
    EXPECT_THAT(TakeViolations(), testing::IsEmpty());
  }

  void OnEachRank(const std::function<void(Rank&)>& body) {
    const auto run = [&](Rank& rank) {
      EXPECT_OK(cuCtxSetCurrent(rank.context));
      body(rank);
    };
    const std::jthread second(run, std::ref(ranks_[1]));
    run(ranks_[0]);
  }

  static void ExpectViolation(const std::string& text) {
    EXPECT_THAT(TakeViolations(), Contains(HasSubstr(text)));
    std::lock_guard lock(GetMachine().mutex);
    GetMachine().scheduler.ClearFaultForTesting();
  }

  std::array<Rank, 2> ranks_{};
};

TEST_F(NcclTest, RefusesAPoolThatPeersCannotReach) {
  const Rank& r = ranks_[1];
  ASSERT_OK(cuCtxSetCurrent(r.context));
  CUdeviceptr address = 0;
  ASSERT_OK(cuMemAllocAsync(&address, 4, r.stream));
  void* const data = reinterpret_cast<void*>(address);
  EXPECT_EQ(ncclAllReduce(data, data, 1, ncclInt32, ncclSum, r.comm, r.stream),
            ncclInvalidArgument);
  ExpectViolation("rank 0 has no access to the pool");
  ASSERT_OK(cuMemFreeAsync(address, r.stream));
  ASSERT_OK(cuStreamSynchronize(r.stream));
}

TEST_F(NcclTest, RefusesAContextThatIsNotPrimary) {
  ncclUniqueId id;
  ASSERT_OK(ncclGetUniqueId(&id));
  CUcontext context = nullptr;
  ASSERT_OK(cuCtxCreate(&context, nullptr, 0, 0));
  ncclComm_t comm = nullptr;
  EXPECT_EQ(ncclCommInitRank(&comm, 1, id, 0), ncclInvalidUsage);
  ExpectViolation("primary context");
  ASSERT_OK(cuCtxDestroy(context));
}

TEST_F(NcclTest, ReducesAsNcclDoes) {
  OnEachRank([](Rank& r) {
    const auto reduce = [&]<typename T>(const std::vector<T>& first,
                                        const std::vector<T>& second,
                                        ncclDataType_t type, ncclRedOp_t op) {
      T* data = r.Upload(r.index == 0 ? first : second);
      EXPECT_OK(ncclAllReduce(data, data, 2, type, op, r.comm, r.stream));
      return r.Download(data, 2);
    };
    using Floats = std::vector<float>;
    using Bytes = std::vector<int8_t>;
    using Halves = std::vector<uint16_t>;
    EXPECT_THAT(reduce(Floats{NAN, 1}, {2, NAN}, ncclFloat32, ncclMax),
                ElementsAre(2, 1));
    EXPECT_THAT(reduce(Floats{1, 2}, {2, 6}, ncclFloat32, ncclAvg),
                ElementsAre(1.5, 4));
    EXPECT_THAT(reduce(Bytes{100, -3}, {100, 5}, ncclInt8, ncclSum),
                ElementsAre(-56, 2));
    EXPECT_THAT(reduce(Bytes{1, -3}, {2, -4}, ncclInt8, ncclAvg),
                ElementsAre(1, -3));
    // {2, 0.5} times {3, -4}.
    EXPECT_THAT(
        reduce(Halves{0x4000, 0x3800}, {0x4200, 0xc400}, ncclFloat16, ncclProd),
        ElementsAre(0x4600, 0xc000));
  });
}

TEST_F(NcclTest, OneThreadDrivesBothRanksInAGroup) {
  std::array<int*, 2> data{};
  OnEachRank([&](Rank& r) { data[r.index] = r.Upload<int>({r.index + 7, 7}); });
  ASSERT_OK(ncclGroupStart());
  for (const Rank& r : ranks_) {
    EXPECT_OK(ncclReduceScatter(data[r.index], data[r.index] + r.index, 1,
                                ncclInt32, ncclSum, r.comm, r.stream));
  }
  ASSERT_OK(ncclGroupEnd());
  OnEachRank([&](Rank& r) {
    EXPECT_THAT(r.Download(data[r.index] + r.index, 1),
                ElementsAre(15 - r.index));
  });
}

TEST_F(NcclTest, RejectsTwoRanksOnOneDevice) {
  ncclUniqueId id;
  ASSERT_OK(ncclGetUniqueId(&id));
  OnEachRank([&](Rank& r) {
    EXPECT_OK(cuCtxSetCurrent(ranks_[0].context));
    ncclComm_t comm = nullptr;
    EXPECT_EQ(ncclCommInitRank(&comm, 2, id, r.index), ncclInvalidUsage);
  });
  ExpectViolation("are both on device 0");
}

TEST_F(NcclTest, FailsBothRanksOfAMismatch) {
  OnEachRank([](Rank& r) {
    int* data = r.Upload<int>({1, 2});
    EXPECT_EQ(ncclAllReduce(data, data, 1 + r.index, ncclInt32, ncclSum, r.comm,
                            r.stream),
              ncclInvalidUsage);
  });
  ExpectViolation("meets rank 1's ncclAllReduce of 2 elements");
}

TEST_F(NcclTest, ReportsTheDeadlockOfAnUngroupedExchange) {
  OnEachRank([](Rank& r) {
    EXPECT_EQ(ncclSend(r.Upload<int>({1}), 1, ncclInt32, 1 - r.index, r.comm,
                       r.stream),
              ncclInvalidUsage);
  });
  ExpectViolation("deadlock: no peer answers");
}

TEST_F(NcclTest, RejectsBadArguments) {
  const Rank& r = ranks_[0];
  int* data = r.Upload<int>({1, 2, 3});
  EXPECT_EQ(ncclSend(data, 1, ncclInt32, 2, r.comm, r.stream),
            ncclInvalidArgument);
  ExpectViolation("peer 2 is not among the 2 ranks");
  EXPECT_EQ(ncclAllGather(data + 1, data, 1, ncclInt32, r.comm, r.stream),
            ncclInvalidArgument);
  ExpectViolation("not at this rank's block");
  EXPECT_EQ(ncclSend(data, 1, ncclInt32, 1, r.comm, ranks_[1].stream),
            ncclUnhandledCudaError);
  ExpectViolation("not on the communicator's device");
  EXPECT_EQ(ncclSend(data, 1, ncclInt32, 0, r.comm, r.stream),
            ncclInvalidUsage);
  ExpectViolation("has no counterpart in its group");
}

TEST_F(NcclTest, CatchesRacesWithinAGroup) {
  const Rank& r = ranks_[0];
  int* data = r.Upload<int>({1});
  CUevent event = nullptr;
  ASSERT_OK(cuEventCreate(&event, 0));
  ASSERT_OK(ncclGroupStart());
  EXPECT_OK(ncclSend(data, 1, ncclInt32, 1, r.comm, r.stream));
  EXPECT_OK(ncclRecv(data, 1, ncclInt32, 1, r.comm, r.stream));
  EXPECT_EQ(cuEventRecord(event, r.stream), CUDA_ERROR_NOT_PERMITTED);
  ExpectViolation("an event would overtake the open NCCL group");
  EXPECT_EQ(ncclGroupEnd(), ncclInvalidUsage);
  ExpectViolation("share bytes that one writes");
}

TEST_F(NcclTest, FaultsOnAnOverrunOnlyWhenItRuns) {
  std::array<int*, 2> data{};
  OnEachRank([&](Rank& r) { data[r.index] = r.Upload<int>({1}); });
  OnEachRank([&](Rank& r) {
    EXPECT_OK(ncclAllReduce(data[r.index], data[r.index], 2, ncclInt32, ncclSum,
                            r.comm, r.stream));
  });
  OnEachRank([](Rank& r) {
    EXPECT_EQ(cuStreamSynchronize(r.stream), CUDA_ERROR_ILLEGAL_ADDRESS);
  });
  ExpectViolation("overrun");
}

}  // namespace
}  // namespace befrt::fake_gpu
