// The `expected-error` comments of a source file, in MLIR's syntax:
//
//   expected-error[-re] [@+N | @-N | @above | @below] {{text}}
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace befrt {

struct Expectation {
  // Whether `message` contains the text.
  bool Matches(const std::string& message) const;

  int64_t comment_line = 0;
  int64_t error_line = 0;
  std::string text;
  // Parts of the text between {{ and }} are extended regular expressions.
  bool has_patterns = false;
  bool met = false;
};

// In the order of their error lines, which count from 1.
std::vector<Expectation> FindExpectations(std::string_view source);

}  // namespace befrt
