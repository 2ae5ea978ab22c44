#include <cstdint>
#include <string>
#include <vector>

#include "integration_tests/fake_gpu/test_fixture.h"

namespace befrt::fake_gpu {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;

class LaunchTest : public FakeGpuTest {
 protected:
  // What each thread leaves in %r0.
  std::vector<int> Run(Shape shape, const std::string& body,
                       const std::string& declarations = "") {
    const CUdeviceptr out = Allocate(4 * shape.threads);
    EXPECT_OK(
        Launch(Load(Ptx(body + "st.global.b32 [%mine], %r0;", declarations)),
               shape, stream_, out));
    return Download<int>(out, shape.threads);
  }

  void ExpectFaultIn(const std::string& body, CUresult error,
                     const std::string& text) {
    ASSERT_OK(Launch(Load(Ptx(body)), {1, 64}, stream_, Allocate(256)));
    ExpectFault(error, text);
  }

  void ExpectRefusal(const std::string& ptx, const std::string& text) {
    char log[200];
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                              CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void* values[] = {log, reinterpret_cast<void*>(sizeof(log))};
    CUmodule module = nullptr;
    EXPECT_EQ(cuModuleLoadDataEx(&module, ptx.c_str(), 2, options, values),
              CUDA_ERROR_INVALID_PTX);
    EXPECT_THAT(log, testing::HasSubstr(text));
    ExpectViolation(text);
  }
};

// Thread t reads what thread 63 - t wrote.
std::string Reversal(const std::string& barrier) {
  return R"(mov.u32 %r1, tile; mad.lo.u32 %r2, %t, 4, %r1; st.shared.b32 [%r2], %t;)" +
         barrier +
         R"(mad.lo.s32 %r2, %t, -4, %r1; ld.shared.b32 %r0, [%r2+252]; add.s32 %r0, %r0, %t;)";
}

TEST_F(LaunchTest, ABarrierOrdersSharedMemory) {
  EXPECT_THAT(Run({1, 64}, Reversal("bar.sync 0;"), ".shared .b32 tile[64];"),
              Each(63));
  EXPECT_THAT(Run({1, 64, 256}, Reversal("bar.sync 0;"),
                  ".extern .shared .align 4 .b8 tile[];"),
              Each(63));
}

TEST_F(LaunchTest, AMissingBarrierGivesAWrongAnswer) {
  EXPECT_THAT(Run({1, 64}, Reversal(""), ".shared .b32 tile[64];"),
              Contains(testing::Ne(63)));
}

TEST_F(LaunchTest, DivergentLanesMeetAtAShuffle) {
  // The odd lanes take a detour that lies after the shuffle.
  EXPECT_THAT(Run({1, 4}, R"(
      mov.b32 %r1, %t; and.b32 %r2, %t, 1; setp.eq.b32 %p0, %r2, 1; @%p0 bra detour;
    join: shfl.sync.bfly.b32 %r0, %r1, 1, 31, 0xf; bra done;
    detour: mul.lo.s32 %r1, %t, 10; bra join;
    done:)"),
              ElementsAre(10, 0, 30, 2));
}

TEST_F(LaunchTest, ShufflesKeepToTheirSegments) {
  EXPECT_THAT(Run({1, 8}, "shfl.sync.down.b32 %r0, %t, 1, 0x1c1f, 0xff;"),
              ElementsAre(1, 2, 3, 3, 5, 6, 7, 7));
  EXPECT_THAT(Run({1, 8}, "shfl.sync.up.b32 %r0, %t, 1, 0x1c00, 0xff;"),
              ElementsAre(0, 0, 1, 2, 4, 4, 5, 6));
  EXPECT_THAT(Run({1, 8}, "shfl.sync.idx.b32 %r0, %t, 2, 0x1c1f, 0xff;"),
              ElementsAre(2, 2, 2, 2, 6, 6, 6, 6));
}

TEST_F(LaunchTest, Votes) {
  EXPECT_THAT(Run({1, 32},
                  "setp.lt.u32 %p0, %t, 3; vote.sync.ballot.b32 %r0, %p0, -1;"),
              Each(7));
  EXPECT_THAT(Run({1, 32},
                  "setp.lt.u32 %p0, %t, 3; vote.sync.all.pred %p1, %p0, -1; "
                  "selp.b32 %r0, 1, 0, %p1;"),
              Each(0));
}

TEST_F(LaunchTest, CallsFunctionsWithLocalAndGlobalVariables) {
  const std::string declarations = R"(
      .global .align 4 .u32 table[4] = {10, 20, 30};
      .func (.param .b32 result) look_up(.param .b32 index) {
        .local .align 4 .b8 depot[4]; .reg .b32 %r<2>; .reg .b64 %d<2>;
        ld.param.b32 %r0, [index]; st.local.b32 [depot], %r0;
        cvta.local.u64 %d0, depot; ld.b32 %r1, [%d0];
        mov.u64 %d0, table; mad.wide.u32 %d1, %r1, 4, %d0;
        ld.global.nc.b32 %r0, [%d1]; st.param.b32 [result], %r0; ret;
      })";
  EXPECT_THAT(
      Run({1, 4}, R"({ .param .b32 a; .param .b32 r; st.param.b32 [a], %t;
                               call.uni (r), look_up, (a); ld.param.b32 %r0, [r]; })",
          declarations),
      ElementsAre(10, 20, 30, 0));
}

