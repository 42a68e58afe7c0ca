#include "services/mentions.h"

#include "core/places.h"
#include "core/text.h"

uint32_t mention_list_places(Process *process, const Path *path, Ref *places) {
  uint32_t depth = 0;
  for (; path && depth < DEEPEST_MENTION; path = path->caller)
    places[depth++] = path->step.site
                          ? place_record(process, path->step.site).ref
                          : mapping_place(process, path->step.mapping, path->step.address,
                                          path->holds_site ? PLACE_OF_SAME_FRAME : PLACE_OF_CODE);
  return depth;
}

Ref mention_record_places(Process *process, const char *text, const struct instrumentor_site *site,
                          const Ref *places, uint32_t depth) {
  Store *store = &process->recording->store;
  Ref ref = store_allocate(store, sizeof(StoreMention) + depth * sizeof(Ref));
  if (!ref)
    return 0;
  StoreMention *mention = store_at(&store->view, ref);
  *mention = (StoreMention){0, store_intern_text(store, text),
                            site ? place_record(process, site).ref : 0, depth};
  memcpy(mention->path, places, depth * sizeof(Ref));
  return ref;
}

Ref mention_record(Process *process, const char *text, const struct instrumentor_site *site,
                   const Path *path) {
  Ref places[DEEPEST_MENTION];
  return mention_record_places(process, text, site, places,
                               mention_list_places(process, path, places));
}
