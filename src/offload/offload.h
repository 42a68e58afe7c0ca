// Brings a GPU tool's data back to the host, in HIP and CUDA programs.
//
// Device code exports an image: its sites, laid out for the host, and their state. Another holds
// the counters of its tools. Host code registers those symbols. At exit the collector in rt/gpu
// copies them, and calls post_module or hands the counters to the core.
#ifndef OFFLOAD_OFFLOAD_H
#define OFFLOAD_OFFLOAD_H

#include "plan/facts.h"

// Carries what the device compilations of one source learnt to its host compilation.
typedef struct {
  // "hip" or "cuda".
  const char *api;
  // These two go into the names of the images, on which host and device must agree.
  unsigned stage;
  size_t slot_count;
  // The largest image so far; 0 before any device code.
  size_t image_size;
  // The host module now calls the collector, which must be linked in.
  bool needs_collector;
} Offload;

// `has_tools` if the host is to add the GPU's counters to the results of tools on the kit.
void offload_emit(Emitter *emitter, Offload *offload, bool has_tools);

// The counters of GPU code, which are used before their number is known. `offload` may be null.
LLVMValueRef offload_declare_counters(LLVMModuleRef module);
void offload_define_counters(Offload *offload, LLVMValueRef declaration, const Text *table,
                             size_t counter_count, const Text *kernel_names);

#endif
