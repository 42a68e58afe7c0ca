// Reads, writes and bytes for each source line and address space.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(memory, reads, writes, bytes_read, bytes_written);
INSTRUMENTOR_LABEL(address_space);
INSTRUMENTOR_UNIT(bytes_read, "bytes");
INSTRUMENTOR_UNIT(bytes_written, "bytes");
INSTRUMENTOR_WEIGHT(bytes_read, bytes_written);

static const char *space_name(uint32_t space) {
  if (!INSTRUMENTOR_ON_GPU)
    return space ? "other" : "host";
  switch (space) {
  case 0:
    return "generic";
  case 1:
    return "global";
  case 3:
    return "shared";
  case 4:
    return "constant";
  case 5:
    return "private";
  default:
    return "gpu";
  }
}

static void count_access(const struct instrumentor_site *site, uint32_t space, bool is_write,
                         int64_t size) {
  instrumentor_count_as_numbered(site, is_write ? writes : reads, 1, space_name(space),
                                 (int32_t)space);
  instrumentor_count_as_numbered(site, is_write ? bytes_written : bytes_read, (uint64_t)size,
                                 space_name(space), (int32_t)space);
}

void __instrumentor_pre_load(int64_t value_size, const struct instrumentor_site *site) {
  count_access(site, site->address_space, false, value_size);
}

void __instrumentor_pre_store(int64_t value_size, const struct instrumentor_site *site) {
  count_access(site, site->address_space, true, value_size);
}

void __instrumentor_pre_atomicrmw(int64_t value_size, const struct instrumentor_site *site) {
  count_access(site, site->address_space, false, value_size);
  count_access(site, site->address_space, true, value_size);
}

void __instrumentor_post_cmpxchg(int8_t succeeded, int64_t value_size,
                                 const struct instrumentor_site *site) {
  count_access(site, site->address_space, false, value_size);
  if (succeeded)
    count_access(site, site->address_space, true, value_size);
}

void __instrumentor_pre_masked_access(int64_t value_size, int8_t is_store,
                                      const struct instrumentor_site *site) {
  count_access(site, site->address_space, is_store, value_size);
}

void __instrumentor_pre_memory_block(int32_t kind, int64_t size,
                                     const struct instrumentor_site *site) {
  count_access(site, site->address_space, true, size);
  if (kind != INSTRUMENTOR_BLOCK_MEMSET)
    count_access(site, site->source_address_space, false, size);
}
