// A plugin's kernel with the state that it made for one op.
#pragma once

#include "absl/status/status.h"
#include "include/befrt/plugin.h"
#include "runtime/attribute.h"
#include "runtime/plugins/attributes.h"
#include "runtime/plugins/target.h"

namespace befrt::plugins {

class Instance {
 public:
  Instance(const BefrtKernel& kernel, Target& target)
      : kernel_(kernel), target_(target), state_(kernel.data) {}
  Instance(const Instance&) = delete;
  ~Instance();

  // Call once.
  absl::Status Create(const AttributeView::Entries& attributes);

  const BefrtKernel& kernel() const { return kernel_; }
  Target& target() const { return target_; }
  void* state() const { return state_; }

 private:
  BefrtKernel kernel_;
  Target& target_;
  void* state_;
  bool created_ = false;
  Attributes attributes_;
};

}  // namespace befrt::plugins
