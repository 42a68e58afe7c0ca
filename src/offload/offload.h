// Brings a GPU tool's data back to the host, in HIP and CUDA programs.
//
// Device code exports an image: its sites, laid out for the host, and their state. Host code
// registers that symbol, and at exit the collector in rt/gpu copies it and calls post_module.
#ifndef OFFLOAD_OFFLOAD_H
#define OFFLOAD_OFFLOAD_H

#include "plan/facts.h"

// Carries what the device compilations of one source learnt to its host compilation.
typedef struct {
  // "hip" or "cuda".
  const char *api;
  // The largest image so far; 0 before any device code.
  size_t image_size;
  // The host module now calls the collector, which must be linked in.
  bool needs_collector;
} Offload;

void offload_emit(Emitter *emitter, Offload *offload);

#endif
