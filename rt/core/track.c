#include "core/track.h"

#include "abi/hash.h"
#include "core/text.h"

// Chunks start small, since there may be many threads that each do little.
enum { FEWEST_ITEMS = 8, MOST_ITEMS = 1 << 13 };

static StoreChunk *chunk_at(const Track *track, Ref ref) {
  return store_at(track->view, ref);
}

bool track_lock(const Track *track, Lock *lock) {
  if (!process_lock(track->process, lock))
    return false;
  if (track->process->witness->is_current &&
      track->process->recording->generation == track->generation)
    return true;
  process_unlock(lock);
  return false;
}

Ref track_add_chunk(Track *track, uint64_t capacity, size_t item_size) {
  Ref ref =
      store_allocate(&track->process->recording->store, sizeof(StoreChunk) + capacity * item_size);
  if (ref)
    chunk_at(track, ref)->capacity = (uint32_t)capacity;
  if (track->header->calibrated_ns)
    process_calibrate(track->process);
  return ref;
}

uint64_t track_next_capacity(uint64_t total) {
  if (total < FEWEST_ITEMS)
    return FEWEST_ITEMS;
  return total < MOST_ITEMS ? total : MOST_ITEMS;
}

// Returns the row, which is whole but in no trie yet. It needs the lock.
static Ref add_row(Track *track, const StoreRow *model) {
  size_t size = store_row_size(track->shape);
  StoreChunk *chunk = track->row_chunk ? chunk_at(track, track->row_chunk) : NULL;
  if (!chunk || chunk->count == chunk->capacity) {
    Ref *link = chunk ? &chunk->next : &track->record->rows;
    if (!*link)
      __atomic_store_n(link, track_add_chunk(track, track_next_capacity(track->row_count), size),
                       __ATOMIC_RELEASE);
    if (!*link)
      return 0;
    track->row_chunk = *link;
    chunk = chunk_at(track, *link);
  }
  Ref ref = track->row_chunk + (Ref)((sizeof *chunk + chunk->count * size) / STORE_WORD);
  StoreRow *row = memset(store_at(track->view, ref), 0, size);
  *row = *model;
  row->index = (int32_t)track->row_count++;
  __atomic_store_n(&chunk->count, chunk->count + 1, __ATOMIC_RELEASE);
  return ref;
}

// Where the trie holds a row like `model`, or would.
static Ref *find_link(const Track *track, Ref *slots, const StoreRow *model) {
  bool is_site = model->caller == NO_CALLER;
  uint32_t path = track_row_path(model->place + (is_site ? model->label_key.hash : 0));
  Ref *link = &slots[path >> 30];
  for (; *link; path <<= 1) {
    StoreRow *row = store_at(track->view, *link);
    if (row->place == model->place &&
        (!is_site || (row->label_key.hash == model->label_key.hash &&
                      row->label_key.number == model->label_key.number)))
      break;
    link = &row->siblings[path >> 29 & 1];
  }
  return link;
}

static Ref intern_label(Track *track, const char *label, int32_t number) {
  char numbered[LONGEST_NAME];
  if (number >= 0)
    text_format(numbered, sizeof numbered, "%s (%u)", label, (unsigned)number);
  return store_intern_text(&track->process->recording->store, number >= 0 ? numbered : label);
}

// A signal handler may have added the row before we had the lock, so the search starts afresh.
static StoreRow *find_or_add(Track *track, Ref *slots, StoreRow model, const char *label) {
  Lock lock;
  if (!track_lock(track, &lock))
    return NULL;
  Ref *link = find_link(track, slots, &model);
  if (!*link) {
    model.label = label ? intern_label(track, label, model.label_key.number) : 0;
    *link = add_row(track, &model);
  }
  process_unlock(&lock);
  return *link ? store_at(track->view, *link) : NULL;
}

StoreRow *track_add_callee(Track *track, StoreRow *caller, Ref place) {
  return find_or_add(track, caller->callees, (StoreRow){.place = place, .caller = caller->index},
                     NULL);
}

