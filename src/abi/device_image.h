// The start of what instrumented GPU code exports. The rewriter writes it and the collector reads
// it, both on 64-bit little-endian machines.
#ifndef ABI_DEVICE_IMAGE_H
#define ABI_DEVICE_IMAGE_H

#include <instrumentor/runtime.h>

// Starts the names of the collector's functions. Its state is its own, so those of two releases
// must not be merged.
#define COLLECTOR_NAME(rest) __instrumentor_collect2_##rest
#define COLLECTOR_PREFIX "__instrumentor_collect2_"

// Every pointer in an image is an offset from its start, until the host has added that to each.
struct device_image {
  uint64_t size;
  // The offset of a list of the offsets of those pointers.
  uint64_t relocations, num_relocations;
  char *module_name, *target_triple;
  const struct instrumentor_site *const *sites;
  int32_t num_sites;
  // 0 if the config does not apply to this code.
  int32_t is_instrumented;
  // An image with a count table has counters in the place of sites.
  const unsigned char *table;
  uint64_t *counters;
  uint64_t table_size, counter_count;
  // The symbols of the kernels whose launches are the first counters. An empty one ends them.
  const char *kernel_names;
  // Null unless a tool can report some.
  const struct __instrumentor_findings *findings;
  // In code that is linked later: the device's address of the next image of its list, and whether
  // this one is on that.
  uint64_t next, is_listed;
};

#endif
