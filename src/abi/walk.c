#include "abi/walk.h"

#include "abi/categories.h"
#include "abi/clock.h"

const void *walk_look_up(Walk *walk, Ref ref, uint64_t size) {
  // No walk over an intact store takes nearly this many steps for each of its bytes.
  enum { MOST_STEPS_PER_BYTE = 4 };
  const StoreView *store = walk->store;
  if (!ref)
    return NULL;
  if ((uint64_t)ref * STORE_WORD + size <= store->size &&
      ++walk->steps < MOST_STEPS_PER_BYTE * store->size)
    return store_at(store, ref);
  walk->is_incomplete = true;
  return NULL;
}

static const StoreEntry *entry_of_texts(Walk *walk, Ref ref) {
  const StoreEntry *entry = walk_look_up(walk, ref, sizeof *entry);
  if (!entry || !walk_look_up(walk, ref, sizeof *entry + entry->size))
    return NULL;
  bool is_terminated = entry->size && !entry->bytes[entry->size - 1];
  walk->is_incomplete |= !is_terminated;
  return is_terminated ? entry : NULL;
}

const char *walk_text(Walk *walk, Ref ref) {
  const StoreEntry *entry = entry_of_texts(walk, ref);
  return entry ? entry->bytes : "";
}

const StorePlace *walk_stored_place(Walk *walk, Ref ref) {
  static const StorePlace unknown;
  const StoreEntry *entry = walk_look_up(walk, ref, sizeof(StoreEntry) + sizeof(StorePlace));
  return entry ? (const StorePlace *)entry->bytes : &unknown;
}

ResultPlace walk_place(Walk *walk, Ref ref) {
  const StorePlace *stored = walk_stored_place(walk, ref);
  const char *function = walk_text(walk, stored->function), *file = walk_text(walk, stored->file),
             *category = category_name(stored->kind);
  if (stored->kind == PLACE_OF_SAMPLE || stored->kind == PLACE_OF_CALL ||
      stored->kind == PLACE_OF_CODE || stored->kind == PLACE_OF_SAME_FRAME)
    return (ResultPlace){category, category, category,
                         .code = {file, function, stored->address, stored->modified},
                         .is_same_frame = stored->kind == PLACE_OF_SAME_FRAME};
  return (ResultPlace){function, file,
                       stored->kind == PLACE_OF_UNSAMPLED ? RESULT_UNSAMPLED_CATEGORY : category,
                       stored->line, .is_line = stored->kind == PLACE_OF_LINE};
}

uint32_t walk_thread_id(Walk *walk, Ref ref) {
  const StoreThread *thread = walk_look_up(walk, ref, sizeof *thread);
  return thread && !thread->stands_for_several ? thread->id : 0;
}

const ToolShape *walk_shape(Walk *walk, const StoreTool *tool) {
  const StoreEntry *entry = entry_of_texts(walk, tool->shape);
  if (!entry || entry->size <= sizeof(ToolShape))
    return NULL;
  const ToolShape *shape = (const ToolShape *)entry->bytes;
  unsigned texts = 0;
  for (uint32_t i = sizeof *shape; i < entry->size; i++)
    texts += !entry->bytes[i];
  bool is_intact = shape->column_count <= MOST_COLUMNS &&
                   texts == (unsigned)SHAPE_FIRST_COLUMN_KEY + shape->column_count &&
                   shape_own_columns(shape) <= MOST_OWN_COLUMNS &&
                   (!shape_has(shape, HAS_TIME_COLUMNS) || shape->column_count >= TIMED_COLUMNS);
  return is_intact ? shape : NULL;
}

const StoreChunk *walk_chunk(Walk *walk, Ref ref, size_t item_size, uint32_t *count) {
  const StoreChunk *chunk = walk_look_up(walk, ref, sizeof *chunk);
  *count = chunk ? __atomic_load_n(&chunk->count, __ATOMIC_ACQUIRE) : 0;
  // Each item is a step, or a damaged list of full chunks would take far too long.
  walk->steps += *count;
  return chunk ? walk_look_up(walk, ref, sizeof *chunk + (uint64_t)*count * item_size) : NULL;
}

uint64_t walk_instant_ns(const Walk *walk, uint64_t ticks) {
  const StoreHeader *header = store_header(walk->store);
  uint64_t elapsed = ticks > header->origin_ticks ? ticks - header->origin_ticks : 0;
  return header->origin_ns + clock_scale(elapsed, header->tick_length);
}

uint64_t walk_end_of(const Walk *walk, const StoreTrack *track, uint64_t last) {
  uint64_t end = walk->now > track->end_ticks ? walk->now : track->end_ticks;
  end = end < track->limit_ticks ? end : track->limit_ticks;
  return end > last ? end : last;
}

void *walk_allocate(Walk *walk, uint64_t count, size_t size) {
  void *memory = count < SIZE_MAX / size ? walk->allocate(walk, (size_t)count * size + 1) : NULL;
  walk->is_incomplete |= !memory;
  return memory;
}

void walk_give_record(Walk *walk, const ToolShape *shape, ResultRecord *record, uint64_t *values,
                      uint32_t shown) {
  for (unsigned i = 0; i < shape->column_count; i++) {
    bool is_own = i < shape_own_columns(shape);
    Merging merging = is_own ? shape->mergings[i] : MERGE_SUM;
    record->present |= (is_own && merging == MERGE_SUM ? shown >> i & 1 : values[i] != 0) << i;
    if (values[i] && merging != MERGE_SUM)
      values[i] = merging == MERGE_MOST ? values[i] - 1 : ~values[i];
  }
  record->values = values;
  record->recording = walk->recording;
  walk->recording = NULL;
  walk->take_record(walk, record);
}
