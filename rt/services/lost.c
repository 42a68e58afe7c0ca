#include "services/lost.h"

enum { WORD = sizeof(uintptr_t) };

typedef struct {
  const LostQuery *query;
  MemoryMap map;
  Blocks blocks;
  // A bit for each block, and the positions of those that are reached but not yet read.
  uint8_t *is_reached;
  uint32_t *pending;
  size_t pending_count;
  Range span;
  // Pointers often lead near where the last one did.
  size_t last_found;
  Range last_mapping;
} Search;

// A block of no bytes still has its address.
static Range range_of(const Block *block) {
  return (Range){(uintptr_t)block->address,
                 (uintptr_t)block->address + (block_size(block) ? block_size(block) : 1)};
}

// The last block that starts at or before the address, which lies within the span.
static size_t find_position(Search *search, uintptr_t address) {
  enum { NEAR = 8 };
  const Block *blocks = search->blocks.items;
  size_t low = search->last_found > NEAR ? search->last_found - NEAR : 0,
         high = search->last_found + NEAR;
  high =
      high < search->blocks.count && blocks[high].address > address ? high : search->blocks.count;
  low = blocks[low].address <= address ? low : 0;
  for (size_t count = high - low; count > 1; count -= count / 2)
    low += blocks[low + count / 2].address <= address ? count / 2 : 0;
  return search->last_found = low;
}

// `new T[0]` gets a block for only the count, which is 0, and returns the address after that.
static bool is_empty_array(const Block *block, uintptr_t address) {
  return block_size(block) == WORD && address == (uintptr_t)block->address + WORD &&
         !((const uintptr_t *)address)[-1]; // NOLINT(performance-no-int-to-ptr)
}

static const Block *block_at(Search *search, uintptr_t address) {
  if (!range_holds(search->span, address))
    return NULL;
  const Block *block = &search->blocks.items[find_position(search, address)];
  return range_holds(range_of(block), address) || is_empty_array(block, address) ? block : NULL;
}

static bool is_reached(const Search *search, const Block *block) {
  size_t position = (size_t)(block - search->blocks.items);
  return search->is_reached[position / 8] >> position % 8 & 1;
}

static void reach(Search *search, const Block *block) {
  if (!block || is_reached(search, block))
    return;
  size_t position = (size_t)(block - search->blocks.items);
  search->is_reached[position / 8] |= (uint8_t)(1U << position % 8);
  search->pending[search->pending_count++] = (uint32_t)position;
}

// glibc lets a block use the first word of the next chunk's header. So its pointer to a free chunk
// that follows a block of 24 bytes is also the address of that block's last word.
static bool may_be_next_header(const Block *block, uintptr_t pointer) {
  return pointer != block->address && pointer % (2 * (uintptr_t)WORD) == 0 &&
         pointer + WORD >= range_of(block).end;
}

// The kernel joins neighbouring mappings, so a root such as a stack may hold blocks or our own
// memory. Pointers from those do not count.
static bool counts_as_root(Search *search, uintptr_t source, const Block *target,
                           uintptr_t pointer) {
  const Block *holder = block_at(search, source);
  return (!holder || holder->is_root) && !heap_holds(&search->query->process->heap, source) &&
         !(may_be_next_header(target, pointer) &&
           ranges_find(search->query->allocators, source).end);
}

static void visit_root(void *context, uintptr_t address, const uintptr_t *words, size_t count) {
  Search *search = context;
  for (size_t i = 0; i < count; i++) {
    const Block *target = block_at(search, words[i]);
    if (target && !is_reached(search, target) &&
        counts_as_root(search, address + i * WORD, target, words[i]))
      reach(search, target);
  }
}

static void visit_block(void *search, uintptr_t address, const uintptr_t *words, size_t count) {
  (void)address;
  for (size_t i = 0; i < count; i++)
    reach(search, block_at(search, words[i]));
}

// No thread can free the block meanwhile, so the usual one is read in place.
static void read_block(Search *search, const Block *block) {
  enum { LARGEST_READ_IN_PLACE = 1 << 16 };
  Range range = {(uintptr_t)block->address, (uintptr_t)block->address + block_size(block)};
  if (!range_holds(search->last_mapping, range.start))
    search->last_mapping = memory_map_find(&search->map, range.start);
  if (block->is_root)
    memory_map_visit(&search->map, range, visit_root, search);
  else if (range.end > search->last_mapping.end || range.start % WORD ||
           block_size(block) > LARGEST_READ_IN_PLACE)
    memory_map_visit(&search->map, range, visit_block, search);
  else // NOLINTNEXTLINE(performance-no-int-to-ptr)
    visit_block(search, range.start, (const uintptr_t *)range.start, block_size(block) / WORD);
}

static void visit_roots(Search *search, const Ranges *roots) {
  FOR_EACH_RANGE (root, roots)
    memory_map_visit(&search->map, *root, visit_root, search);
}

static void mark(Search *search, const ThreadRoots *threads) {
  const Block *first = search->blocks.items, *end = first + search->blocks.count;
  for (const Block *block = first; block != end; block++) {
    uintptr_t limit = range_of(block).end + 1;
    search->span =
        (Range){(uintptr_t)first->address, limit > search->span.end ? limit : search->span.end};
    if (block->is_root)
      reach(search, block);
  }
  visit_roots(search, &search->query->variables->ranges);
  visit_roots(search, &threads->ranges);
  visit_roots(search, search->query->earlier_memory);
  visit_roots(search, search->query->mappings);
  FOR_EACH_RANGE (stack, &threads->stacks)
    if (block_at(search, stack->start))
      reach(search, block_at(search, stack->start));
    else
      memory_map_visit(&search->map, memory_map_find(&search->map, stack->start), visit_root,
                       search);
  while (search->pending_count)
    read_block(search, first + search->pending[--search->pending_count]);
}

static Blocks keep_unreached(const Search *search) {
  Blocks lost = {search->blocks.items, 0};
  for (size_t i = 0; i < search->blocks.count; i++)
    if (!is_reached(search, &lost.items[i]) && lost.items[i].account)
      lost.items[lost.count++] = lost.items[i];
  return lost;
}

LostAnswer lost_find(const LostQuery *query) {
  Heap *heap = &query->process->heap;
  ThreadRoots threads = {.size_of_variables = query->variables->thread_local_size};
  Search search = {.query = query};
  blocks_hold(query->table);
  search.blocks = blocks_drain(heap, query->table);
  search.is_reached = heap_allocate(heap, search.blocks.count / 8 + 1);
  search.pending = heap_allocate(heap, search.blocks.count * sizeof *search.pending);
  bool can_tell = memory_map_open(&search.map, heap) &&
                  roots_add_threads(&search.map, &threads, query->thread, query->process) &&
                  search.blocks.items && search.is_reached && search.pending &&
                  !query->variables->ranges.is_incomplete && !threads.ranges.is_incomplete &&
                  !threads.stacks.is_incomplete && !query->earlier_memory->is_incomplete &&
                  !query->mappings->is_incomplete;
  if (can_tell && search.blocks.count)
    mark(&search, &threads);
  blocks_let_go(query->table);
  LostAnswer answer = {can_tell ? keep_unreached(&search) : (Blocks){0}, threads.other_count};
  heap_free(heap, can_tell ? NULL : search.blocks.items);
  heap_free(heap, search.is_reached);
  heap_free(heap, search.pending);
  memory_map_close(&search.map);
  ranges_finish(heap, &threads.ranges);
  ranges_finish(heap, &threads.stacks);
  return answer;
}
