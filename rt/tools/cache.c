// Simulated cache misses for each line, function and object.
//
// Each thread has a first level of its own, and all share the last. Both drop the line that was
// used longest ago. Each line of memory has a version, which a write makes new for other threads.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(cache, accesses, misses, last_level_misses, taken_misses, memory_bytes);
INSTRUMENTOR_WEIGHT(misses);
INSTRUMENTOR_OPTION(gpu_enabled, false);

#if !INSTRUMENTOR_ON_GPU
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

INSTRUMENTOR_PERCENT(miss_rate, misses, accesses);
INSTRUMENTOR_TABLE(objects, (object object), misses, last_level_misses, taken_misses);
INSTRUMENTOR_TEXT_SETTING(first_level, "");
INSTRUMENTOR_TEXT_SETTING(last_level, "");
INSTRUMENTOR_NUMBER_SETTING(line_size, 0);
INSTRUMENTOR_FILTER(pre_access, "pointer_as == 0");

enum {
  SMALLEST_LINE = 32,
  LARGEST_LINE = 256,
  MOST_FIRST_LEVEL_LINES = 1 << 13,
  MOST_LAST_LEVEL_LINES = 1 << 26
};
enum { USUAL_LINE = 64, USUAL_SETS = 64 };
enum { RECENT_OBJECTS = 8, LARGE_OBJECT = 1 << 12 };
// What an access has come to.
enum { MISSED = 1, MISSED_LAST_LEVEL = 2, WAS_TAKEN = 4, FETCHED_TWO_LINES = 8 };

// A way holds a line's number above its version. That is odd once another thread than its writer
// has read it.
typedef uint64_t Way;
typedef uint16_t Version;
enum { VERSION_BITS = 16, IS_SHARED = 1 };

typedef struct {
  uint64_t sets, ways;
} Geometry;

typedef struct {
  uintptr_t start;
  size_t size;
  struct objects_row *row;
} Owner;

typedef struct {
  // The owners hold while these two are the process's.
  uint64_t large_frees;
  uint32_t epoch, next_owner;
  // The last level that its latest miss went to. If this changes, some library has a last level of
  // its own.
  const volatile Way *last_level;
  Owner owners[RECENT_OBJECTS];
  Way ways[MOST_FIRST_LEVEL_LINES];
} FirstLevel;

INSTRUMENTOR_THREAD_STATE(own_cache, FirstLevel);
// Its addresses are the numbers of lines.
INSTRUMENTOR_SHADOW(version_of, Version, 1);

static Geometry first_geometry, last_geometry;
static unsigned line_bits;
// Threads race for these, as they do in hardware.
static volatile Way *last_level_ways;
static _Atomic uint64_t large_frees, thread_count;
// Lines that are the newest of their sets, so that to use one changes nothing. Most accesses end
// here. It is filled only while there is one thread, whose geometry is a usual one.
static volatile uint64_t newest_lines[USUAL_SETS];
static bool is_geometry_usual;

// Each set has its newest way first. Returns what it had of the line, or 0.
static inline Way put_first(volatile Way *ways, Geometry geometry, uint64_t line, Version version) {
  uint64_t sets = geometry.sets, set = sets & (sets - 1) ? line % sets : line & (sets - 1);
  Way moved = line << VERSION_BITS | version, bare = line << VERSION_BITS;
  for (volatile Way *way = ways + set * geometry.ways, *end = way + geometry.ways; way != end;
       way++) {
    Way found = *way;
    *way = moved;
    if ((found ^ bare) >> VERSION_BITS == 0)
      return found;
    moved = found;
  }
  return 0;
}

static unsigned fetch(uint64_t line) {
  return put_first(last_level_ways, last_geometry, line, 0) ? MISSED : MISSED | MISSED_LAST_LEVEL;
}

__attribute__((noinline)) static unsigned use_among_threads(FirstLevel *cache, uint64_t line,
                                                            bool is_write) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  volatile Version *shared = version_of((const void *)(uintptr_t)line);
  Version version = shared ? *shared : 0;
  Way held = put_first(cache->ways, first_geometry, line, version);
  bool was_taken = held && (Version)(held | IS_SHARED) != (version | IS_SHARED);
  // Whoever misses a line shares it, and a write to a shared line makes the next version.
  Version next = !held || was_taken ? version | IS_SHARED : version;
  if (is_write && next & IS_SHARED)
    next++;
  if (shared && next != version)
    put_first(cache->ways, first_geometry, line, *shared = next);
  return was_taken ? MISSED | WAS_TAKEN : held ? 0 : fetch(line);
}

