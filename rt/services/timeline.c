#include "services/timeline.h"

#include "abi/clock.h"
#include "abi/stream.h"
#include "core/text.h"

static StoreChunk *chunk_at(const Timeline *timeline, Ref ref) {
  return store_at(timeline->track->view, ref);
}

static void add_chunk(Timeline *timeline) {
  uint64_t capacity = track_next_capacity(timeline->room),
           left = timeline->most_events - timeline->room;
  capacity = capacity < left ? capacity : left;
  Ref ref = track_add_chunk(timeline->track, capacity, sizeof(StoreEvent));
  if (!ref) {
    timeline->most_events = timeline->room;
    return;
  }
  Ref *link = timeline->chunk ? &timeline->chunk->next : &timeline->track->record->events;
  while (*link)
    link = &chunk_at(timeline, *link)->next;
  __atomic_store_n(link, ref, __ATOMIC_RELEASE);
  timeline->room += capacity;
  if (!timeline->chunk)
    timeline->chunk = chunk_at(timeline, ref);
}

static void grow_open_calls(Timeline *timeline) {
  const StoreChunk *old = timeline->open_calls;
  Ref ref =
      track_add_chunk(timeline->track, old ? 2 * (uint64_t)old->capacity : track_next_capacity(0),
                      sizeof(StoreEvent));
  if (!ref)
    return;
  StoreChunk *chunk = timeline->open_calls = chunk_at(timeline, ref);
  if (old) {
    memcpy(chunk->items, old->items, old->count * sizeof(StoreEvent));
    chunk->count = old->count;
  }
  __atomic_store_n(&timeline->track->record->open_calls, ref, __ATOMIC_RELEASE);
}

bool timeline_open(Timeline *timeline, Track *track) {
  // What is about to be streamed should stay in the processor's cache.
  enum { MOST_BEFORE_STREAMING = 1 << 13 };
  const Process *process = track->process;
  uint64_t most = (process_setting(process, SETTING_BUFFER_SIZE_KB) << 10) / sizeof(StoreEvent);
  FillPolicy policy = (FillPolicy)process_setting(process, SETTING_FILL_POLICY);
  *timeline = (Timeline){
      .track = track,
      .most_events =
          policy == FILL_STREAM && most > MOST_BEFORE_STREAMING ? MOST_BEFORE_STREAMING : most,
      .least_ticks =
          clock_ticks_in(track->header, process_setting(process, SETTING_TRACE_MIN_DURATION)),
      .policy = policy,
      .packed = timeline->packed};
  track->record->pid = (uint32_t)process->identity.pid;
  add_chunk(timeline);
  grow_open_calls(timeline);
  return timeline->chunk && timeline->open_calls;
}

void timeline_clear(Timeline *timeline) {
  StoreTrack *record = timeline->track->record;
  for (Ref ref = record->events; ref; ref = chunk_at(timeline, ref)->next)
    chunk_at(timeline, ref)->count = 0;
  record->lost_from = record->lost_until = 0;
  timeline->open_calls->count = 0;
  timeline->chunk = chunk_at(timeline, record->events);
  timeline->position = 0;
  timeline->admitted = 0;
  timeline->is_full = false;
}

static void give_up(Timeline *timeline, uint64_t since) {
  StoreTrack *record = timeline->track->record;
  if (!record->lost_until)
    record->lost_from = since;
  record->lost_until = UINT64_MAX;
  record->lost_tid = timeline->track->tid;
  timeline->is_full = true;
}

bool timeline_make_room(Timeline *timeline, uint64_t now) {
  bool wants_events =
      timeline->admitted >= timeline->room && timeline->room < timeline->most_events;
  bool wants_depth = timeline->open_calls->count == timeline->open_calls->capacity;
  Lock lock;
  if ((wants_events || wants_depth) && track_lock(timeline->track, &lock)) {
    if (wants_events)
      add_chunk(timeline);
    if (wants_depth)
      grow_open_calls(timeline);
    process_unlock(&lock);
  }
  if (timeline->open_calls->count < timeline->open_calls->capacity &&
      (timeline->admitted < timeline->room || timeline->policy != FILL_DISCARD)) {
    // The chunks are used round and round, so nothing needs counting until this comes up again.
    if (timeline->admitted >= timeline->room && timeline->room == timeline->most_events)
      timeline->admitted = timeline->open_calls->count;
    return true;
  }
  timeline->track->record->dropped++;
  give_up(timeline, now);
  return false;
}

