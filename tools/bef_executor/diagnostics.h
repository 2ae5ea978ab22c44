// Reports errors at their place in the source, unless a comment there expects
// them, as with MLIR's --verify-diagnostics:
//
//   // expected-error @+1 {{runtime error: Divide by zero}}
//
// A source file is read when the first error points into it. One thread at a
// time may use this.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "tools/bef_executor/expectations.h"

namespace befrt {

class Diagnostics {
 public:
  // `command` stands in for the location of an error that has none.
  explicit Diagnostics(std::string_view command) : command_(command) {}

  // Ignores a status that is OK.
  void Report(const absl::Status& error);
  // Reports the expected errors that did not come. True if all was as expected.
  bool Finish();

 private:
  bool IsExpected(std::string_view location, const std::string& message);

  std::string_view command_;
  std::map<std::string, std::vector<Expectation>> expectations_by_file_;
  bool as_expected_ = true;
};

}  // namespace befrt
