// A shared object that is loaded from a segment. For one thread at a time.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "runtime/attribute.h"

namespace befrt {

class SharedObject {
 public:
  SharedObject() = default;
  SharedObject(const SharedObject&) = delete;
  SharedObject& operator=(const SharedObject&) = delete;
  ~SharedObject();

  // Loads `segment` on the first call; later calls pass the same one. The
  // address is valid until this object is destroyed.
  absl::StatusOr<void*> Find(const Segment& segment, const std::string& symbol);
  // For a library that is not used through Find. `scope` is dlopen's.
  absl::Status Load(const Segment& segment, int scope);

 private:
  // Open as long as the library is: dlopen knows libraries by path, and would
  // take the next file with this number for the same one.
  int descriptor_ = -1;
  void* library_ = nullptr;
};

}  // namespace befrt