static inline unsigned use_line(FirstLevel *cache, uint64_t line, bool is_write) {
  volatile uint64_t *newest = &newest_lines[line % USUAL_SETS];
  if (thread_count > 1) {
    if (*newest)
      *newest = 0;
    return use_among_threads(cache, line, is_write);
  }
  if (is_geometry_usual)
    *newest = line;
  return put_first(cache->ways, first_geometry, line, 0) ? 0 : fetch(line);
}

static struct objects_row *row_of_owner(FirstLevel *cache, const char *pointer) {
  if (cache->large_frees != large_frees || cache->epoch != instrumentor_epoch()) {
    memset(cache->owners, 0, sizeof cache->owners);
    cache->large_frees = large_frees;
    cache->epoch = instrumentor_epoch();
  }
  for (const Owner *each = cache->owners; each != cache->owners + RECENT_OBJECTS; each++)
    if ((uintptr_t)pointer - each->start < each->size)
      return each->row;
  struct instrumentor_object object;
  instrumentor_object_at(pointer, &object);
  struct objects_row *row = objects(&object);
  // Nothing tells when a local goes.
  if (object.size >= LARGE_OBJECT && object.kind != INSTRUMENTOR_STACK_OBJECT)
    cache->owners[cache->next_owner++ % RECENT_OBJECTS] =
        (Owner){(uintptr_t)object.start, object.size, row};
  return row;
}

__attribute__((noinline)) static unsigned blame_owner(FirstLevel *cache, const char *pointer,
                                                      unsigned outcome) {
  if (cache->last_level && cache->last_level != last_level_ways)
    instrumentor_caution("A library hides this tool's variables, as a version script does, and so "
                         "has a last level of its own; its misses are rough");
  cache->last_level = last_level_ways;
  struct objects_row *row = row_of_owner(cache, pointer);
  row->misses++;
  row->last_level_misses += (outcome & MISSED_LAST_LEVEL) != 0;
  row->taken_misses += (outcome & WAS_TAKEN) != 0;
  return outcome;
}

// It is one access, even if it has two lines.
__attribute__((noinline)) static unsigned simulate(const char *pointer, size_t size,
                                                   bool is_write) {
  FirstLevel *cache = own_cache();
  if (!cache || !last_level_ways)
    return 0;
  uint64_t line = (uintptr_t)pointer >> line_bits;
  unsigned outcome = use_line(cache, line, is_write);
  if (((uintptr_t)pointer + size - 1) >> line_bits != line) {
    unsigned second = use_line(cache, line + 1, is_write);
    outcome |= second | (outcome & second & MISSED_LAST_LEVEL ? FETCHED_TWO_LINES : 0);
  }
  return outcome ? blame_owner(cache, pointer, outcome) : 0;
}

typedef struct {
  uint64_t accesses, misses, last_level_misses, taken_misses, second_lines;
} Counts;

static void add_outcome(Counts *counts, unsigned outcome) {
  counts->misses += outcome & MISSED;
  counts->last_level_misses += (outcome & MISSED_LAST_LEVEL) != 0;
  counts->taken_misses += (outcome & WAS_TAKEN) != 0;
  counts->second_lines += (outcome & FETCHED_TWO_LINES) != 0;
}

// Each of its lines is one access.
__attribute__((noinline)) static Counts simulate_block(const char *pointer, size_t size,
                                                       bool is_write) {
  Counts counts = {0};
  for (const char *end = pointer + size; pointer < end && last_level_ways; counts.accesses++) {
    add_outcome(&counts, simulate(pointer, 1, is_write));
    pointer += line_size - ((uintptr_t)pointer & (line_size - 1));
  }
  return counts;
}