TEST_F(LaunchTest, CallsOfOneFunctionShareItsSharedVariable) {
  const std::string declarations = R"(
      .func (.param .b32 old) swap_in_seven() {
        .shared .b32 cell; .reg .b32 %r;
        atom.shared.exch.b32 %r, [cell], 7; st.param.b32 [old], %r; ret;
      })";
  EXPECT_THAT(Run({}, R"(.param .b32 r; call (r), swap_in_seven;
                         call (r), swap_in_seven; ld.param.b32 %r0, [r];)",
                  declarations),
              ElementsAre(7));
}

TEST_F(LaunchTest, FollowsJumpTables) {
  EXPECT_THAT(Run({1, 3}, R"(
    table: .branchtargets b, a, b;
      mov.b32 %r0, 0; brx.idx %t, table;
    a: add.s32 %r0, %r0, 1;
    b: add.s32 %r0, %r0, 10;)"),
              ElementsAre(10, 11, 10));
}

TEST_F(LaunchTest, LoadsOldPtxButNotOtherText) {
  EXPECT_NE(
      Load(
          ".version 6.0 .target sm_35 .address_size 64 .entry test() { ret; }"),
      nullptr);
  CUmodule module = nullptr;
  EXPECT_EQ(cuModuleLoadData(&module, "some text"), CUDA_ERROR_INVALID_IMAGE);
}

TEST_F(LaunchTest, AtomicsCountEveryThreadOfEveryBlock) {
  const CUdeviceptr count = Upload<int>({0});
  ASSERT_OK(Launch(Load(Ptx("red.global.add.u32 [%out], 1;")), {1000, 50},
                   stream_, count));
  EXPECT_THAT(Download<int>(count, 1), ElementsAre(50000));
}

TEST_F(LaunchTest, CatchesAnOutOfBoundsStore) {
  ExpectFaultIn("st.global.b32 [%mine+4], 0;", CUDA_ERROR_ILLEGAL_ADDRESS,
                "PTX line 10, block (0,0,0), thread (63,0,0): 4 bytes at "
                "offset 256 overrun the allocation of 256 bytes");
  ExpectFaultIn("st.global.b32 [%mine-4], 0;", CUDA_ERROR_ILLEGAL_ADDRESS,
                "thread (0,0,0)");
}

TEST_F(LaunchTest, CatchesOtherBadAddresses) {
  ExpectFaultIn("ld.global.v2.b32 {%r0, %r1}, [%mine];",
                CUDA_ERROR_MISALIGNED_ADDRESS, "not aligned to 8 bytes");
  ExpectFaultIn("ld.global.b32 %r0, [%in];", CUDA_ERROR_ILLEGAL_ADDRESS,
                "null pointer");
  ExpectFaultIn("mov.b64 %d0, -4; ld.global.b32 %r0, [%d0];",
                CUDA_ERROR_ILLEGAL_ADDRESS, "neither device memory");
  ExpectFaultIn(".shared .b32 a[2]; .shared .b32 b; st.shared.b32 [a+8], 0;",
                CUDA_ERROR_ILLEGAL_ADDRESS, "overrun a");
  ExpectFaultIn("ld.shared.b32 %r0, [%out];", CUDA_ERROR_ILLEGAL_ADDRESS,
                "state space");
}

