#include "runtime/plugins/signature.h"

#include <gmock/gmock.h>

#include <string>

namespace befrt::plugins {
namespace {

using testing::HasSubstr;

bool Matches(std::string_view pattern, std::string_view element,
             const std::vector<int64_t>& shape, NamedSizes&& sizes = {}) {
  const ArrayType type = *ArrayType::Create(element, shape);
  return TypePattern::Parse(pattern)->Matches(BufferOf(type), sizes);
}

TEST(TypePatternTest, MatchesElementsRanksAndSizes) {
  EXPECT_TRUE(Matches("f32", "f32", {}));
  EXPECT_FALSE(Matches("f32", "f32", {1}));
  EXPECT_FALSE(Matches("f32[]", "f64", {}));
  EXPECT_TRUE(Matches("complex<f32>[2, ?]", "complex<f32>", {2, 0}));
  EXPECT_FALSE(Matches("i8[2,?]", "i8", {3, 1}));
  EXPECT_FALSE(Matches("i8[?]", "i8", {3, 1}));
  EXPECT_TRUE(Matches("any[*]", "bf16", {3, 1}));
  EXPECT_TRUE(Matches("i1[n,m,n]", "i1", {3, 1, 3}));
  EXPECT_FALSE(Matches("i1[n,m,n]", "i1", {3, 3, 1}));
  EXPECT_FALSE(Matches("i1[a]", "i1", {3}, {4}));
}

TEST(TypePatternTest, KnowsEveryElementType) {
  for (const ElementType& element : ElementTypes()) {
    const auto pattern = TypePattern::Parse(element.name);
    ASSERT_TRUE(pattern.ok()) << element.name;
    EXPECT_EQ(BefrtElementSize(pattern->element), element.size);
  }
}

TEST(SignatureTest, ExpandsTheVariadic) {
  const auto signature = Signature::Parse("(i8, f32[*]..., i8) -> ()");
  ASSERT_TRUE(signature.ok());
  const TypePattern* first = signature->operands.data();
  EXPECT_FALSE(Expand(signature->operands, 1));
  EXPECT_EQ(Expand(signature->operands, 2), std::vector({first, first + 2}));
  EXPECT_EQ(Expand(signature->operands, 4),
            std::vector({first, first + 1, first + 1, first + 2}));
  EXPECT_FALSE(Expand(signature->results, 1));
}

TEST(SignatureTest, NamesThePlaceOfAMistake) {
  for (const auto& [text, error] : {
           std::pair{"", "'(' at column 1"},
           {"(float) -> ()", "an element type at column 2"},
           {"(any) -> ()", "'[' at column 5"},
           {"(f32[-1]) -> ()", "one small letter at column 6"},
           {"(f32[99999999999999999999]) -> ()", "a size"},
           {"(f32[*,2]) -> ()", "']' at column 7"},
           {"(i8..., i8...) -> ()", "',' or ')' at column 11"},
           {"(i8) i8", "'->' at column 6"},
           {"() -> () x", "the end at column 10"},
       }) {
    EXPECT_THAT(std::string(Signature::Parse(text).status().message()),
                HasSubstr(error));
  }
}

TEST(SignatureTest, RefusesEveryTruncation) {
  const std::string_view whole = "(f32, any[2,n,?]...) -> (complex<f64>[*])";
  EXPECT_TRUE(Signature::Parse(whole).ok());
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(Signature::Parse(whole.substr(0, size)).ok()) << size;
  }
}

}  // namespace
}  // namespace befrt::plugins
