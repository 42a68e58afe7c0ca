#include "core/places.h"

#include "abi/hash.h"
#include "core/services.h"

Ref place_intern(Store *store, StorePlace place) {
  // The seed keeps a place from ever being taken for a text.
  return store_intern(store, &place, sizeof place, hash_bytes(~HASH_SEED, &place, sizeof place));
}

static uint32_t kind_of(const struct instrumentor_site *site) {
  if (site->hook == LABEL_HOOK)
    return site->flags;
  return site->hook == INSTRUMENTOR_HOOK_FUNCTION ? INSTRUMENTOR_CATEGORY_NONE : PLACE_OF_LINE;
}

Place place_record(Process *process, const struct instrumentor_site *site) {
  Store *store = &process->recording->store;
  if (!process->witness->is_current || !process->recording->has_store)
    return (Place){0};
  StorePlace bytes = {{store_intern_text(store, site->function ? site->function : "")},
                      store_intern_text(store, site->file ? site->file : ""),
                      {site->line},
                      {site->column},
                      kind_of(site)};
  Place place = {{place_intern(store, bytes), process->recording->generation,
                  services_select_site(process, site)}};
  if (place.ref && site->state)
    __atomic_store_n(place_memory(site), place.word, __ATOMIC_RELAXED);
  return place;
}

Place place_record_locking(Process *process, const struct instrumentor_site *site) {
  Lock lock;
  if (!process_lock(process, &lock))
    return (Place){0};
  Place place = place_record(process, site);
  process_unlock(&lock);
  return place;
}
