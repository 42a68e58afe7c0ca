#include "abi/result_writer.h"

const void *result_look_up(ResultWriter *writer, Ref ref, uint64_t size) {
  // No walk over an intact store takes nearly this many steps for each of its bytes.
  enum { MOST_STEPS_PER_BYTE = 4 };
  const StoreView *store = writer->store;
  if (!ref)
    return NULL;
  if ((uint64_t)ref * STORE_WORD + size <= store->size &&
      ++writer->steps < MOST_STEPS_PER_BYTE * store->size)
    return store_at(store, ref);
  writer->is_incomplete = true;
  return NULL;
}

static const StoreEntry *entry_of_texts(ResultWriter *writer, Ref ref) {
  const StoreEntry *entry = result_look_up(writer, ref, sizeof *entry);
  if (!entry || !result_look_up(writer, ref, sizeof *entry + entry->size))
    return NULL;
  bool is_terminated = entry->size && !entry->bytes[entry->size - 1];
  writer->is_incomplete |= !is_terminated;
  return is_terminated ? entry : NULL;
}

const char *result_text(ResultWriter *writer, Ref ref) {
  const StoreEntry *entry = entry_of_texts(writer, ref);
  return entry ? entry->bytes : "";
}

const StorePlace *result_place(ResultWriter *writer, Ref ref) {
  static const StorePlace unknown;
  const StoreEntry *entry = result_look_up(writer, ref, sizeof(StoreEntry) + sizeof(StorePlace));
  return entry ? (const StorePlace *)entry->bytes : &unknown;
}

uint32_t result_thread_id(ResultWriter *writer, Ref ref) {
  const StoreThread *thread = result_look_up(writer, ref, sizeof *thread);
  return thread && !thread->stands_for_several ? thread->id : 0;
}

const ToolShape *result_shape(ResultWriter *writer, const StoreTool *tool) {
  const StoreEntry *entry = entry_of_texts(writer, tool->shape);
  if (!entry || entry->size <= sizeof(ToolShape))
    return NULL;
  const ToolShape *shape = (const ToolShape *)entry->bytes;
  unsigned texts = 0;
  for (uint32_t i = sizeof *shape; i < entry->size; i++)
    texts += !entry->bytes[i];
  bool is_intact = shape->column_count <= MOST_COLUMNS &&
                   texts == (unsigned)SHAPE_FIRST_COLUMN_KEY + shape->column_count &&
                   shape->extra_count <= shape->column_count &&
                   (!shape_has_timed_rows(shape) || shape->column_count >= TIMED_COLUMNS);
  return is_intact ? shape : NULL;
}

const StoreChunk *result_chunk(ResultWriter *writer, Ref ref, size_t item_size, uint32_t *count) {
  const StoreChunk *chunk = result_look_up(writer, ref, sizeof *chunk);
  *count = chunk ? __atomic_load_n(&chunk->count, __ATOMIC_ACQUIRE) : 0;
  return chunk ? result_look_up(writer, ref, sizeof *chunk + (uint64_t)*count * item_size) : NULL;
}

uint64_t result_end_of(const ResultWriter *writer, const StoreTrack *track, uint64_t last) {
  uint64_t end = writer->now > track->end_ticks ? writer->now : track->end_ticks;
  end = end < track->limit_ticks ? end : track->limit_ticks;
  return end > last ? end : last;
}
