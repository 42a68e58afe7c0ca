// Making a store, and making room in it. All of this needs the process's lock.
#ifndef RT_CORE_STORE_H
#define RT_CORE_STORE_H

#include "abi/store.h"
#include "core/log.h"

typedef struct {
  StoreView view;
  // Segments from this one on are in memory only. With no file, that is all of them.
  unsigned first_unsaved;
  HeldFile file;
  char name[LONGEST_NAME];
  Folder *folder;
  Log *log;
  // Other processes add to it too, each from its own seat.
  bool is_shared;
  uint32_t seat;
} Store;

// Each takes a Store that has only its folder and log set, and returns 0 or the failure.
// A file that does not exist yet.
long store_create(Store *store, const char *name, const ProcessIdentity *process);
// A file that any number of processes add to.
long store_join(Store *store, const char *name, const ProcessIdentity *process);
long store_create_in_memory(Store *store, const ProcessIdentity *process);

// The file's descriptor, which the store keeps, or the failure.
int store_descriptor(Store *store);
// A shared store is changed only between these two. The first is false if that cannot be done.
bool store_begin_changes(Store *store);
void store_end_changes(Store *store);

enum { CACHE_LINE = 64 };

// Zeroed, or 0 if there is no room. It is aligned to 16 bytes. What is as large as a cache line
// shares none.
Ref store_allocate(Store *store, uint64_t size);
// Finds or adds the entry with these bytes and this hash of them. 0 if there is no room.
Ref store_intern(Store *store, const void *bytes, size_t size, uint64_t hash);
Ref store_intern_text(Store *store, const char *text);
// Puts a finished object at the head of a list. Its `next` is its first member.
void store_link(Store *store, Ref *list, Ref object);

// Stops using the file. What still points into the store then reads zeros and does no harm.
void store_abandon(Store *store);
// For when nothing points into it any more.
void store_unmap(Store *store);

#endif
