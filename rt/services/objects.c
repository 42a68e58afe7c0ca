// A small object has a bit at its start. A larger one is listed in each cell whose first byte it
// holds. Neither is taken back when the object goes, so they only lead to a start, whose size
// decides.
#include "services/objects.h"

#include "core/bind.h"
#include "core/entry.h"
#include "core/life.h"

// The cells of each level are 256 times those of the one before, and smaller than its objects.
enum { SMALL_BITS = 12, SMALL = 1 << SMALL_BITS, LEVEL_BITS = 8, LEVEL_COUNT = 3, WORD_BITS = 64 };

typedef struct instrumentor_object Description;

// An entry is the address of a Description, or else a small block's size and path, and a low bit.
enum { IS_PACKED = 1, PACKED_SIZE_BITS = 31, PACKED_PATH_SHIFT = 32 };

typedef struct Objects {
  // From pages to their bits, and from cells to starts.
  Map pages, cells;
  // From starts.
  Map entries;
  // Holds the stretches of addresses in which some thread has had a local.
  Map stacks;
} Objects;

void objects_prepare(Process *process) {
  if (!process->services->objects && process->is_enabled)
    process->services->objects = heap_allocate(&process->heap, sizeof(Objects));
}

static uint64_t value_of(const Map *map, uint64_t key) {
  const uint64_t *slot = map_find(map, key);
  return slot ? __atomic_load_n(slot, __ATOMIC_ACQUIRE) : 0;
}

static bool put(Process *process, Map *map, uint64_t key, uint64_t value) {
  uint64_t *slot = map_slot(map, key, &process->heap);
  if (slot)
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
  return slot;
}

static uint64_t *bits_of_page(const Objects *objects, uintptr_t address) {
  return map_pointer(map_find(&objects->pages, address / SMALL));
}

static uint64_t *word_in(uint64_t *bits, uintptr_t address) {
  return &bits[address % SMALL / WORD_BITS];
}

static bool mark_start(Process *process, Objects *objects, uintptr_t start, uintptr_t end) {
  uint64_t *bits = map_fill_slot(map_slot(&objects->pages, start / SMALL, &process->heap),
                                 &process->heap, SMALL / 8);
  if (!bits)
    return false;
  __atomic_fetch_or(word_in(bits, start), UINT64_C(1) << start % WORD_BITS, __ATOMIC_RELAXED);
  for (uintptr_t at = start + 1; at < end; at += WORD_BITS - at % WORD_BITS) {
    bits = at % SMALL ? bits : bits_of_page(objects, at);
    uint64_t inside = (end - at < WORD_BITS ? (UINT64_C(1) << (end - at)) - 1 : UINT64_MAX)
                      << at % WORD_BITS;
    if (bits && *word_in(bits, at) & inside)
      __atomic_fetch_and(word_in(bits, at), ~inside, __ATOMIC_RELAXED);
  }
  return true;
}

static uint64_t cell_key(unsigned level, uintptr_t cell) {
  return (uint64_t)cell * LEVEL_COUNT + level;
}

static unsigned cell_bits(unsigned level) {
  return SMALL_BITS + level * LEVEL_BITS;
}

static bool add(Process *process, uintptr_t start, size_t size, uint64_t entry) {
  Objects *objects = process->services->objects;
  if (!objects || !size)
    return true;
  bool is_added = entry && put(process, &objects->entries, start, entry);
  if (size <= SMALL)
    return is_added && mark_start(process, objects, start, start + size);
  unsigned level = 0;
  while (level + 1 < LEVEL_COUNT && size >> cell_bits(level + 1))
    level++;
  for (uintptr_t cell = ((start - 1) >> cell_bits(level)) + 1;
       is_added && cell <= (start + size - 1) >> cell_bits(level); cell++)
    is_added = put(process, &objects->cells, cell_key(level, cell), start);
  return is_added;
}

// 0 if there is no memory.
static uint64_t describe(Process *process, Description model) {
  Description *description = heap_allocate(&process->heap, sizeof model);
  if (description)
    *description = model;
  return (uintptr_t)description;
}

void objects_add_block(const KitTool *kit, uintptr_t start, size_t size, uint32_t path) {
  Process *process = own_pages()->copy->process;
  uint64_t entry =
      size >> PACKED_SIZE_BITS
          ? describe(process, (Description){.size = size, INSTRUMENTOR_HEAP_OBJECT, path})
          : (uint64_t)path << PACKED_PATH_SHIFT | (uint64_t)size << 1 | IS_PACKED;
  if (!add(process, start, size, entry))
    bind_count_dropped(kit, DROP_FOR_MEMORY);
}

void objects_remove(uintptr_t start) {
  const Objects *objects = own_pages()->copy->process->services->objects;
  uint64_t *entry = objects ? map_find(&objects->entries, start) : NULL;
  if (entry)
    __atomic_store_n(entry, 0, __ATOMIC_RELEASE);
}

