// The executables and libraries that are loaded, to say where an instruction lies. But for the
// scan, this takes no lock, and so is safe in a signal handler.
#ifndef RT_SERVICES_MAPPINGS_H
#define RT_SERVICES_MAPPINGS_H

#include "services/peek.h"

enum { LONGEST_BUILD_ID = 32 };

// It lasts for ever, though the object may be unloaded.
typedef struct Mapping {
  struct Mapping *next;
  // Its code lies between these. The bias was added to the file's addresses when it was loaded.
  uintptr_t start, end, bias;
  // The index of its unwind tables, or 0; and the bounds of all that is loaded of it.
  uintptr_t unwind_index, first_byte, last_byte;
  // The same for the same file, wherever it is loaded.
  uint64_t hash;
  // These tell it from an object that comes to lie in its place.
  uint64_t name_hash;
  uintptr_t build_id_address;
  unsigned char build_id[LONGEST_BUILD_ID], build_id_size;
  bool is_executable;
  // See ResultCode.
  uint32_t modified;
  char identity[2 * LONGEST_BUILD_ID + 1], path[];
} Mapping;

// Notes all that are loaded. It calls the loader, and so must not have the process's lock.
void mappings_scan(Process *process);
// The mapping that has code at the address, or null. Before glibc 2.35, it knows only what a scan
// saw.
const Mapping *mapping_at(Process *process, Peeker *peeker, uintptr_t address);
// For an address in the mapping's file. It needs the lock, and is 0 if there is no room.
Ref mapping_place(Process *process, const Mapping *mapping, uint32_t address, uint32_t kind);

static inline bool mapping_holds(const Mapping *mapping, uintptr_t address) {
  return address - mapping->start < mapping->end - mapping->start;
}

#endif
