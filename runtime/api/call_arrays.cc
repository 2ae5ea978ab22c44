#include "runtime/api/call_arrays.h"

#include <cstdint>
#include <utility>

#include "absl/strings/str_format.h"
#include "bef/status_macros.h"

namespace befrt::api {

CallArrays::CallArrays(const ArrayFunction& function, BefrtRuntime& runtime,
                       BefrtDevice place)
    : function_(function),
      runtime_(runtime),
      place_(place),
      first_result_(function.parameters().size()),
      arrays_(first_result_ + function.results().size()),
      buffers_(arrays_.size()),
      copies_(arrays_.size()),
      checked_ids_(arrays_.size()),
      ranges_(arrays_.size()) {
  held_.reserve(arrays_.size() + function.results().size());
}

absl::Status CallArrays::Take(std::span<BefrtArray* const> arguments,
                              std::span<BefrtArray* const> results,
                              bool has_stream) {
  for (size_t i = 0; i < arrays_.size(); ++i) {
    BefrtArray* given =
        i < first_result_ ? arguments[i] : results[i - first_result_];
    if (given) {
      arrays_[i] = given;
    } else {
      BEFRT_RETURN_IF_ERROR(Supply(i));
    }
    if (arrays_[i]->id == checked_ids_[i]) continue;
    BEFRT_RETURN_IF_ERROR(CheckType(i));
    checked_ids_[i] = arrays_[i]->id;
    overlap_checked_ = false;
  }
  if (!overlap_checked_) BEFRT_RETURN_IF_ERROR(CheckOverlap());
  overlap_checked_ = true;
  for (size_t i = 0; i < arrays_.size(); ++i) {
    if (arrays_[i]->info.device.target == place_.target) {
      buffers_[i] = arrays_[i]->buffer.get();
    } else {
      BEFRT_RETURN_IF_ERROR(Stage(i, has_stream));
    }
  }
  return absl::OkStatus();
}

void CallArrays::Hold() {
  for (BefrtArray* array : arrays_) held_.emplace_back(*array);
}

absl::Status CallArrays::Deliver(std::span<BefrtArray*> results) {
  for (size_t i = first_result_; i < arrays_.size(); ++i) {
    if (buffers_[i] == arrays_[i]->buffer.get()) continue;
    BEFRT_RETURN_IF_ERROR(
        copy_device_->CopyOut(*buffers_[i], arrays_[i]->host_bytes()));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i]) results[i] = Ref(*arrays_[first_result_ + i]).Leak();
  }
  return absl::OkStatus();
}

void CallArrays::Drop() { held_.clear(); }

const ArrayFunction::Array& CallArrays::port(size_t index) const {
  return index < first_result_ ? function_.parameters()[index]
                               : function_.results()[index - first_result_];
}

std::string CallArrays::Label(size_t index) const {
  return index < first_result_
             ? port(index).Label("argument", index)
             : port(index).Label("result", index - first_result_);
}

absl::Status CallArrays::CheckType(size_t index) const {
  if (index >= first_result_ && arrays_[index]->info.read_only)
    return absl::InvalidArgumentError(Label(index) + " is read-only");
  const ArrayType& given = arrays_[index]->type;
  if (given == port(index).type) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s: expected %s, given %s", Label(index),
                      port(index).type.ToString(), given.ToString()));
}

absl::Status CallArrays::Supply(size_t index) {
  if (index < first_result_)
    return absl::InvalidArgumentError(Label(index) + " is null");
  const ArrayFunction::Array& result = port(index);
  const bool donated = result.alias && !arrays_[*result.alias]->info.read_only;
  BEFRT_ASSIGN_OR_RETURN(
      Ref<BefrtArray> array,
      donated ? arrays_[*result.alias]->As(result.type)
              : BefrtArray::Allocate(runtime_, place_, result.type));
  arrays_[index] = held_.emplace_back(std::move(array)).get();
  return absl::OkStatus();
}

absl::Status CallArrays::CheckOverlap() {
  for (size_t i = 0; i < arrays_.size(); ++i) {
    const BefrtArrayInfo& array = arrays_[i]->info;
    const auto begin = reinterpret_cast<uintptr_t>(array.data);
    ranges_[i] = {begin, begin + array.byte_size, i >= first_result_};
    if (i < first_result_) continue;
    // A result that is left in its argument counts as a write of that.
    if (const auto donor = port(i).alias;
        donor && ranges_[*donor].begin == begin) {
      ranges_[*donor].written = true;
      ranges_[i].end = begin;
    }
  }
  const auto overlap = overlaps_.Find(ranges_);
  if (!overlap) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "%s is %s, but overlaps %s; pass a separate array for one of them",
      Label(overlap->written),
      overlap->written < first_result_ ? "donated" : "written",
      Label(overlap->other)));
}

absl::Status CallArrays::Stage(size_t index, bool has_stream) {
  if (place_.target == BEFRT_CPU) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s is on the GPU, but the function runs on the host; "
                        "read it into a host array",
                        Label(index)));
  }
  if (has_stream) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s is on the host, but a call on the caller's stream "
                        "takes only GPU arrays",
                        Label(index)));
  }
  // The copy of a donated argument is ours to overwrite.
  if (const auto donor = port(index).alias;
      index >= first_result_ && donor &&
      buffers_[*donor] == copies_[*donor].get()) {
    buffers_[index] = buffers_[*donor];
    return absl::OkStatus();
  }
  const MutableBytes host = arrays_[index]->host_bytes();
  if (!copies_[index]) {
    BEFRT_ASSIGN_OR_RETURN(copy_device_, runtime_.Open(place_));
    BEFRT_ASSIGN_OR_RETURN(copies_[index], copy_device_->Allocate(host.size()));
  }
  buffers_[index] = copies_[index].get();
  return index < first_result_ ? copy_device_->CopyIn(host, *copies_[index])
                               : absl::OkStatus();
}

}  // namespace befrt::api
