#include "services/labels.h"

#include "abi/hash.h"
#include "core/text.h"
#include "services/state.h"

static Label *find_or_add(Process *process, uint64_t hash, struct instrumentor_site model) {
  uint64_t *slot = map_slot(&process->services->labels, hash, &process->heap), none = 0;
  if (!slot || map_pointer(slot))
    return map_pointer(slot);
  size_t size = strlen(model.function) + 1, file_size = strlen(model.file) + 1;
  Label *label = heap_allocate(&process->heap, sizeof *label + size + file_size);
  if (!label)
    return NULL;
  label->site = model;
  label->site.function = memcpy(label->name, model.function, size);
  label->site.file = memcpy(label->name + size, model.file, file_size);
  label->site.id = (int32_t)(hash >> 33);
  label->site.state = &label->place + 1;
  if (!__atomic_compare_exchange_n(slot, &none, (uintptr_t)label, false, __ATOMIC_ACQ_REL,
                                   __ATOMIC_ACQUIRE))
    heap_free(&process->heap, label);
  return map_pointer(slot);
}

Label *label_find(Process *process, const char *name, int32_t category) {
  return find_or_add(
      process, hash_string(hash_number(HASH_SEED, (uint64_t)category), name),
      (struct instrumentor_site){"", name, .hook = LABEL_HOOK, .flags = (uint32_t)category});
}

// The place that the store has for the site saves hashing its texts each time.
const struct instrumentor_site *label_copy_site(Process *process, uint32_t generation,
                                                const struct instrumentor_site *site) {
  Ref place = place_of(process, generation, site).ref;
  uint64_t *slot = place ? map_slot(&process->services->copied_sites,
                                    (uint64_t)generation << 32 | place, &process->heap)
                         : NULL;
  if (slot && !map_pointer(slot)) {
    uint64_t hash = hash_number(hash_string(hash_string(HASH_SEED, site->function), site->file),
                                (uint64_t)site->line << 32 | site->column);
    // Whichever its hook is, it is to be a line of the frame before it.
    Label *copy =
        find_or_add(process, hash,
                    (struct instrumentor_site){site->file, site->function, site->line, site->column,
                                               .hook = INSTRUMENTOR_HOOK_CALL});
    __atomic_store_n(slot, (uintptr_t)copy, __ATOMIC_RELEASE);
  }
  return map_pointer(slot);
}

Label *label_find_constant(Process *process, const char *name, int32_t category, uintptr_t salt) {
  uint64_t *slot = map_slot(&process->services->labels, (uintptr_t)name + salt, &process->heap);
  if (slot && !map_pointer(slot))
    __atomic_store_n(slot, (uintptr_t)label_find(process, name, category), __ATOMIC_RELEASE);
  return map_pointer(slot);
}
