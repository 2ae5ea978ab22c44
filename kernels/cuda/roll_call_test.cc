#include "kernels/cuda/roll_call.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>
#include <string>
#include <vector>

namespace befrt::cuda {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;

struct Rank {
  int rank, count;
  CUdevice device;
};

std::vector<std::string> AnswerAll(RollCall& call,
                                   const std::vector<Rank>& ranks,
                                   absl::Duration patience = absl::Minutes(1)) {
  std::vector<std::future<absl::Status>> answers;
  answers.reserve(ranks.size());
  for (const auto& [rank, count, device] : ranks) {
    answers.push_back(std::async(std::launch::async, &RollCall::Answer, &call,
                                 rank, count, device, patience));
  }
  std::vector<std::string> results;
  results.reserve(ranks.size());
  for (auto& answer : answers) results.push_back(answer.get().ToString());
  return results;
}

TEST(RollCallTest, EndsOnceAllHaveAnsweredAndServesOnlyOnce) {
  RollCall call;
  EXPECT_THAT(AnswerAll(call, {{2, 3, 0}, {0, 3, 1}, {1, 3, 2}}), Each("OK"));
  EXPECT_THAT(AnswerAll(call, {{0, 3, 1}}), Each(HasSubstr("id of its own")));
}

TEST(RollCallTest, FailsAllRanksIfTheyDisagree) {
  const auto with = [](Rank second) {
    RollCall call;
    return AnswerAll(call, {{0, 2, 0}, second});
  };
  EXPECT_THAT(with({0, 2, 1}), Each(HasSubstr("rank 0 joins")));
  EXPECT_THAT(with({1, 3, 1}), Each(HasSubstr("but another counts")));
  EXPECT_THAT(with({1, 2, 0}), Each(HasSubstr("on the same GPU")));
  EXPECT_THAT(with({2, 2, 1}), Each(HasSubstr("rank 2 is not among")));
}

TEST(RollCallTest, GivesUpOnAMissingRank) {
  RollCall call;
  const auto missing = Each(HasSubstr("only 1 of 2 ranks"));
  EXPECT_THAT(AnswerAll(call, {{0, 2, 0}}, absl::Milliseconds(1)), missing);
  EXPECT_THAT(AnswerAll(call, {{1, 2, 1}}), missing);
}

}  // namespace
}  // namespace befrt::cuda
