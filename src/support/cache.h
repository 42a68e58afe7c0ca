// Keeps what a compiler has made, for any number of processes.
#ifndef SUPPORT_CACHE_H
#define SUPPORT_CACHE_H

#include "support/text.h"

#include <time.h>

// Null if no folder can be had that only this user writes to. The caller frees it.
char *cache_folder(void);

typedef struct {
  // Null if there is no cache.
  char *path;
  // Where a new header would take the place of one that was read.
  Strings search_folders;
  // Files that change from now on may not be what the compiler read.
  struct timespec opened;
} CacheEntry;

// `source` is the file that `command` compiles.
CacheEntry cache_entry_open(const Strings *command, const char *source);
// False unless the files that it was made from, which `sources` then lists, are as they were.
bool cache_entry_read(const CacheEntry *entry, Strings *sources, Text *product);
void cache_entry_write(const CacheEntry *entry, const Strings *sources, const Text *product);
void cache_entry_finish(CacheEntry *entry);

#endif
