#include "services/call_lines.h"

#include "services/mappings.h"
#include "services/paths.h"

bool call_lines_learn(Heap *heap, KnownOrigin **list, uintptr_t origin) {
  for (const KnownOrigin *each = *list; each; each = each->next)
    if (each->origin == origin)
      return false;
  KnownOrigin *added = heap_allocate(heap, sizeof *added);
  if (added) {
    *added = (KnownOrigin){*list, origin};
    *list = added;
  }
  return added;
}

void call_lines_forget(Heap *heap, KnownOrigin **list) {
  for (KnownOrigin *first; (first = *list);) {
    *list = first->next;
    heap_free(heap, first);
  }
}

static bool holds_site(const Mapping *mapping, const struct instrumentor_site *site) {
  return mapping && (uintptr_t)site >= mapping->first_byte && (uintptr_t)site <= mapping->last_byte;
}

bool call_lines_add(ToolThread *bound, StoreRow *row, const struct instrumentor_site *caller,
                    uintptr_t origin) {
  Track *track = &bound->track;
  Unwinder unwinder = paths_unwinder(bound->thread, track->process, (Registers){0});
  const Mapping *mapping = mapping_at(track->process, &unwinder.peeker, origin - 1);
  // If a library has called back, the start of our own file stands for a line that is not known.
  bool is_callers = holds_site(mapping, caller);
  if (!is_callers)
    mapping = mapping_at(track->process, &unwinder.peeker, (uintptr_t)__builtin_return_address(0));
  Lock lock;
  if (!mapping || !track_lock(track, &lock))
    return false;
  Ref place = mapping_place(track->process, mapping,
                            is_callers ? (uint32_t)(origin - 1 - mapping->bias) : 0, PLACE_OF_CALL);
  process_unlock(&lock);
  return place && track_callee(track, row, place);
}