TEST_F(LaunchTest, CatchesThreadsThatNeverArrive) {
  ExpectFaultIn("setp.eq.u32 %p0, %t, 5; @%p0 ret; bar.sync 0;",
                CUDA_ERROR_LAUNCH_FAILED, "thread (5,0,0): other threads wait");
  ExpectFaultIn("setp.ge.u32 %p0, %t, 32; @%p0 ret; bar.sync 0;",
                CUDA_ERROR_LAUNCH_FAILED, "thread (32,0,0)");
  ExpectFaultIn(
      "setp.ne.u32 %p0, %t, 9; @%p0 shfl.sync.idx.b32 %r0, %t, 0, 31, -1;",
      CUDA_ERROR_LAUNCH_FAILED, "thread (9,0,0)");
}

TEST_F(LaunchTest, EnforcesLimits) {
  CUfunction kernel = Load(Ptx(""));
  EXPECT_EQ(Launch(kernel, {0, 1}, stream_, 0), CUDA_ERROR_INVALID_VALUE);
  ExpectViolation("the grid's x extent is 0");
  EXPECT_EQ(Launch(kernel, {1, 1025}, stream_, 0), CUDA_ERROR_INVALID_VALUE);
  ExpectViolation("the block's x extent is 1025");
  EXPECT_EQ(Launch(kernel, {1, 1, 50000}, stream_, 0),
            CUDA_ERROR_INVALID_VALUE);
  ExpectViolation("dynamic shared memory");
  ASSERT_OK(cuFuncSetAttribute(
      kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 50000));
  EXPECT_OK(Launch(kernel, {1, 1, 50000}, stream_, 0));
}

TEST_F(LaunchTest, RefusesWhatPtxasRefuses) {
  ExpectRefusal(Ptx("frobnicate.b32 %r0;"),
                "PTX line 10: frobnicate.b32: unknown instruction");
  ExpectRefusal(Ptx("call.uni __nv_expf;", ".extern .func __nv_expf();"),
                "unresolved function __nv_expf");
  ExpectRefusal(Ptx("sin.approx.f64 %d0, %d0;"), "the type must be one of f32");
  ExpectRefusal(Ptx("max.NaN.f64 %d0, %d0, %d0;"), "unexpected modifier .NaN");
  ExpectRefusal(Ptx("rem.f32 %r0, %r0, %r0;"), "the type must be");
  ExpectRefusal(Ptx("div.f32 %r0, %r0, %r0;"), "needs a rounding mode");
  ExpectRefusal(Ptx("cvt.f32.s32 %r0, %r0;"), "needs a rounding mode");
  ExpectRefusal(Ptx("add.s8 %h0, %h0, %h0;"), "the type must be");
  ExpectRefusal(Ptx("atom.max.f32 %r0, [%out], %r0;"), "the type must be");
  ExpectRefusal(Ptx("shfl.sync.idx.b64 %d0, %d0, 0, 31, -1;"),
                "the type must be");
  ExpectRefusal(Ptx("ld.pred %p0, [%out];"), "the type must be");
  ExpectRefusal(Ptx("add.s32 %r0, %d0, 1;"),
                "a register does not have the operand's type");
  ExpectRefusal(Ptx("add.bf16 %h0, %h0, %h0;", "", "sm_80"),
                "needs .target sm_90");
  ExpectRefusal(Ptx(".shared .b8 tile[49153];"), "static shared memory");
  ExpectRefusal(Ptx("", ".entry big(.param .b8 bytes[4353]) { ret; }"),
                "parameters");
  ExpectRefusal(Ptx("", ".entry a.b() { ret; }"), "expected an identifier");
  ExpectRefusal(Ptx("// \xc3\xa9"), "not ASCII");
  ExpectRefusal(".version 7.7 .target sm_90", "PTX 7.7 does not have sm_90");
  ExpectRefusal(Ptx("", "", "sm_100"), "does not run on sm_90");
}

}  // namespace
}  // namespace befrt::fake_gpu