// The stream is named after the store.
static int open_stream(Process *process, Tool *tool) {
  if (file_is_held(&tool->stream))
    return tool->stream.descriptor;
  int folder = *tool->store_name ? folder_open(&process->folder) : -ENOENT;
  char name[LONGEST_NAME + sizeof STREAM_EXTENSION];
  text_format(name, sizeof name, "%.*s" STREAM_EXTENSION,
              (int)(strlen(tool->store_name) - strlen(STORE_EXTENSION)), tool->store_name);
  bool is_new = !tool->record->has_stream;
  int descriptor =
      folder < 0 ? folder
                 : system_open(folder, name,
                               O_WRONLY | O_APPEND | O_NOFOLLOW | (is_new ? O_CREAT | O_TRUNC : 0));
  if (descriptor < 0)
    return descriptor;
  tool->record->has_stream = true;
  tool->stream = file_hold(descriptor);
  return tool->stream.descriptor;
}

// A block that was written only in part must not hide the next ones.
static long append_block(Process *process, Tool *tool, const unsigned char *block, size_t size) {
  int descriptor = open_stream(process, tool);
  if (descriptor < 0)
    return descriptor;
  uint64_t length = file_status(descriptor, "").size;
  long failure = file_write(descriptor, (const char *)block, size);
  if (failure)
    file_truncate(descriptor, length);
  return failure;
}

// The chunk is emptied and gets its next turn in one step. A block of a turn that has not ended in
// the store is passed over by the reader, so a kill here repeats nothing.
static void stream(Timeline *timeline, Ref ref) {
  Track *track = timeline->track;
  Process *process = track->process;
  StoreChunk *chunk = chunk_at(timeline, ref);
  if (!timeline->packed)
    timeline->packed = heap_allocate(&process->heap, stream_most_bytes(timeline->most_events));
  size_t size = timeline->packed ? stream_pack(timeline->packed, track->header->id,
                                               track->record->pid, ref, chunk)
                                 : 0;
  Lock lock;
  if (!track_lock(track, &lock))
    return;
  long failure = size ? append_block(process, track->tool, timeline->packed, size) : -ENOMEM;
  if (failure && !timeline->is_full)
    log_message(&process->log, LOG_ERROR,
                "%s: cannot stream the trace: %s; the thread's later calls are dropped",
                process->folder.path, text_of_error(failure));
  if (failure) {
    track->record->dropped += chunk->count;
    give_up(timeline, ((const StoreEvent *)chunk->items)->start);
  }
  StoreChunk emptied = {.turn = chunk->turn + !failure};
  __atomic_store_n(&chunk->count_and_turn, emptied.count_and_turn, __ATOMIC_RELEASE);
  process_calibrate(process);
  process_unlock(&lock);
}

void timeline_turn_chunk(Timeline *timeline) {
  Ref next = timeline->chunk->next ? timeline->chunk->next : timeline->track->record->events;
  timeline->chunk = chunk_at(timeline, next);
  timeline->position = 0;
  if (timeline->policy == FILL_STREAM && timeline->chunk->count)
    stream(timeline, next);
}

// It takes the form of a call that ends as it begins.
void timeline_add_value(Timeline *timeline, Ref place, uint64_t now, uint64_t value) {
  if (timeline->is_full)
    timeline->track->record->dropped++;
  if (timeline->is_full || !timeline_begin_call(timeline, place, now, true))
    return;
  timeline_innermost(timeline)->amount = value;
  timeline->least_ticks = 0;
  timeline_end_call(timeline, now);
}
