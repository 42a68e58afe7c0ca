#include "services/blocks.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

// Neighbours share a shard, so that threads with heaps of their own seldom meet, and a table that
// is in use stays in the cache.
static BlockShard *shard_of(BlockTable *table, uint64_t address) {
  enum { NEIGHBOURHOOD_BITS = 20 };
  return &table->shards[(address >> NEIGHBOURHOOD_BITS) * GOLDEN_RATIO >> (64 - BLOCK_SHARD_BITS)];
}

// Addresses in even steps would pile up under one multiplication alone.
static uint32_t home_of(const BlockShard *shard, uint64_t address) {
  uint64_t hash = address * GOLDEN_RATIO;
  hash = (hash ^ hash >> 29) * GOLDEN_RATIO;
  return (uint32_t)((hash >> 32) * shard->capacity >> 32);
}

static uint32_t slot_after(const BlockShard *shard, uint32_t slot) {
  return slot + 1 == shard->capacity ? 0 : slot + 1;
}

// That of the block, or the free one in which it would be.
static uint32_t find_slot(const BlockShard *shard, uint64_t address) {
  uint32_t slot = home_of(shard, address);
  while (shard->slots[slot].address && shard->slots[slot].address != address)
    slot = slot_after(shard, slot);
  return slot;
}

// A fork may come at any moment, so the shard never claims more slots than it has.
static bool grow(BlockShard *shard) {
  enum { SLOTS_IN_PAGE = KIT_SMALL_PAGE_SIZE / sizeof(Block) };
  BlockShard old = *shard, larger = {0};
  larger.capacity = (old.capacity / SLOTS_IN_PAGE * 3 / 2) * SLOTS_IN_PAGE;
  larger.capacity = larger.capacity > old.capacity ? larger.capacity : old.capacity + SLOTS_IN_PAGE;
  larger.slots = system_map_memory(NULL, larger.capacity * sizeof(Block));
  if (!larger.slots)
    return false;
  for (const Block *block = old.slots; block != old.slots + old.capacity; block++)
    if (block->address)
      larger.slots[find_slot(&larger, block->address)] = *block;
  shard->slots = larger.slots;
  __atomic_store_n(&shard->capacity, larger.capacity, __ATOMIC_RELEASE);
  if (old.slots)
    system_unmap(old.slots, old.capacity * sizeof(Block));
  return true;
}

bool blocks_add(BlockTable *table, Block block, Block *replaced) {
  BlockShard *shard = shard_of(table, block.address);
  *replaced = (Block){0};
  if (!spin_lock(&shard->lock))
    return false;
  bool has_room = LIKELY(shard->count < shard->capacity / 5 * 4) || grow(shard);
  if (has_room) {
    Block *slot = &shard->slots[find_slot(shard, block.address)];
    *replaced = *slot;
    shard->count += !slot->address;
    *slot = block;
  }
  spin_unlock(&shard->lock);
  return has_room;
}

static uint32_t distance(const BlockShard *shard, uint32_t from, uint32_t to) {
  return to >= from ? to - from : to + shard->capacity - from;
}

// Later blocks move into the gap, unless that would put them before their homes.
static void close_gap(BlockShard *shard, uint32_t gap) {
  for (uint32_t slot = slot_after(shard, gap); shard->slots[slot].address;
       slot = slot_after(shard, slot))
    if (distance(shard, home_of(shard, shard->slots[slot].address), slot) >=
        distance(shard, gap, slot)) {
      shard->slots[gap] = shard->slots[slot];
      gap = slot;
    }
  shard->slots[gap] = (Block){0};
  shard->count--;
}

static Block take_own(BlockTable *table, uint64_t address) {
  BlockShard *shard = shard_of(table, address);
  Block block = {0};
  if (!spin_lock(&shard->lock))
    return block;
  uint32_t slot = shard->count ? find_slot(shard, address) : 0;
  if (shard->count && shard->slots[slot].address) {
    block = shard->slots[slot];
    close_gap(shard, slot);
  }
  spin_unlock(&shard->lock);
  return block;
}

Block blocks_take(BlockTable *table, uintptr_t address) {
  Block block = take_own(table, (Block){.address = address}.address);
  while (!block.address && (table = table->inherited)) {
    block = take_own(table, (Block){.address = address}.address);
    block.account = 0;
  }
  return block;
}

#define FOR_EACH_SHARD(shard, table)                                                               \
  for (BlockTable *each = table; each; each = each->inherited)                                     \
    for (BlockShard *shard = each->shards; shard != each->shards + BLOCK_SHARDS; shard++)

BlockTable *blocks_inherit(Heap *heap, BlockTable *parents) {
  BlockTable *table = heap_allocate(heap, sizeof *table);
  blocks_let_go(parents);
  if (table)
    table->inherited = parents;
  return table;
}

void blocks_hold(BlockTable *table) {
  FOR_EACH_SHARD (shard, table)
    spin_lock(&shard->lock);
}

void blocks_let_go(BlockTable *table) {
  FOR_EACH_SHARD (shard, table)
    spin_unlock(&shard->lock);
}

static void empty(BlockShard *shard) {
  if (shard->slots)
    system_unmap(shard->slots, shard->capacity * sizeof(Block));
  shard->slots = NULL;
  shard->count = shard->capacity = 0;
}

void blocks_forget(BlockTable *table) {
  blocks_hold(table);
  FOR_EACH_SHARD (shard, table)
    empty(shard);
  blocks_let_go(table);
}

// A quicksort, for which the order of a hash table is as good as random.
static void sort(Block *first, Block *end) {
  while (end - first > 1) {
    uint64_t pivot = first[(end - first - 1) / 2].address;
    Block *low = first, *high = end - 1;
    for (;; low++, high--) {
      while (low->address < pivot)
        low++;
      while (high->address > pivot)
        high--;
      if (low >= high)
        break;
      Block moved = *low;
      *low = *high;
      *high = moved;
    }
    // Only the smaller part takes stack.
    Block *middle = high + 1;
    bool is_first_smaller = middle - first < end - middle;
    sort(is_first_smaller ? first : middle, is_first_smaller ? middle : end);
    *(is_first_smaller ? &first : &end) = middle;
  }
}

// The list's pages are touched only as those of the shards are given back.
Blocks blocks_drain(Heap *heap, BlockTable *table) {
  size_t most = 0;
  FOR_EACH_SHARD (shard, table)
    most += shard->count;
  Blocks all = {heap_allocate(heap, most * sizeof(Block)), 0};
  FOR_EACH_SHARD (shard, table) {
    for (uint32_t i = 0; all.items && i < shard->capacity && all.count < most; i++)
      if (shard->slots[i].address) {
        all.items[all.count] = shard->slots[i];
        all.items[all.count++].account = each == table ? shard->slots[i].account : 0;
      }
    empty(shard);
  }
  if (all.items)
    sort(all.items, all.items + all.count);
  return all;
}