// A numbered label may have been cut short.
static bool has_label(const Track *track, const StoreRow *row, const char *label, int32_t number) {
  if (!label || !row->label)
    return true;
  const char *text = ((const StoreEntry *)store_at(track->view, row->label))->bytes;
  if (number < 0)
    return text_equals(text, label);
  return text_after(text, label)
             ? text_after(text_after(text, label), " (") || strlen(text) + 1 == LONGEST_NAME
             : text_after(label, text) && strlen(text) + 1 == LONGEST_NAME;
}

// A label whose hash another one has takes the next.
StoreRow *track_site_row(Track *track, Ref place, const char *label, int32_t number) {
  uint64_t hash = label ? hash_string(HASH_SEED, label) : 0;
  StoreRow model = {
      .place = place, .caller = NO_CALLER, .label_key = {(uint32_t)(hash ^ hash >> 32), number}};
  for (;; model.label_key.hash++) {
    Ref found = *find_link(track, track->record->sites, &model);
    StoreRow *row = found ? store_at(track->view, found)
                          : find_or_add(track, track->record->sites, model, label);
    if (!row || !found || has_label(track, row, label, number))
      return row;
  }
}

StoreRow *track_row_at(const Track *track, uint32_t index) {
  const StoreChunk *chunk = chunk_at(track, track->record->rows);
  for (; index >= chunk->count; chunk = chunk_at(track, chunk->next))
    index -= chunk->count;
  return (StoreRow *)((char *)chunk->items + index * store_row_size(track->shape));
}

static uint16_t next_edition(const Track *track) {
  return (uint16_t)(track->edition % UINT16_MAX + 1);
}

void track_clear(Track *track) {
  track->edition = next_edition(track);
  StoreTrack *record = track->record;
  record->running_row = 0;
  record->setup_units = 0;
  record->has_folded_paths = false;
  record->dropped = record->samples = record->waits = 0;
  memset(record->sites, 0, sizeof record->sites);
  for (Ref ref = record->rows; ref; ref = chunk_at(track, ref)->next)
    chunk_at(track, ref)->count = ref == record->rows;
  memset(track->root, 0, store_row_size(track->shape));
  track->row_chunk = record->rows;
  track->row_count = 1;
}

void track_follow_window(Track *track) {
  uint32_t window = track->header->window;
  if (track->record->window != window)
    track_clear(track);
  track->record->window = window;
}

// Goes on where an earlier process on our seat left off. A track with events is never continued:
// its room is for one process.
static bool adopt(Track *track, Tool *tool, uint32_t seat) {
  while (tool->unclaimed_tracks) {
    StoreTrack *record = store_at(track->view, tool->unclaimed_tracks);
    tool->unclaimed_tracks = record->next;
    if (record->seat != seat || record->events)
      continue;
    track->record = record;
    for (Ref ref = record->rows; ref && chunk_at(track, ref)->count;
         ref = chunk_at(track, ref)->next) {
      track->row_chunk = ref;
      track->row_count += chunk_at(track, ref)->count;
    }
    return true;
  }
  return false;
}

static bool create(Track *track, Tool *tool, Store *store) {
  Ref ref = store_allocate(store, sizeof(StoreTrack));
  if (!ref)
    return false;
  track->record = store_at(track->view, ref);
  track->record->seat = store->seat;
  if (!add_row(track, &(StoreRow){0}))
    return false;
  store_link(store, &tool->record->tracks, ref);
  return true;
}

bool track_open(Track *track, Process *process, Tool *tool, Ref thread) {
  Store *store = &process->recording->store;
  uint64_t room = process_setting(process, SETTING_BUFFER_SIZE_KB) << 10,
           rows = room / store_row_size(tool->shape);
  *track = (Track){.view = &store->view,
                   .header = store_header(&store->view),
                   .process = process,
                   .shape = tool->shape,
                   .tool = tool,
                   .generation = process->recording->generation,
                   .edition = next_edition(track),
                   .most_paths = rows < INT32_MAX ? (uint32_t)rows : INT32_MAX};
  if (!tool->record || !(adopt(track, tool, store->seat) || create(track, tool, store))) {
    track->generation = 0;
    return false;
  }
  track->record->thread = thread;
  track->root = (StoreRow *)chunk_at(track, track->record->rows)->items;
  return true;
}
