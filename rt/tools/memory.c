// Reads, writes and bytes for each source line and address space.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(memory, reads, writes, bytes_read, bytes_written);
INSTRUMENTOR_LABEL(address_space);
INSTRUMENTOR_UNIT(bytes_read, "bytes");
INSTRUMENTOR_UNIT(bytes_written, "bytes");
INSTRUMENTOR_WEIGHT(bytes_read, bytes_written);

#if INSTRUMENTOR_ON_GPU
// clang-format off
#define BUFFER_ACCESS "^llvm[.]amdgcn[.](raw|struct)[.](ptr[.])?t?buffer[.](load|store|atomic)[.]"
INSTRUMENTOR_FILTER(post_call, "callee_name.matches(\"" BUFFER_ACCESS "(?!lds)\")");
INSTRUMENTOR_FILTER(pre_call, "is_intrinsic && !callee_name.matches(\"" BUFFER_ACCESS "(?!lds)\") && "
    "callee_name.matches(\"^llvm[.](amdgcn|nvvm)[.](.*[.])?(load|store|atomic|image|tex|tld4|suld|sust|ld[gu]|[ls][dt]matrix|cp[.]async)\\b\")");
// clang-format on
#endif

static const char *space_name(const struct instrumentor_site *site, uint32_t space) {
  if (!INSTRUMENTOR_ON_GPU)
    return space ? "other" : "host";
  if (site->flags & INSTRUMENTOR_SITE_IS_OF_LAUNCH)
    return "launch";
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
  instrumentor_count_as_numbered(site, is_write ? writes : reads, 1, space_name(site, space),
                                 (int32_t)space);
  instrumentor_count_as_numbered(site, is_write ? bytes_written : bytes_read, (uint64_t)size,
                                 space_name(site, space), (int32_t)space);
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

#if INSTRUMENTOR_ON_GPU

// No other word of these names starts with that letter. Unrolled, this folds.
__attribute__((always_inline)) static inline bool is_atomic(const char *name) {
  enum {
    FIRST = sizeof "llvm.amdgcn.raw.buffer" - 1,
    LAST = sizeof "llvm.amdgcn.struct.ptr.tbuffer" - 1
  };
#pragma unroll
  for (int i = FIRST; i <= LAST && name[i]; i++)
    if (name[i] == '.' && name[i + 1] == 'a')
      return true;
  return false;
}

// A load gives a value, a store takes one as its first parameter, and an atomic update does both.
void __instrumentor_post_call(char *callee_name, int32_t return_value_size, const void *parameters,
                              const struct instrumentor_site *site) {
  enum { GLOBAL_SPACE = 1 };
  if (return_value_size)
    count_access(site, GLOBAL_SPACE, false, return_value_size);
  if (!return_value_size || is_atomic(callee_name))
    count_access(site, GLOBAL_SPACE, true, ((const ValuePackHeader *)parameters)->size);
}

void __instrumentor_pre_call(char *callee_name, const struct instrumentor_site *site) {
  instrumentor_pass_over(site, callee_name);
}

#endif
