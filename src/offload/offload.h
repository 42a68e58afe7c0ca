// Brings a GPU tool's data back to the host, in HIP, CUDA and OpenMP programs.
//
// Device code exports an image: its sites, laid out for the host, and their state. Another holds
// the counters of its tools. Host code registers those symbols. At exit the collector in rt/gpu
// copies them, and calls post_module or hands the counters to the core.
//
// Where the device code of several files is linked, a file's host code may be left out of the
// program. So there the symbol is the head of a list, which each image joins when its code first
// runs.
#ifndef OFFLOAD_OFFLOAD_H
#define OFFLOAD_OFFLOAD_H

#include "plan/facts.h"

typedef struct {
  LLVMValueRef head, image;
} Unlisted;

// Carries what the device compilations of one source learnt to its host compilation.
typedef struct {
  // "hip", "cuda" or "omp".
  const char *api;
  bool is_linked_later;
  // Whether the compilation that is under way is for a device.
  bool is_on_device;
  // These three go into the names of the images, on which host and device must agree.
  unsigned stage;
  size_t slot_count;
  unsigned recipe_hash;
  // The largest image so far; 0 before any device code.
  size_t image_size;
  // This module's images that have yet to get the code which lists them.
  VECTOR(Unlisted) unlisted;
  // The host module now calls the collector, which must be linked in.
  bool needs_collector;
  // The rewrite for an earlier stage has told it of the kernels and their launches.
  bool is_watched;
} Offload;

// The slot of the counters of all tools.
#define COUNTS_SLOT SIZE_MAX

static inline bool offload_has_device_code(const Offload *offload) {
  return offload->image_size || offload->is_linked_later;
}

// ---- On the device

// For the caller to free.
char *offload_symbol(const Offload *offload, size_t slot);
void offload_export_sites(Emitter *emitter, Offload *offload);
// The counters of GPU code, which are used before their number is known. `offload` may be null.
LLVMValueRef offload_declare_counters(LLVMModuleRef module);
void offload_define_counters(Offload *offload, LLVMValueRef declaration, const Text *table,
                             size_t counter_count, const Text *kernel_names);
// Once all images are there.
void offload_list_images(LLVMModuleRef module, Offload *offload);

// ---- On the host

// `has_tools` if it is to add the GPU's counters to the results of tools on the kit.
void offload_register_images(Emitter *emitter, Offload *offload, bool has_tools);

#endif
