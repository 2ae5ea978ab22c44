// Which bodies of a file can lead to running which.
#pragma once

#include <cstdint>
#include <vector>

#include "bef/file.h"

namespace befrt {

// For each body, the number of one body of its group. Two bodies are in the
// same group if each can lead to the other.
std::vector<uint32_t> FindRecursionGroups(const bef::File& file);

}  // namespace befrt
