#include "services/memory_map.h"

#include "core/text.h"

enum { WORD = sizeof(uintptr_t), BYTES_AT_ONCE = 1 << 16, PAGES_AT_ONCE = 1 << 12 };

typedef struct MemoryBuffers {
  uintptr_t words[BYTES_AT_ONCE / WORD];
  uint64_t pages[PAGES_AT_ONCE];
} MemoryBuffers;

// The files of the process are empty once its first thread has ended.
static void own_file(char path[LONGEST_NAME], const char *name) {
  bool is_first = SYSTEM(SYS_gettid) == SYSTEM(SYS_getpid);
  text_format(path, LONGEST_NAME, "/proc/%s/%s", is_first ? "self" : "thread-self", name);
}

static int open_own_file(const char *name) {
  char path[LONGEST_NAME];
  own_file(path, name);
  return system_open(AT_FDCWD, path, O_RDONLY);
}

static const char *next_field(const char *cursor) {
  cursor += text_span_until(cursor, " \n");
  return cursor + text_span(cursor, " ");
}

// A line is "START-END PERMISSIONS OFFSET DEVICE INODE NAME".
static void add_line(MemoryMap *map, const char *line) {
  Range range = {text_hexadecimal(line), text_hexadecimal(line + text_span_until(line, "-") + 1)};
  const char *permissions = next_field(line),
             *inode = next_field(next_field(next_field(permissions))), *name = next_field(inode);
  if (*permissions == 'r')
    ranges_add(map->heap, &map->readable, range);
  if (text_after(name, "[heap]"))
    map->data = (Range){map->data.end ? map->data.start : range.start, range.end};
  else if (text_after(permissions, "rw-p") && *inode == '0' && !text_after(name, "[stack"))
    ranges_add(map->heap, &map->anonymous, range);
}

bool memory_map_open(MemoryMap *map, Heap *heap) {
  *map = (MemoryMap){heap, .memory = open_own_file("mem"), .page_table = open_own_file("pagemap"),
                     .buffers = heap_allocate(heap, sizeof(MemoryBuffers))};
  char path[LONGEST_NAME];
  own_file(path, "maps");
  long length;
  char *text = file_read(heap, path, &length);
  for (const char *line = text; line && line < text + length;
       line += text_span_until(line, "\n") + 1)
    add_line(map, line);
  heap_free(heap, text);
  return map->memory >= 0 && map->buffers && map->readable.count && !map->readable.is_incomplete &&
         !map->anonymous.is_incomplete;
}

void memory_map_close(MemoryMap *map) {
  if (map->memory >= 0)
    SYSTEM(SYS_close, map->memory);
  if (map->page_table >= 0)
    SYSTEM(SYS_close, map->page_table);
  ranges_finish(map->heap, &map->readable);
  ranges_finish(map->heap, &map->anonymous);
  heap_free(map->heap, map->buffers);
}

// The first that ends after the address.
static const Range *first_reaching(const Ranges *ranges, uintptr_t address) {
  size_t low = 0;
  for (size_t high = ranges->count; low < high;)
    if (ranges->items[(low + high) / 2].end <= address)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  return ranges->items + low;
}

Range memory_map_find(const MemoryMap *map, uintptr_t address) {
  const Range *found = first_reaching(&map->readable, address);
  return found != map->readable.items + map->readable.count && range_holds(*found, address)
             ? *found
             : (Range){0};
}

typedef struct {
  MemoryMap *map;
  WordVisitor *visit;
  void *context;
} Visit;

static void read_words(const Visit *visit, uintptr_t start, uintptr_t end) {
  uintptr_t *words = visit->map->buffers->words;
  for (size_t size; start < end; start += size) {
    size = end - start < BYTES_AT_ONCE ? end - start : BYTES_AT_ONCE;
    long length = system_read_at(visit->map->memory, words, size, start);
    if (length > 0)
      visit->visit(visit->context, start, words, (size_t)length / WORD);
  }
}

// Programs set far more aside than they use, as for the stacks of threads.
static void read_used_pages(const Visit *visit, uintptr_t start, uintptr_t end) {
  const uint64_t is_present_or_swapped = UINT64_C(3) << 62;
  uintptr_t page_size = auxiliary_value(AT_PAGESZ);
  uint64_t *pages = visit->map->buffers->pages;
  while (end - start > BYTES_AT_ONCE) {
    uintptr_t page = start / page_size, left = (end - 1) / page_size + 1 - page;
    long length = system_read_at(visit->map->page_table, pages,
                                 (left < PAGES_AT_ONCE ? left : PAGES_AT_ONCE) * sizeof *pages,
                                 (uint64_t)page * sizeof *pages);
    if (length <= 0)
      break;
    for (size_t i = 0, count = (size_t)length / sizeof *pages; i < count;) {
      bool is_used = pages[i] & is_present_or_swapped;
      while (i < count && (bool)(pages[i] & is_present_or_swapped) == is_used)
        i++;
      uintptr_t next = (page + i) * page_size < end ? (page + i) * page_size : end;
      if (is_used)
        read_words(visit, start, next);
      start = next;
    }
  }
  read_words(visit, start, end);
}

void memory_map_visit(MemoryMap *map, Range range, WordVisitor *visit, void *context) {
  range = (Range){(range.start + WORD - 1) / WORD * WORD, range.end / WORD * WORD};
  for (const Range *each = first_reaching(&map->readable, range.start);
       range.start < range.end && each != map->readable.items + map->readable.count &&
       each->start < range.end;
       each++)
    read_used_pages(&(Visit){map, visit, context},
                    each->start > range.start ? each->start : range.start,
                    each->end < range.end ? each->end : range.end);
}
