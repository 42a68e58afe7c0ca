// The system, its agents and their memory.
#include "stand_in.h"

#include <hsa/hsa_ven_amd_loader.h>
#include <sys/mman.h>

enum { MOST_GPUS = 4, MOST_BLOCKS = 1 << 14, PAGE = 4096 };
// A pool's handle is that of its agent times POOL_KINDS, plus one of these.
enum { COARSE, FINE, KERNEL_ARGUMENTS, LDS, POOL_KINDS };

static const char *chips[FIRST_GPU + MOST_GPUS] = {[CPU] = "cpu"};
static uint64_t agent_end = FIRST_GPU;
static struct {
  char *start;
  size_t size;
  uint64_t agent;
} blocks[MOST_BLOCKS];
static _Atomic size_t block_count;

void *device_allocate(size_t size, uint64_t agent) {
  char *start = mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  size_t index = block_count++;
  if (start == MAP_FAILED || index >= MOST_BLOCKS || madvise(start, size + PAGE, MADV_DONTFORK))
    abort();
  blocks[index] = (__typeof__(*blocks)){start, size, agent};
  return start;
}

hsa_status_t hsa_init(void) {
  static char list[128];
  const char *given = getenv("HSA_STAND_IN_GPUS");
  if (*list)
    return DONE;
  dprintf(1, "hsa: start\n");
  snprintf(list, sizeof list, "%s", given ? given : "gfx90a");
  for (char *rest = list; rest && agent_end < FIRST_GPU + MOST_GPUS;)
    chips[agent_end++] = strsep(&rest, ",");
  return DONE;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *answer) {
  bool is_time =
      attribute == HSA_SYSTEM_INFO_TIMESTAMP || attribute == HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY;
  return is_time ? ANSWER(uint64_t, 1000000000) : ANSWER(bool, false);
}

static hsa_status_t host_address_of(const void *address, const void **answer) {
  return ANSWER(const void *, address);
}

hsa_status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t version_major,
                                                  size_t table_length, void *table) {
  (void)version_major, (void)table_length;
  if (extension != HSA_EXTENSION_AMD_LOADER)
    return HSA_STATUS_ERROR;
  ((hsa_ven_amd_loader_1_00_pfn_t *)table)->hsa_ven_amd_loader_query_host_address = host_address_of;
  return DONE;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t, void *), void *data) {
  for (uint64_t agent = CPU; agent < agent_end; agent++)
    callback((hsa_agent_t){agent}, data);
  return DONE;
}

