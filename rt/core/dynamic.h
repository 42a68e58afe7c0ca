// The tables that the loader has for an executable or library.
#ifndef RT_CORE_DYNAMIC_H
#define RT_CORE_DYNAMIC_H

#include "core/anchor.h"

typedef struct dl_phdr_info Object;

#define FOR_EACH_SEGMENT(segment, object)                                                          \
  for (const ElfW(Phdr) *segment = (object)->dlpi_phdr;                                            \
       segment != (object)->dlpi_phdr + (object)->dlpi_phnum; segment++)

static inline bool segment_holds(const Object *object, const ElfW(Phdr) * segment,
                                 uintptr_t address) {
  return address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz;
}

// The loaded segment that holds the address, or null.
const ElfW(Phdr) * object_segment_at(const Object *object, uintptr_t address);
// The number under a tag of the dynamic section, or 0.
uintptr_t object_number(const Object *object, long tag);
// The same for a tag that gives an address.
void *object_table(const Object *object, long tag);
// The next symbol that the object defines under the name, after `last` unless that is null. There
// may be one for each version.
ElfW(Sym) * object_definition(const Object *object, const char *name, const ElfW(Sym) * last);
// An executable that is not position-independent may give a library's function the address of a
// stub of its own. 0 if it does not.
uintptr_t object_stub(const Object *object, const char *name);

#endif
