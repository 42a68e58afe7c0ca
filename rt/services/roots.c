#include "services/roots.h"

#include "abi/c_library.h"
#include "core/dynamic.h"
#include "core/text.h"
#include "services/paths.h"
#include "services/waits.h"

static void note_last_word(void *end, uintptr_t address, const uintptr_t *words, size_t count) {
  while (count && !words[count - 1])
    count--;
  if (count)
    *(uintptr_t *)end = address + count * sizeof *words;
}

// An allocator takes more from brk than it needs. Later blocks come to lie in the rest, and what
// they leave there when they are freed must not count.
static Range used_part(MemoryMap *map, Range data) {
  enum { MOST_UNUSED = 1 << 20 };
  uintptr_t end = data.end - data.start > MOST_UNUSED ? data.end - MOST_UNUSED : data.start;
  memory_map_visit(map, (Range){end, data.end}, note_last_word, &end);
  return (Range){data.start, end};
}

void roots_add_earlier_memory(Heap *heap, Ranges *roots, bool is_late) {
  // Larger ones are a sanitizer's shadow.
  const uint64_t largest = UINT64_C(1) << 36;
  MemoryMap map;
  if (memory_map_open(&map, heap)) {
    ranges_add(heap, roots, used_part(&map, map.data));
    FOR_EACH_RANGE (range, &map.anonymous)
      if (is_late && range->end - range->start < largest)
        ranges_add(heap, roots, *range);
  } else {
    roots->is_incomplete = true;
  }
  memory_map_close(&map);
}

typedef struct {
  Heap *heap;
  Variables found;
} VariableSearch;

static int add_object(Object *object, size_t size, void *context) {
  (void)size;
  VariableSearch *search = context;
  FOR_EACH_SEGMENT (segment, object) {
    uintptr_t start = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
      ranges_add(search->heap, &search->found.ranges, (Range){start, start + segment->p_memsz});
    if (segment->p_type == PT_TLS)
      search->found.thread_local_size += segment->p_memsz + segment->p_align;
  }
  return false;
}

Variables roots_find_variables(Heap *heap) {
  VariableSearch search = {.heap = heap};
  imports()->dl_iterate_phdr(add_object, &search);
  return search.found;
}

// The C library's record of a thread lies on one side of its thread pointer, and its variables on
// the other. Only the first thread does not have them in its stack's mapping.
static Range storage_around(uintptr_t record, size_t size_of_variables) {
  enum { LARGEST_RECORD = 2304, ROOM_FOR_LATER_LIBRARIES = 4096 };
  size_t size = size_of_variables + ROOM_FOR_LATER_LIBRARIES;
#if defined(__x86_64__) || defined(__i386__)
  return (Range){record - size, record + LARGEST_RECORD};
#else
  return (Range){record - LARGEST_RECORD, record + size};
#endif
}

// Frames have gaps, with stale pointers in them that would hide lost blocks. So ours are left out.
// The frames of `exit` may have saved the program's registers, and are left out only if main has
// returned: then the C library has all the frames that follow.
__attribute__((noinline)) static uintptr_t find_own_stack_start(Thread *thread, Process *process) {
  Unwinder unwinder = paths_unwinder(thread, process, registers_here());
  uintptr_t after_ours = unwinder.registers.sp, after_library = 0;
  StackFrame frame;
  while (unwinder_next(&unwinder, &frame) && frame.cfa && stack_skips(&(Range){0}, frame.address))
    after_ours = frame.cfa;
  for (bool has_more = true; has_more && frame.mapping && names_c_library(frame.mapping->path);
       has_more = unwinder_next(&unwinder, &frame))
    after_library = frame.cfa;
  return after_library && unwinder.is_complete ? after_library : after_ours;
}

// A stack that the thread has left for a fiber's or a signal's is in use as a whole.
static void add_own_stack(const MemoryMap *map, ThreadRoots *found, Thread *thread,
                          Process *process) {
  uintptr_t start = find_own_stack_start(thread, process), home = stack_bounds_start().low;
  if (range_holds(memory_map_find(map, home), start)) {
    ranges_add(map->heap, &found->ranges, (Range){start, memory_map_find(map, home).end});
    return;
  }
  ranges_add(map->heap, &found->stacks, (Range){start, start});
  ranges_add(map->heap, &found->stacks, (Range){home, home});
}

// A thread's registers cannot be read without disturbing it. But calls save registers on the stack,
// so the part that it has left is likely to have copies, and all of the stack is taken.
static bool add_other_thread(const MemoryMap *map, ThreadRoots *found, unsigned id) {
  char path[sizeof "/proc/self/task/4294967295/syscall"];
  text_format(path, sizeof path, "/proc/self/task/%u/syscall", id);
  long length;
  char *line = file_read(map->heap, path, &length);
  // The C library has told the kernel of a list in its record of the thread.
  uintptr_t record = 0, size, addresses[2] = {line ? waits_parse_registers(line).sp : 0};
  // A first thread that has ended stays listed, with no registers.
  bool has_ended = line && text_after(line, "-1 0x0 0x0");
  heap_free(map->heap, line);
  if (has_ended || SYSTEM(SYS_get_robust_list, id, &record, &size) == -ESRCH)
    return true;
  if (id == (unsigned)SYSTEM(SYS_getpid)) {
    addresses[1] = auxiliary_value(AT_RANDOM);
    if (record)
      ranges_add(map->heap, &found->ranges, storage_around(record, found->size_of_variables));
  } else {
    addresses[1] = record;
  }
  for (const uintptr_t *address = addresses; address != addresses + 2; address++)
    if (*address)
      ranges_add(map->heap, &found->stacks, (Range){*address, *address});
  found->other_count++;
  return addresses[0] || addresses[1];
}

// As the kernel has it.
typedef struct {
  uint64_t inode, offset;
  uint16_t size;
  uint8_t type;
  char name[];
} FolderEntry;

bool roots_add_threads(const MemoryMap *map, ThreadRoots *found, Thread *thread, Process *process) {
  add_own_stack(map, found, thread, process);
  ranges_add(map->heap, &found->ranges, storage_around(thread_pointer(), found->size_of_variables));
  int folder = system_open(AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY);
  if (folder < 0)
    return false;
  bool has_all = true;
  _Alignas(FolderEntry) char entries[LONGEST_NAME];
  for (long size; (size = SYSTEM(SYS_getdents64, folder, entries, sizeof entries)) > 0;)
    for (const FolderEntry *entry = (const FolderEntry *)entries;
         (const char *)entry < entries + size;
         entry = (const FolderEntry *)((const char *)entry + entry->size)) {
      uint64_t id;
      if (text_scan_number(&(const char *){entry->name}, &id) && id != (uint64_t)SYSTEM(SYS_gettid))
        has_all &= add_other_thread(map, found, (unsigned)id);
    }
  SYSTEM(SYS_close, folder);
  return has_all;
}