static bool has_wide_wavefronts(uint64_t agent) {
  return strncmp(chips[agent], "gfx9", strlen("gfx9")) == 0;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *answer) {
  enum { NAME_SIZE = 64, UUID_SIZE = 21 };
  // Each number of an array is the same. The last rows are for later versions than Debian's.
  const struct {
    int attribute;
    uint64_t value;
    size_t size, count;
  } numbers[] = {
      {HSA_AGENT_INFO_DEVICE, agent.handle == CPU ? HSA_DEVICE_TYPE_CPU : HSA_DEVICE_TYPE_GPU, 4,
       1},
      {HSA_AGENT_INFO_WAVEFRONT_SIZE, has_wide_wavefronts(agent.handle) ? 64 : 32, 4, 1},
      {HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, 1024, 4, 1},
      {HSA_AGENT_INFO_WORKGROUP_MAX_DIM, 1024, 2, 3},
      {HSA_AGENT_INFO_CACHE_SIZE, 1 << 15, 4, 4},
      {HSA_AGENT_INFO_QUEUE_MAX_SIZE, 4096, 4, 1},
      {HSA_AGENT_INFO_VERSION_MAJOR, 1, 2, 1},
      {HSA_AGENT_INFO_VERSION_MINOR, 1, 2, 1},
      {HSA_AGENT_INFO_EXTENSIONS, 0, 1, 128},
      {HSA_AMD_AGENT_INFO_HDP_FLUSH, 0, 8, 2},
      {HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, 4, 4, 1},
      {HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT, 4, 4, 1},
      {HSA_AMD_AGENT_INFO_CACHELINE_SIZE, 64, 4, 1},
      {HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU, 2, 4, 1},
      {HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, 32, 4, 1},
      {HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, 1000, 4, 1},
      {HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY, 1000, 4, 1},
      {HSA_AMD_AGENT_INFO_MEMORY_WIDTH, 1024, 4, 1},
      {HSA_AMD_AGENT_INFO_BDFID, agent.handle << 8, 4, 1},
      {HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES, 0, 1, 1},
      {HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS, 0, 1, 1},
      {0xa015 /* MEMORY_AVAIL */, UINT32_MAX, 8, 1},
      {0xa016 /* TIMESTAMP_FREQUENCY */, 100000000, 8, 1},
      {0xa10a /* NUM_SDMA_ENG */, 2, 4, 1},
      {0xa113 /* NEAREST_CPU */, CPU, 8, 1},
      {0xa114 /* MEMORY_PROPERTIES */, 0, 1, 8},
  };
  if (attribute == HSA_AGENT_INFO_NAME || (int)attribute == HSA_AMD_AGENT_INFO_PRODUCT_NAME)
    return snprintf(answer, NAME_SIZE, "%s", chips[agent.handle]), DONE;
  if ((int)attribute == HSA_AMD_AGENT_INFO_UUID)
    return snprintf(answer, UUID_SIZE, "GPU-%016lx", agent.handle), DONE;
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
    if (numbers[i].attribute != (int)attribute)
      continue;
    for (size_t j = 0; j < numbers[i].count; j++)
      memcpy((char *)answer + j * numbers[i].size, &numbers[i].value, numbers[i].size);
    return DONE;
  }
  return ANSWER(int, 0);
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*callback)(hsa_isa_t, void *),
                                    void *data) {
  return callback((hsa_isa_t){agent.handle}, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *answer) {
  char name[96];
  int size = 1 + snprintf(name, sizeof name, "amdgcn-amd-amdhsa--%s%s", chips[isa.handle],
                          has_wide_wavefronts(isa.handle) ? ":sramecc+:xnack-" : "");
  if (attribute == HSA_ISA_INFO_NAME_LENGTH)
    return ANSWER(int, size);
  return memcpy(answer, name, (size_t)size), DONE;
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(
    hsa_agent_t agent, hsa_status_t (*callback)(hsa_amd_memory_pool_t, void *), void *data) {
  for (int kind = COARSE; kind < POOL_KINDS; kind++)
    if (kind != (agent.handle == CPU ? LDS : KERNEL_ARGUMENTS))
      callback((hsa_amd_memory_pool_t){agent.handle * POOL_KINDS + kind}, data);
  return DONE;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t memory_pool,
                                          hsa_amd_memory_pool_info_t attribute, void *answer) {
  static const int flags[POOL_KINDS] = {[COARSE] = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
                                        [FINE] = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
                                        [KERNEL_ARGUMENTS] =
                                            HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED |
                                            HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT};
  uint64_t kind = memory_pool.handle % POOL_KINDS;
  switch (attribute) {
  case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
    return ANSWER(int, kind == LDS ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
  case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:
    return ANSWER(int, flags[kind]);
  case HSA_AMD_MEMORY_POOL_INFO_SIZE:
    return ANSWER(size_t, kind == LDS ? 1 << 16 : UINT64_C(1) << 32);
  default:
    return ANSWER(size_t, PAGE);
  }
}

// Like many machines, this one has no atomics across PCIe, which a kernel that can call the host
// needs.
hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent,
                                                hsa_amd_memory_pool_t memory_pool,
                                                hsa_amd_agent_memory_pool_info_t attribute,
                                                void *answer) {
  uint64_t owner = memory_pool.handle / POOL_KINDS;
  if (attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS)
    return ANSWER(int, owner == CPU || owner == agent.handle);
  if (attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS)
    return ANSWER(int, 1);
  *(hsa_amd_memory_pool_link_info_t *)answer =
      (hsa_amd_memory_pool_link_info_t){.link_type = HSA_AMD_LINK_INFO_TYPE_PCIE};
  return DONE;
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t memory_pool, size_t size,
                                          uint32_t flags, void **answer) {
  (void)flags;
  return ANSWER(void *, device_allocate(size, memory_pool.handle / POOL_KINDS));
}

hsa_status_t hsa_amd_memory_lock_to_pool(void *host_ptr, size_t size, hsa_agent_t *agents,
                                         int num_agent, hsa_amd_memory_pool_t pool, uint32_t flags,
                                         void **answer) {
  (void)size, (void)agents, (void)num_agent, (void)pool, (void)flags;
  return ANSWER(void *, host_ptr);
}

hsa_status_t hsa_amd_pointer_info(const void *ptr, hsa_amd_pointer_info_t *info,
                                  void *(*alloc)(size_t), uint32_t *num_agents_accessible,
                                  hsa_agent_t **accessible) {
  (void)alloc, (void)num_agents_accessible, (void)accessible;
  info->type = HSA_EXT_POINTER_TYPE_UNKNOWN;
  for (size_t i = 0; i < block_count; i++)
    if ((uintptr_t)ptr - (uintptr_t)blocks[i].start < blocks[i].size) {
      info->type = HSA_EXT_POINTER_TYPE_HSA;
      info->agentBaseAddress = info->hostBaseAddress = blocks[i].start;
      info->sizeInBytes = blocks[i].size;
      info->agentOwner.handle = blocks[i].agent;
    }
  return DONE;
}

hsa_status_t hsa_memory_copy(void *dst, const void *src, size_t size) {
  return memmove(dst, src, size), DONE;
}
