// Custom calls as they are written for XLA: nothing here knows of befrt.

#include <stddef.h>
#include <string.h>

typedef struct XlaCustomCallStatus_ XlaCustomCallStatus;
void XlaCustomCallStatusSetSuccess(XlaCustomCallStatus* status);
void XlaCustomCallStatusSetFailure(XlaCustomCallStatus* status,
                                   const char* message, size_t length);

int not_a_function = 1;

static float First(const void* array) { return *(const float*)array; }

void plain(void* out, const void** in) {
  *(float*)out = First(in[0]) - First(in[1]);
}

// (tuple(a, tuple(b, c)), token, d) -> (a + d, tuple(b * c), token)
void nested(void* out, const void** in) {
  const void* const* outer = (const void* const*)in[0];
  const void* const* inner = (const void* const*)outer[1];
  void** results = (void**)out;
  *(float*)results[0] = First(outer[0]) + First(in[2]);
  *(float*)((void**)results[1])[0] = First(inner[0]) * First(inner[1]);
}

void with_status(void* out, const void** in, XlaCustomCallStatus* status) {
  XlaCustomCallStatusSetFailure(status, "is negative, and this is cut off",
                                strlen("is negative"));
  if (First(in[0]) >= 0) XlaCustomCallStatusSetSuccess(status);
  *(float*)out = 2 * First(in[0]);
}

void unified(void* out, const void** in, const char* opaque, size_t length,
             XlaCustomCallStatus* status) {
  *(float*)out = First(in[0]) + (float)(1000 * length + opaque[length - 1]);
}
