// What is done to a program's text before MLIR parses it. Each function takes
// time linear in the text, and returns parts of it.
#pragma once

#include <optional>
#include <string>

#include "llvm/ADT/StringRef.h"
#include "mlir/IR/MLIRContext.h"

namespace befrt {

// Of brackets, in the text that any tool reads.
inline constexpr int kMaxNesting = 1000;
inline constexpr llvm::StringLiteral kByteOrderMark = "\xEF\xBB\xBF";

// If `text` is a BEF file, says so, and how to get text from it.
std::optional<llvm::StringRef> DescribeBefFile(llvm::StringRef text);

// The first token that is nested more than `limit` brackets deep, counting
// those that an alias stands for. MLIR recurses once for each.
std::optional<llvm::StringRef> FindExcessiveNesting(llvm::StringRef text,
                                                    int limit);

struct UnknownName {
  llvm::StringRef name;
  llvm::StringRef location;  // an op's trailing `loc(...)`, or empty
};

// The first op that no dialect loaded in `context` defines, or the first type
// or attribute of a kind that programs never have. MLIR itself would stumble
// over the op's attributes, and never get to its location.
std::optional<UnknownName> FindUnknownName(llvm::StringRef text,
                                           mlir::MLIRContext* context);

// Rewrites hexadecimal boolean constants that have a byte for each element, as
// newer JAX prints them, with a bit for each, as this MLIR reads them. No other
// character moves.
void PackBooleanConstants(std::string& text);

}  // namespace befrt
