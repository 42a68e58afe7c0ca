// How often each line and function ran.
#include "core/counters.h"

const int32_t __instrumentor_site_state_size = sizeof(uint64_t);

// A line counts as its busiest part, which a block that repeats it cannot be.
void __instrumentor_pre_basic_block(const struct instrumentor_site *site) {
  if (site->flags & INSTRUMENTOR_SITE_IS_ENTRY ||
      (site->num_lines && !(site->flags & INSTRUMENTOR_SITE_REPEATS_LINES)))
    counter_add(site->state, 1);
}

// A call may throw or exit, so the lines after it have a counter of their own.
void __instrumentor_post_call(const struct instrumentor_site *site) {
  if (site->num_lines)
    counter_add(site->state, 1);
}

// Its site tells where the function is. The entry block counts its calls.
void __instrumentor_pre_function(const struct instrumentor_site *site) {
  (void)site;
}

#if !INSTRUMENTOR_ON_GPU

#include "core/memory.h"

const Tool tool = {.name = "coverage", .records_key = "records"};

typedef struct {
  struct instrumentor_line place;
  uint64_t count;
  // The function that this entry is in use for, counted from 1.
  int32_t owner;
} Line;

// A hash table of the current function's lines, and those lines in order.
typedef struct {
  Line *entries, **found;
  // The capacity is a power of two.
  size_t capacity, count;
  int32_t owner;
} Lines;

// A line that several blocks share ran as often as the busiest of them.
static void note_line(Lines *lines, struct instrumentor_line place, uint64_t count) {
  for (size_t index = place.line * (size_t)31 + (uintptr_t)place.function;; index++) {
    Line *line = &lines->entries[index & (lines->capacity - 1)];
    if (line->owner != lines->owner) {
      *line = (Line){place, 0, lines->owner};
      lines->found[lines->count++] = line;
    }
    if (line->place.line == place.line && line->place.file == place.file &&
        line->place.function == place.function) {
      line->count = count > line->count ? count : line->count;
      return;
    }
  }
}

static void write_count(struct instrumentor_line place, const char *key, uint64_t count) {
  record_begin();
  record_place(place.function, place.file, place.line);
  record_number(key, count);
  record_end();
}

static void write_function(Lines *lines, const struct instrumentor_site *site, uint64_t calls) {
  struct instrumentor_line start = {site->file, site->function, site->line};
  if (start.line)
    note_line(lines, start, calls);
  write_count(start, "calls", calls);
  for (size_t i = 0; i < lines->count; i++)
    write_count(lines->found[i]->place, "count", lines->found[i]->count);
  lines->count = 0;
  lines->owner++;
}

// A block's own counter is for the lines before those of its first call.
static size_t count_own_lines(const Module *module, int32_t index) {
  const struct instrumentor_site *site = module->sites[index];
  for (int32_t i = index + 1; site->hook == INSTRUMENTOR_HOOK_BASIC_BLOCK && i < module->count &&
                              module->sites[i]->hook == INSTRUMENTOR_HOOK_CALL;
       i++)
    if (module->sites[i]->num_lines)
      return (size_t)(module->sites[i]->lines - site->lines);
  return site->num_lines;
}

// Twice the room that the longest function needs.
static size_t table_capacity(const Module *module) {
  size_t capacity = 1, needed = 0;
  for (int32_t i = 0; i < module->count; i++) {
    needed += (size_t)module->sites[i]->num_lines + 1;
    while (capacity < 2 * needed)
      capacity *= 2;
    if (module->sites[i]->hook == INSTRUMENTOR_HOOK_FUNCTION)
      needed = 0;
  }
  return capacity;
}

// A function's sites are its blocks, each followed by its calls, and then its own.
void tool_drain_module(const Module *module) {
  Lines lines = {.capacity = table_capacity(module), .owner = 1};
  size_t size = lines.capacity * (sizeof(Line) + sizeof(Line *));
  lines.entries = memory_map(size);
  if (!lines.entries) {
    result_count_dropped((uint64_t)module->count);
    return;
  }
  lines.found = (Line **)(lines.entries + lines.capacity);
  uint64_t calls = 0;
  for (int32_t i = 0; i < module->count; i++) {
    const struct instrumentor_site *site = module->sites[i];
    uint64_t count = counter_take(site->state);
    for (size_t j = count_own_lines(module, i); j-- > 0;)
      note_line(&lines, site->lines[j], count);
    if (site->flags & INSTRUMENTOR_SITE_IS_ENTRY)
      calls = count;
    if (site->hook == INSTRUMENTOR_HOOK_FUNCTION)
      write_function(&lines, site, calls);
  }
  memory_unmap(lines.entries, size);
}

#endif