void __instrumentor_pre_access(void *pointer, int64_t size, int8_t is_write,
                               const struct instrumentor_site *site) {
  uintptr_t address = (uintptr_t)pointer;
  Counts counts = {0};
  if (site->size && site->size <= SMALLEST_LINE) {
    instrumentor_count(site, accesses, 1);
    if (newest_lines[address / USUAL_LINE % USUAL_SETS] == (address + site->size - 1) / USUAL_LINE)
      return;
    add_outcome(&counts, simulate(pointer, site->size, is_write));
  } else {
    counts = simulate_block(pointer, (size_t)size, is_write);
    instrumentor_count(site, accesses, counts.accesses);
  }
  if (__builtin_expect(!counts.misses, true))
    return;
  instrumentor_count(site, misses, counts.misses);
  instrumentor_count(site, last_level_misses, counts.last_level_misses);
  instrumentor_count(site, taken_misses, counts.taken_misses);
  instrumentor_count(site, memory_bytes,
                     (counts.last_level_misses + counts.second_lines) << line_bits);
}

INSTRUMENTOR_ON_THREAD_START {
  if (++thread_count > 1)
    for (size_t i = 0; i < USUAL_SETS; i++)
      newest_lines[i] = 0;
}

INSTRUMENTOR_ON_FREE {
  if (size >= LARGE_OBJECT)
    large_frees++;
}

// The setting is as in "32K,8". Without one, the numbers are those of the machine's level.
static Geometry choose_geometry(const char *name, const char *setting, long size, long ways,
                                uint64_t most_lines) {
  char *end = "";
  uint64_t given_size = strtoull(setting, &end, 10);
  const char *units = "KMG", *unit = *end ? strchr(units, *end) : NULL;
  given_size <<= unit ? 10 * (unit - units + 1) : 0;
  end += unit != NULL;
  uint64_t given_ways = *end == ',' ? strtoull(end + 1, &end, 10) : 0;
  uint64_t lines = given_size / line_size;
  if (given_ways && !*end && lines >= given_ways && lines <= most_lines)
    return (Geometry){lines / given_ways, given_ways};
  if (*setting)
    instrumentor_finding(NULL,
                         "INSTRUMENTOR_CACHE_%s=%s is ignored; it takes a size of up to %lluK and "
                         "a number of ways, as in 32K,8",
                         name, setting, (unsigned long long)(most_lines * line_size >> 10));
  return (Geometry){(uint64_t)(size / ways) / line_size, (uint64_t)ways};
}

static long ask_machine(int question, long usual) {
  long answer = sysconf(question);
  return answer > 0 ? answer : usual;
}

INSTRUMENTOR_ON_PROCESS_START {
  int old_error = errno;
  if (line_size &&
      (line_size < SMALLEST_LINE || line_size > LARGEST_LINE || line_size & (line_size - 1))) {
    instrumentor_finding(NULL,
                         "INSTRUMENTOR_CACHE_LINE_SIZE is ignored; it takes 32, 64, 128 or 256");
    line_size = 0;
  }
  line_size = line_size ? line_size : (uint64_t)ask_machine(_SC_LEVEL1_DCACHE_LINESIZE, 64);
  line_bits = (unsigned)__builtin_ctzll(line_size);
  first_geometry =
      choose_geometry("FIRST_LEVEL", first_level, ask_machine(_SC_LEVEL1_DCACHE_SIZE, 32 << 10),
                      ask_machine(_SC_LEVEL1_DCACHE_ASSOC, 8), MOST_FIRST_LEVEL_LINES);
  last_geometry =
      choose_geometry("LAST_LEVEL", last_level, ask_machine(_SC_LEVEL3_CACHE_SIZE, 8 << 20),
                      ask_machine(_SC_LEVEL3_CACHE_ASSOC, 16), MOST_LAST_LEVEL_LINES);
  is_geometry_usual = line_size == USUAL_LINE && first_geometry.sets % USUAL_SETS == 0;
  last_level_ways = instrumentor_allocate(last_geometry.sets * last_geometry.ways * sizeof(Way));
  if (!last_level_ways)
    instrumentor_caution("There was no memory for the simulated cache, so no misses are counted");
  char text[320];
  snprintf(
      text, sizeof text,
      "Simulated with lines of %llu bytes, a first level of %llu KiB in %llu ways and a last of "
      "%llu KiB in %llu; it does not see libraries or crates that are not instrumented, "
      "but for C's string and I/O functions",
      (unsigned long long)line_size,
      (unsigned long long)(first_geometry.sets * first_geometry.ways * line_size >> 10),
      (unsigned long long)first_geometry.ways,
      (unsigned long long)(last_geometry.sets * last_geometry.ways * line_size >> 10),
      (unsigned long long)last_geometry.ways);
  instrumentor_caution(text);
  errno = old_error;
}
#else
void __instrumentor_pre_unreachable(void) {}
#endif
