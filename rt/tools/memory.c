// Reads, writes and bytes for each source line and address space.
#include "core/counters.h"

typedef struct {
  uint64_t reads, writes;
  // Only where the site's size is not a constant.
  uint64_t bytes_read, bytes_written;
} Traffic;

const int32_t __instrumentor_site_state_size = sizeof(Traffic);

typedef const struct instrumentor_site Site;

__attribute__((always_inline)) static inline void count_read(Site *site, int64_t size) {
  Traffic *traffic = site->state;
  counter_add(&traffic->reads, 1);
  if (!site->size)
    counter_add(&traffic->bytes_read, (uint64_t)size);
}

__attribute__((always_inline)) static inline void count_write(Site *site, int64_t size) {
  Traffic *traffic = site->state;
  counter_add(&traffic->writes, 1);
  if (!site->size)
    counter_add(&traffic->bytes_written, (uint64_t)size);
}

void __instrumentor_pre_load(int64_t value_size, Site *site) {
  count_read(site, value_size);
}

void __instrumentor_pre_store(int64_t value_size, Site *site) {
  count_write(site, value_size);
}

void __instrumentor_pre_atomicrmw(int64_t value_size, Site *site) {
  count_read(site, value_size);
  count_write(site, value_size);
}

void __instrumentor_post_cmpxchg(int8_t succeeded, int64_t value_size, Site *site) {
  count_read(site, value_size);
  if (succeeded)
    count_write(site, value_size);
}

void __instrumentor_pre_masked_access(int64_t value_size, int8_t is_store, Site *site) {
  if (is_store)
    count_write(site, value_size);
  else
    count_read(site, value_size);
}

void __instrumentor_pre_memory_block(int32_t kind, int64_t size, Site *site) {
  count_write(site, size);
  if (kind != INSTRUMENTOR_BLOCK_MEMSET)
    count_read(site, size);
}

#if !INSTRUMENTOR_ON_GPU

#include <stdio.h>
#include <string.h>

const Tool tool = {.name = "memory", .records_key = "records"};

static void record_address_space(const Module *module, uint32_t space) {
  static const char *const gpu_names[] = {"generic", "global",   NULL,
                                          "shared",  "constant", "private"};
  bool is_gpu =
      strncmp(module->triple, "amdgcn", 6) == 0 || strncmp(module->triple, "nvptx", 5) == 0;
  const char *name = space ? "other" : "host";
  if (is_gpu)
    name =
        space < sizeof gpu_names / sizeof *gpu_names && gpu_names[space] ? gpu_names[space] : "gpu";
  char label[32];
  snprintf(label, sizeof label, "%s (%u)", name, space);
  record_string("address_space", label);
}

static void write_traffic(const Module *module, Site *site, uint32_t space, Traffic traffic) {
  if (!traffic.reads && !traffic.writes)
    return;
  record_begin();
  record_place(site->function, site->file, site->line);
  record_address_space(module, space);
  record_number("reads", traffic.reads);
  record_number("writes", traffic.writes);
  record_number("bytes_read", traffic.bytes_read + traffic.reads * site->size);
  record_number("bytes_written", traffic.bytes_written + traffic.writes * site->size);
  record_end();
}

void tool_drain_module(const Module *module) {
  for (int32_t i = 0; i < module->count; i++) {
    Site *site = module->sites[i];
    Traffic *state = site->state;
    Traffic read = {.reads = counter_take(&state->reads),
                    .bytes_read = counter_take(&state->bytes_read)};
    Traffic written = {.writes = counter_take(&state->writes),
                       .bytes_written = counter_take(&state->bytes_written)};
    bool is_block = site->hook == INSTRUMENTOR_HOOK_MEMORY_BLOCK;
    write_traffic(module, site, is_block ? site->source_address_space : site->address_space, read);
    write_traffic(module, site, site->address_space, written);
  }
}

#endif
