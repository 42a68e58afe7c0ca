// The blocks that are in use, by their addresses. Each takes between 20 and 29 bytes.
#ifndef RT_SERVICES_BLOCKS_H
#define RT_SERVICES_BLOCKS_H

#include "services/spin_lock.h"

// A zeroed one is none. The address is shifted, so that no search for pointers takes it for one.
typedef struct Block {
  uint64_t size_high : 15;
  // Whatever points to it, it counts as reachable: what the C library keeps for libraries and
  // threads.
  uint64_t is_root : 1;
  uint64_t address : 48;
  uint32_t size_low;
  // The number of its account, or 0 if no tool was told of it.
  uint32_t account;
} Block;

static inline Block block_make(uintptr_t address, uint64_t size, uint32_t account, bool is_root) {
  return (Block){size >> 32, is_root, address, (uint32_t)size, account};
}

static inline size_t block_size(const Block *block) {
  return (size_t)((uint64_t)block->size_high << 32 | block->size_low);
}

enum { BLOCK_SHARD_BITS = 8, BLOCK_SHARDS = 1 << BLOCK_SHARD_BITS };

// A hash table of groups of blocks. A block whose group is full goes to a later one.
typedef struct {
  SpinLock lock;
  struct BlockGroup *groups;
  uint32_t count, group_count;
  char padding[CACHE_LINE - 2 * sizeof(uintptr_t) - 2 * sizeof(uint32_t)];
} BlockShard;

// A zeroed one is empty.
typedef struct BlockTable {
  BlockShard shards[BLOCK_SHARDS];
  // In a forked child: the blocks of its parent, which the child's tools were not told of.
  struct BlockTable *inherited;
} BlockTable;

// False if there is no memory. A block that had the same address goes to `replaced`.
bool blocks_add(BlockTable *table, Block block, Block *replaced);
// Takes the block out, or gives none.
Block blocks_take(BlockTable *table, uintptr_t address);
// Starts a table in a forked child, in which no other thread is left. Null if there is no memory.
BlockTable *blocks_inherit(Heap *heap, BlockTable *parents);

typedef struct {
  Block *items;
  size_t count;
} Blocks;

// Until the table is let go, no block of it can be freed.
void blocks_hold(BlockTable *table);
void blocks_let_go(BlockTable *table);
// Empties it.
void blocks_forget(BlockTable *table);
// Moves them all to a list in the order of their addresses, whose items are the caller's to free.
// The table must be held. If there is no memory, the items are null and the blocks are forgotten.
Blocks blocks_drain(Heap *heap, BlockTable *table);

#endif
