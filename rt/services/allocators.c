#include "services/allocators.h"

#if UINTPTR_MAX == UINT32_MAX
#define MANGLED_SIZE "j"
#else
#define MANGLED_SIZE "m"
#endif

const Allocator *allocator_at(unsigned position) {
  static const Allocator allocators[] = {ALLOCATORS(ALLOCATOR_ROW, MANGLED_SIZE)};
  return &allocators[position];
}