// A library's variables go with it, but later destructors may still use the executable's.
void __instrumentor_core_note_global(const void *start, size_t size, const char *name,
                                     const struct instrumentor_site *site) {
  const Copy *copy = life_own_copy();
  if (!copy || !copy->process->services->objects)
    return;
  if (size)
    add(copy->process, (uintptr_t)start, size,
        describe(copy->process, (Description){.size = size,
                                              INSTRUMENTOR_GLOBAL_OBJECT,
                                              .name = site->variable ? site->variable : name,
                                              site}));
  else if (!copy->is_permanent)
    objects_remove((uintptr_t)start);
}

void __instrumentor_core_note_stack(uintptr_t start, size_t size) {
  Process *process = own_pages()->copy->process;
  for (uintptr_t stretch = start >> STRETCH_BITS;
       process->services->objects && stretch <= (start + size) >> STRETCH_BITS; stretch++)
    put(process, &process->services->objects->stacks, stretch, true);
}

// The nearest before the address at which a small object has started, or 0.
static uintptr_t nearest_start(const Objects *objects, uintptr_t address) {
  uint64_t wanted = UINT64_MAX >> (WORD_BITS - 1 - address % WORD_BITS);
  uintptr_t page = address / SMALL * SMALL, at = address - address % WORD_BITS + WORD_BITS;
  for (int i = 0; i < 2; i++, at = page, page -= SMALL, wanted = UINT64_MAX)
    for (uint64_t *bits = bits_of_page(objects, page); bits && at != page; wanted = UINT64_MAX) {
      at -= WORD_BITS;
      uint64_t starts = __atomic_load_n(word_in(bits, at), __ATOMIC_RELAXED) & wanted;
      if (starts)
        return at + WORD_BITS - 1 - (unsigned)__builtin_clzll(starts);
    }
  return 0;
}

// NOLINTBEGIN(performance-no-int-to-ptr)
static bool try_start(const Objects *objects, uintptr_t start, uintptr_t address,
                      struct instrumentor_object *object) {
  uint64_t entry = start ? value_of(&objects->entries, start) : 0;
  Description found = entry && !(entry & IS_PACKED)
                          ? *(const Description *)(uintptr_t)entry
                          : (Description){.size = (uint32_t)entry >> 1,
                                          INSTRUMENTOR_HEAP_OBJECT,
                                          (uint32_t)(entry >> PACKED_PATH_SHIFT)};
  if (address - start >= found.size)
    return false;
  *object = found;
  object->start = (const char *)start;
  return true;
}

static bool find_local(const Locals *locals, uintptr_t address,
                       struct instrumentor_object *object) {
  size_t count = locals && range_holds(locals->span, address) ? locals->count : 0;
  // What lies deeper than there was room for would be searched for in vain.
  if (count > MOST_LOCALS && address < locals->items[MOST_LOCALS - 1].start)
    return false;
  for (size_t i = count < MOST_LOCALS ? count : MOST_LOCALS; i--;) {
    Local local = locals->items[i];
    if (address - local.start < local.size) {
      *object = (struct instrumentor_object){(const char *)local.start, local.size,
                                             INSTRUMENTOR_STACK_OBJECT,
                                             .name = local.site->variable, local.site};
      return true;
    }
  }
  return false;
}
// NOLINTEND(performance-no-int-to-ptr)

// An object that starts inside the address's cell holds the first byte of the next.
static bool find_lasting(const Objects *objects, uintptr_t address,
                         struct instrumentor_object *object) {
  bool is_found = try_start(objects, nearest_start(objects, address), address, object);
  for (unsigned i = 0; !is_found && i < 2 * LEVEL_COUNT; i++) {
    uint64_t key = cell_key(i / 2, (address >> cell_bits(i / 2)) + i % 2);
    is_found = try_start(objects, (uintptr_t)value_of(&objects->cells, key), address, object);
  }
  return is_found;
}

typedef struct {
  const Tool *tool;
  uintptr_t address;
  struct instrumentor_object *object;
} Search;

static void search_thread(uint64_t key, uint64_t thread, void *context) {
  (void)key;
  const Search *search = context;
  for (const ToolThread *each = ((const Thread *)map_pointer(&thread))->tools; each;
       each = each->next)
    if (each->tool == search->tool && !search->object->kind)
      find_local(tool_services(each)->locals, search->address, search->object);
}

bool __instrumentor_core_object_at(const KitTool *tool, uintptr_t *word, const void *address,
                                   struct instrumentor_object *object) {
  const ToolThread *thread = bound_tool(tool, word);
  if (thread && find_local(tool_services(thread)->locals, (uintptr_t)address, object))
    return true;
  *object = (struct instrumentor_object){0};
  const Process *process = thread ? thread->track.process : NULL;
  if (process && process->services->objects &&
      !find_lasting(process->services->objects, (uintptr_t)address, object) &&
      value_of(&process->services->objects->stacks, (uintptr_t)address >> STRETCH_BITS))
    map_visit(&process->recording->threads, search_thread,
              &(Search){thread->tool, (uintptr_t)address, object});
  return object->kind;
}
