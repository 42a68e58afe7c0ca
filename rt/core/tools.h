// Entering tools and modules in the store. All of this needs the process's lock.
#ifndef RT_CORE_TOOLS_H
#define RT_CORE_TOOLS_H

#include "core/process.h"

// Finds or adds the tool. The first one creates the store. Null if there is no memory.
Tool *tool_register(Process *process, const KitTool *kit);
// A sentence that reports show with the tool's numbers, once. Unlike the rest, it takes the lock.
__attribute__((format(printf, 3, 4))) void tool_add_caution(Process *process, Tool *tool,
                                                            const char *format, ...);
// Enters the tools that are known in a new recording.
void tools_record_again(Process *process);
// Makes the copy's hooks on calls run, or wait for `attach`, as the settings say.
void tools_set_gate(const Copy *copy);
// Another library's sites may come to lie where those of one that has stopped were.
void tools_change_salt(Process *process);

typedef struct {
  StoreModule *record;
  // The rest of a shared store's blocks, among which some may be left for our seat.
  Ref unclaimed_blocks;
} Module;

// Finds or adds the module with this count table. Null if there is no room.
Module *module_register(Process *process, const unsigned char *table, size_t table_size,
                        size_t counter_count);
// A block that no other thread uses. Null if there is no room.
StoreBlock *module_take_block(Process *process, Module *module, Ref thread);
// The hash that a KitModule's count table starts with.
uint64_t table_hash(const unsigned char *table);

#endif
