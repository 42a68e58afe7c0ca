#include "services/labels.h"

#include "abi/hash.h"
#include "core/text.h"
#include "services/state.h"

Label *label_find(Process *process, const char *name, int32_t category) {
  uint64_t hash = hash_string(hash_number(HASH_SEED, (uint64_t)category), name), none = 0;
  uint64_t *slot = map_slot(&process->services->labels, hash, &process->heap);
  if (!slot || map_pointer(slot))
    return map_pointer(slot);
  size_t size = strlen(name) + 1;
  Label *label = heap_allocate(&process->heap, sizeof *label + size);
  if (!label)
    return NULL;
  label->site = (struct instrumentor_site){.function = memcpy(label->name, name, size),
                                           .file = label->name + size - 1,
                                           .id = (int32_t)(hash >> 33),
                                           .state = &label->place + 1,
                                           .hook = LABEL_HOOK,
                                           .flags = (uint32_t)category};
  if (!__atomic_compare_exchange_n(slot, &none, (uintptr_t)label, false, __ATOMIC_ACQ_REL,
                                   __ATOMIC_ACQUIRE))
    heap_free(&process->heap, label);
  return map_pointer(slot);
}

Label *label_find_constant(Process *process, const char *name, int32_t category, uintptr_t salt) {
  uint64_t *slot = map_slot(&process->services->labels, (uintptr_t)name + salt, &process->heap);
  if (slot && !map_pointer(slot))
    __atomic_store_n(slot, (uintptr_t)label_find(process, name, category), __ATOMIC_RELEASE);
  return map_pointer(slot);
}
