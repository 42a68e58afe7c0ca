#include "services/blocks.h"

// Neighbours share a shard, so that threads with heaps of their own seldom meet, and a table that
// is in use stays in the cache.
static BlockShard *shard_of(BlockTable *table, uint64_t address) {
  enum { NEIGHBOURHOOD_BITS = 20 };
  return &table->shards[(address >> NEIGHBOURHOOD_BITS) * GOLDEN_RATIO >> (64 - BLOCK_SHARD_BITS)];
}

enum { GROUP_SIZE = 7 };

typedef struct BlockGroup {
  union {
    struct {
      // For each block a byte of its hash, with the top bit set; or 0.
      uint8_t tags[GROUP_SIZE];
      // How many blocks have had to go past the group. Once that is the most, it stays so.
      uint8_t passed_count;
    };
    uint64_t word;
  };
  Block blocks[GROUP_SIZE];
} BlockGroup;

// A search for one address.
typedef struct {
  uint32_t group;
  uint8_t tag;
} Probe;

// Addresses in even steps would pile up under one multiplication alone.
static Probe probe_start(const BlockShard *shard, uint64_t address) {
  uint64_t hash = address * GOLDEN_RATIO;
  hash = (hash ^ hash >> 29) * GOLDEN_RATIO;
  return (Probe){(uint32_t)((hash >> 32) * shard->group_count >> 32), (uint8_t)(hash >> 24 | 0x80)};
}

static uint32_t group_after(const BlockShard *shard, uint32_t group) {
  return group + 1 == shard->group_count ? 0 : group + 1;
}

// The top bit of each byte that is this tag. Above the lowest, there may be false ones.
static uint64_t find_tags(const BlockGroup *group, uint8_t tag) {
  const uint64_t ones = UINT64_C(0x01010101010101), differences = group->word ^ tag * ones;
  return (differences - ones) & ~differences & ones << 7;
}

static unsigned first_found(uint64_t found) {
  return (unsigned)__builtin_ctzll(found) / 8;
}

// There must be room.
HOT void insert(BlockShard *shard, Probe probe, Block block) {
  BlockGroup *group = &shard->groups[probe.group];
  for (; !find_tags(group, 0);
       group = &shard->groups[probe.group = group_after(shard, probe.group)])
    group->passed_count += group->passed_count != UINT8_MAX;
  unsigned slot = first_found(find_tags(group, 0));
  group->blocks[slot] = block;
  group->tags[slot] = probe.tag;
  shard->count++;
}

static void undo_passing(BlockShard *shard, uint32_t home, uint32_t end) {
  for (; home != end; home = group_after(shard, home))
    shard->groups[home].passed_count -= shard->groups[home].passed_count != UINT8_MAX;
}

HOT Block remove_block(BlockShard *shard, Probe probe, uint64_t address) {
  for (uint32_t at = probe.group, left = shard->group_count; left;
       at = group_after(shard, at), left--) {
    BlockGroup *group = &shard->groups[at];
    for (uint64_t found = find_tags(group, probe.tag); found; found &= found - 1) {
      unsigned slot = first_found(found);
      if (LIKELY(group->blocks[slot].address == address)) {
        Block block = group->blocks[slot];
        group->tags[slot] = 0;
        shard->count--;
        undo_passing(shard, probe.group, at);
        return block;
      }
    }
    if (!group->passed_count)
      break;
  }
  return (Block){0};
}

#define FOR_EACH_BLOCK_IN(block, shard)                                                            \
  for (const BlockGroup *group = (shard)->groups; group != (shard)->groups + (shard)->group_count; \
       group++)                                                                                    \
    for (const Block *block = group->blocks; block != group->blocks + GROUP_SIZE; block++)         \
      if (group->tags[block - group->blocks])

static void empty(BlockShard *shard) {
  if (shard->groups)
    system_unmap(shard->groups, shard->group_count * sizeof(BlockGroup));
  shard->groups = NULL;
  shard->count = shard->group_count = 0;
}

// A fork may come at any moment, so the shard never claims more groups than it has.
__attribute__((noinline)) static bool grow(BlockShard *shard) {
  BlockShard old = *shard, larger = {0};
  size_t pages = old.group_count * sizeof(BlockGroup) / 5 * 7 / KIT_SMALL_PAGE_SIZE + 1;
  larger.group_count = (uint32_t)(pages * KIT_SMALL_PAGE_SIZE / sizeof(BlockGroup));
  larger.groups = system_map_memory(NULL, larger.group_count * sizeof(BlockGroup));
  if (!larger.groups)
    return false;
  FOR_EACH_BLOCK_IN (block, &old)
    insert(&larger, probe_start(&larger, block->address), *block);
  shard->groups = larger.groups;
  __atomic_store_n(&shard->group_count, larger.group_count, __ATOMIC_RELEASE);
  empty(&old);
  return true;
}

bool blocks_add(BlockTable *table, Block block, Block *replaced) {
  BlockShard *shard = shard_of(table, block.address);
  *replaced = (Block){0};
  if (!spin_lock(&shard->lock))
    return false;
  bool has_room = LIKELY(shard->count < shard->group_count * (GROUP_SIZE - 1)) || grow(shard);
  if (has_room) {
    Probe probe = probe_start(shard, block.address);
    *replaced = remove_block(shard, probe, block.address);
    insert(shard, probe, block);
  }
  spin_unlock(&shard->lock);
  return has_room;
}

HOT Block take_own(BlockTable *table, uint64_t address) {
  BlockShard *shard = shard_of(table, address);
  if (!spin_lock(&shard->lock))
    return (Block){0};
  Block block = remove_block(shard, probe_start(shard, address), address);
  spin_unlock(&shard->lock);
  return block;
}

__attribute__((noinline)) static Block take_inherited(BlockTable *table, uintptr_t address) {
  Block block = blocks_take(table, address);
  block.account = 0;
  return block;
}

Block blocks_take(BlockTable *table, uintptr_t address) {
  Block block = take_own(table, (Block){.address = address}.address);
  return LIKELY(block.address) || !table->inherited ? block
                                                    : take_inherited(table->inherited, address);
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
    FOR_EACH_BLOCK_IN (block, shard)
      if (all.items && all.count < most) {
        all.items[all.count] = *block;
        all.items[all.count++].account = each == table ? block->account : 0;
      }
    empty(shard);
  }
  if (all.items)
    sort(all.items, all.items + all.count);
  return all;
}
