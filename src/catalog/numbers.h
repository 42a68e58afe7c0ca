// The numbers that hooks receive. They are part of the ABI, and the same with every LLVM.
#ifndef CATALOG_NUMBERS_H
#define CATALOG_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  const char *name;
  int value;
} Number;

typedef struct {
  const char *title;
  // The runtime header declares `enum instrumentor_<tag>` with INSTRUMENTOR_<TAG>_<NAME>.
  const char *tag;
  const Number *items;
  size_t count;
  bool are_flags;
} NumberList;

extern const NumberList type_ids, opcodes, predicates, orderings, sync_scopes, numeric_flags,
    compare_flags, atomic_operations, block_kinds, base_pointer_kinds, categories;

// Null-terminated.
extern const NumberList *const number_lists[];

// Null if absent.
const Number *number_find(const NumberList *list, const char *name);

#endif
