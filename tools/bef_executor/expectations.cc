#include "tools/bef_executor/expectations.h"

#include <regex.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace befrt {
namespace {

struct Comment {
  bool has_patterns;
  // What follows the @, or "+0".
  absl::string_view place;
  absl::string_view text;
};

std::optional<Comment> ParseComment(absl::string_view line) {
  constexpr absl::string_view kKeyword = "expected-error";
  const size_t start = line.find(kKeyword);
  if (start == line.npos) return std::nullopt;
  line =
      absl::StripTrailingAsciiWhitespace(line.substr(start + kKeyword.size()));
  const bool has_patterns = absl::ConsumePrefix(&line, "-re");
  const size_t open = line.find("{{");
  if (open == line.npos || !absl::ConsumeSuffix(&line, "}}"))
    return std::nullopt;
  absl::string_view place = absl::StripAsciiWhitespace(line.substr(0, open));
  if (place.empty()) place = "@+0";
  if (!absl::ConsumePrefix(&place, "@")) return std::nullopt;
  return Comment{has_patterns, place, line.substr(open + 2)};
}

std::string ToRegex(absl::string_view text) {
  constexpr std::string_view kSpecial = R"(\^$.|?*+()[{)";
  std::string regex;
  while (!text.empty()) {
    if (absl::ConsumePrefix(&text, "{{")) {
      const std::pair<std::string, absl::string_view> parts =
          absl::StrSplit(text, absl::MaxSplits("}}", 1));
      regex += '(' + parts.first + ')';
      text = parts.second;
    } else {
      if (kSpecial.find(text.front()) != kSpecial.npos) regex += '\\';
      regex += text.front();
      text.remove_prefix(1);
    }
  }
  return regex;
}

}  // namespace

bool Expectation::Matches(const std::string& message) const {
  if (!has_patterns) return message.find(text) != message.npos;
  regex_t regex;
  if (regcomp(&regex, ToRegex(text).c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    return false;
  }
  const bool found = regexec(&regex, message.c_str(), 0, nullptr, 0) == 0;
  regfree(&regex);
  return found;
}

std::vector<Expectation> FindExpectations(std::string_view source) {
  std::vector<Expectation> all;
  // @above and @below name the nearest lines that hold no expectation.
  std::vector<size_t> below;
  int64_t above = 0;
  int64_t number = 0;
  for (absl::string_view line :
       absl::StrSplit(absl::string_view(source.data(), source.size()), '\n')) {
    ++number;
    const std::optional<Comment> comment = ParseComment(line);
    if (!comment) {
      above = number;
      for (size_t i : std::exchange(below, {})) all[i].error_line = number;
      continue;
    }
    // An unknown place stays line 0, where no error is.
    int64_t error_line = 0;
    if (int offset = 0; absl::SimpleAtoi(comment->place, &offset)) {
      error_line = number + offset;
    } else if (comment->place == "above") {
      error_line = above;
    } else if (comment->place == "below") {
      below.push_back(all.size());
    }
    all.push_back({number, error_line, std::string(comment->text),
                   comment->has_patterns});
  }
  std::ranges::sort(all, {}, &Expectation::error_line);
  return all;
}

}  // namespace befrt
