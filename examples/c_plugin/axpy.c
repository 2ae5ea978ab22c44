// A plugin in C with one kernel: result = alpha * x + y.
//
//   gcc -O2 -shared -fPIC -I$BEFRT/include axpy.c -o libaxpy.so

#include "befrt/plugin.h"

// Runs once for each op. The attribute lives as long as the op, so it can serve
// as the state.
static BefrtCode ReadAlpha(BefrtSetup* setup) {
  const BefrtAttribute* alpha =
      setup->require(setup, setup->attributes, "alpha", "f32");
  if (!alpha) return BEFRT_INVALID_ARGUMENT;
  setup->state = alpha->value->data;
  return BEFRT_OK;
}

// The signature has promised that all three buffers have the same size.
static BefrtCode Axpy(BefrtCall* call) {
  const float alpha = *(const float*)call->state;
  const float* x = call->operands[0].buffer->data;
  const float* y = call->operands[1].buffer->data;
  float* result = call->results[0].buffer->data;
  for (int64_t i = 0; i < call->results[0].buffer->count; ++i) {
    result[i] = alpha * x[i] + y[i];
  }
  return BEFRT_OK;
}

BEFRT_PLUGIN(registry) {
  const BefrtKernel axpy = {.struct_size = sizeof(BefrtKernel),
                            .name = "demo.axpy",
                            .signature = "(f32[n], f32[n]) -> (f32[n])",
                            .run = Axpy,
                            .create = ReadAlpha};
  registry->add_kernel(registry, &axpy);
}
