// A tool that counts everything twice: through the kit, which derives its counts from a few
// counters, and with one plain add for each event. tests/support/counts-agree compares them.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(twice, derived, plain);

const int32_t __instrumentor_site_state_size = sizeof(uint64_t);

static void count(const struct instrumentor_site *site, uint64_t amount) {
  instrumentor_count(site, derived, amount);
#ifdef SHARED
  __atomic_fetch_add((uint64_t *)site->state, amount, __ATOMIC_RELAXED);
#else
  // An atomic add would keep the kit from holding a loop's counts in registers.
  *(uint64_t *)site->state += amount;
#endif
}

// The amounts differ, so that mistakes on one line do not cancel.
void __instrumentor_pre_basic_block(const struct instrumentor_site *site) {
  count(site, 1009 + (uint64_t)site->id);
}

void __instrumentor_post_call(const struct instrumentor_site *site) {
  count(site, 101);
}

void __instrumentor_pre_load(int64_t value_size, const struct instrumentor_site *site) {
  count(site, (uint64_t)value_size);
}

void __instrumentor_pre_branch(int64_t value, const struct instrumentor_site *site) {
  count(site, (uint64_t)value % 4);
}

#ifdef EDGES
void __instrumentor_pre_edge(int32_t successor, const struct instrumentor_site *site) {
  count(site, 13 + (uint64_t)successor);
}
#endif

void __instrumentor_post_module(const struct instrumentor_site *const *sites, int32_t num_sites) {
  for (int32_t i = 0; i < num_sites; i++)
    instrumentor_count(sites[i], plain, *(uint64_t *)sites[i]->state);
}
