// How well the lanes of a GPU's wavefronts work together, for each source line. All lanes work out
// the same figures, and the first of them counts.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(lanes, wasted, cache_lines, least_cache_lines, bank_conflicts, branches,
                  divergent_branches, active_lanes, lanes);
INSTRUMENTOR_OPTION(host_enabled, false);
INSTRUMENTOR_FILTER(pre_load, "site.object != \"stack\"");
INSTRUMENTOR_FILTER(pre_store, "site.object != \"stack\"");

enum { CACHE_LINE = 128, BANKS = 32, BANK_WIDTH = 4 };
enum { GENERIC_SPACE = 0, GLOBAL_SPACE = 1, SHARED_SPACE = 3 };

static uint32_t first_of(uint64_t voters) {
  return (uint32_t)__builtin_ctzll(voters);
}

static bool counts_for_all(const struct instrumentor_site *site, uint64_t active) {
  if (instrumentor_lane_id() != first_of(active))
    return false;
  instrumentor_count(site, active_lanes, (uint64_t)__builtin_popcountll(active));
  instrumentor_count(site, lanes, instrumentor_lane_count());
  return true;
}

// Each round takes one lane's value, and strikes out all lanes that have it.
static uint64_t distinct(uint64_t value, uint64_t active) {
  uint64_t count = 0;
  for (uint64_t left = active; left; count++)
    left &= ~instrumentor_ballot(value == instrumentor_read_lane(value, first_of(left)));
  return count;
}

// A value can lie across the end of a line. That next line counts unless another value starts in
// it.
static uint64_t lines_touched(uint64_t address, uint64_t size, uint64_t active) {
  uint64_t first = address / CACHE_LINE, last = (address + size - 1) / CACHE_LINE, count = 0;
  for (uint64_t starts = active, ends = instrumentor_ballot(last != first); starts | ends;
       count++) {
    uint64_t line = starts ? instrumentor_read_lane(first, first_of(starts))
                           : instrumentor_read_lane(last, first_of(ends));
    starts &= ~instrumentor_ballot(first == line);
    ends &= ~instrumentor_ballot(last == line);
  }
  return count;
}

static void count_lines(const struct instrumentor_site *site, uint64_t address, uint64_t size) {
  uint64_t active = instrumentor_ballot(true), touched = lines_touched(address, size, active),
           least = (distinct(address, active) * size + CACHE_LINE - 1) / CACHE_LINE;
  least = least < touched ? least : touched;
  if (counts_for_all(site, active)) {
    instrumentor_count(site, cache_lines, touched);
    instrumentor_count(site, least_cache_lines, least);
    instrumentor_count(site, wasted, touched - least);
  }
}

// As many lanes are served at once as fill the banks. They need as many passes as the busiest bank
// has distinct words; lanes that want the same word get it in one.
static void count_conflicts(const struct instrumentor_site *site, uint64_t address, uint64_t size) {
  uint64_t width = size < BANK_WIDTH ? BANK_WIDTH : size,
           at_once = width < BANKS * BANK_WIDTH ? BANKS * BANK_WIDTH / width : 1;
  uint64_t active = instrumentor_ballot(true), word = address / width, conflicts = 0;
  for (uint64_t left = active; left;) {
    uint64_t served =
                 instrumentor_ballot(instrumentor_lane_id() / at_once == first_of(left) / at_once),
             passes = 0;
    for (uint64_t waiting = served; waiting;) {
      uint64_t other = instrumentor_read_lane(word, first_of(waiting));
      passes += other % at_once == word % at_once;
      waiting &= ~instrumentor_ballot(word == other);
    }
    for (uint64_t most = 1; instrumentor_ballot(passes > most) & served; most++)
      conflicts++;
    left &= ~served;
  }
  if (counts_for_all(site, active)) {
    instrumentor_count(site, bank_conflicts, conflicts);
    instrumentor_count(site, wasted, conflicts);
  }
}

static void count_access(const struct instrumentor_site *site, void *pointer, int64_t size) {
  if (size && site->address_space == SHARED_SPACE)
    count_conflicts(site, (uintptr_t)pointer, (uint64_t)size);
  else if (size && (site->address_space == GLOBAL_SPACE || site->address_space == GENERIC_SPACE))
    count_lines(site, (uintptr_t)pointer, (uint64_t)size);
}

void __instrumentor_pre_load(void *pointer, int64_t value_size,
                             const struct instrumentor_site *site) {
  count_access(site, pointer, value_size);
}

void __instrumentor_pre_store(void *pointer, int64_t value_size,
                              const struct instrumentor_site *site) {
  count_access(site, pointer, value_size);
}

// Values that no case of a switch has all go the same way.
void __instrumentor_pre_branch(int64_t value, const int64_t *case_values, int32_t num_cases,
                               const struct instrumentor_site *site) {
  uint64_t active = instrumentor_ballot(true), way = num_cases ? 0 : (uint64_t)value;
  for (int32_t i = 0; i < num_cases; i++)
    way = case_values[i] == value ? (uint64_t)i + 1 : way;
  bool diverges = instrumentor_ballot(way != instrumentor_read_lane(way, first_of(active)));
  if (counts_for_all(site, active)) {
    instrumentor_count(site, branches, 1);
    instrumentor_count(site, divergent_branches, diverges);
    instrumentor_count(site, wasted, diverges);
  }
}
