#include "core/places.h"

#include "abi/hash.h"
#include "core/regions.h"

Place place_record(Process *process, const struct instrumentor_site *site) {
  Store *store = &process->recording->store;
  if (!process->witness->is_current || !process->recording->has_store)
    return (Place){0};
  StorePlace bytes = {store_intern_text(store, site->function),
                      store_intern_text(store, site->file), site->line, site->column};
  // The seed keeps a place from ever being taken for a text.
  uint64_t hash = hash_number(hash_number(~HASH_SEED, (uint64_t)bytes.function << 32 | bytes.file),
                              (uint64_t)bytes.line << 32 | bytes.column);
  Place place = {
      {store_intern(store, &bytes, sizeof bytes, hash), process->recording->generation,
       regions_select(process->settings.texts[SETTING_SELECTED_REGIONS], site->function)}};
  *(place.is_selected ? &process->has_selected_region : &process->has_rejected_region) = true;
  if (place.ref)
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
