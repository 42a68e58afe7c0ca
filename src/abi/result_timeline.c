#include "abi/result_timeline.h"

#include "abi/categories.h"
#include "abi/clock.h"
#include "abi/result_format.h"

static void put_microseconds(ResultWriter *writer, uint64_t nanoseconds) {
  unsigned rest = (unsigned)(nanoseconds % 1000);
  char decimals[] = {'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
                     (char)('0' + rest % 10)};
  put_number(writer, nanoseconds / 1000);
  put_bytes(writer, decimals, sizeof decimals);
}

static void begin_event(ResultWriter *writer, char phase, const char *name, uint64_t pid,
                        uint64_t tid) {
  begin_record(writer);
  put(writer, "\"ph\":\"");
  put_bytes(writer, &phase, 1);
  put(writer, "\",\"name\":");
  put_string(writer, name);
  put_member(writer, "pid", pid);
  put_member(writer, "tid", tid);
}

// Some readers expect every event to have a time, a length and a category.
void result_put_name(ResultWriter *writer, const char *what, const char *name,
                     const ResultEvent *event) {
  begin_event(writer, 'M', what, event->pid, event->tid);
  put_key(writer, "ts");
  put_microseconds(writer, event->start_ns);
  put(writer, ",\"dur\":0,\"cat\":\"__metadata\",\"args\":{\"name\":");
  put_string(writer, name);
  put(writer, "}}");
}

static void put_arguments(ResultWriter *writer, const ResultEvent *event) {
  if (event->phase == EVENT_LOSS) {
    put(writer, ",\"s\":\"t\",\"args\":{\"until\":");
    put_microseconds(writer, event->end_ns);
  } else if (event->phase == EVENT_VALUE || event->amount) {
    put(writer, event->phase == EVENT_VALUE ? ",\"args\":{\"value\":"
                                            : ",\"args\":{\"" RESULT_BYTES_SENT_KEY "\":");
    put_number(writer, event->amount);
  } else if (event->is_continued) {
    put(writer, ",\"args\":{\"continued\":1");
  } else {
    return;
  }
  put(writer, "}");
}

void result_put_event(ResultWriter *writer, const ResultEvent *event) {
  begin_event(writer, (char)event->phase, event->name, event->pid, event->tid);
  put_key(writer, "ts");
  put_microseconds(writer, event->start_ns);
  if (event->phase == EVENT_CALL) {
    put_key(writer, "dur");
    put_microseconds(writer, event->end_ns - event->start_ns);
  }
  if (*event->category) {
    put_key(writer, "cat");
    put_string(writer, event->category);
  }
  put_arguments(writer, event);
  put(writer, "}");
}

static uint64_t instant_ns(const ResultWriter *writer, uint64_t ticks) {
  const StoreHeader *header = store_header(writer->store);
  uint64_t elapsed = ticks > header->origin_ticks ? ticks - header->origin_ticks : 0;
  return header->origin_ns + clock_scale(elapsed, header->tick_length);
}

static void write_event(ResultWriter *writer, const ResultEvent *event) {
  (writer->take_event ? writer->take_event : result_put_event)(writer, event);
}

void result_write_stored_event(ResultWriter *writer, uint32_t pid, StoreEvent event) {
  // A ring may be overwriting it just now.
  if (event.end < event.start)
    return;
  // A stream has no end of events, and following these links cannot go round in circles.
  uint64_t steps = writer->steps;
  const StorePlace *place = result_place(writer, event.place);
  write_event(writer,
              &(ResultEvent){place->kind == PLACE_OF_METER ? EVENT_VALUE : EVENT_CALL,
                             result_text(writer, place->function), category_name(place->kind), pid,
                             event.tid, instant_ns(writer, event.start),
                             instant_ns(writer, event.end), event.amount, event.is_continued});
  writer->steps = steps + 1;
}

// A running thread may end an open call meanwhile. The open calls are therefore copied after the
// ended ones have been written, which can lose a call of that instant but never repeats one.
void result_write_timeline(ResultWriter *writer, const StoreTrack *track) {
  uint32_t count;
  uint64_t latest = track->last_ticks;
  for (const StoreChunk *chunk = result_chunk(writer, track->events, sizeof(StoreEvent), &count);
       chunk; chunk = result_chunk(writer, chunk->next, sizeof(StoreEvent), &count))
    for (uint32_t i = 0; i < count; i++) {
      StoreEvent event = ((const StoreEvent *)chunk->items)[i];
      latest = event.end > latest ? event.end : latest;
      result_write_stored_event(writer, track->pid, event);
    }
  latest = result_end_of(writer, track, latest);
  const StoreChunk *open = result_chunk(writer, track->open_calls, sizeof(StoreEvent), &count);
  while (open && count--) {
    StoreEvent event = ((const StoreEvent *)open->items)[count];
    event.end = latest;
    result_write_stored_event(writer, track->pid, event);
  }
}

void result_write_loss(ResultWriter *writer, const StoreTrack *track) {
  uint64_t end = result_end_of(writer, track, track->last_ticks);
  if (track->lost_until && track->lost_tid)
    write_event(writer,
                &(ResultEvent){EVENT_LOSS, RESULT_LOSS, "", track->pid, track->lost_tid,
                               instant_ns(writer, track->lost_from),
                               .end_ns = instant_ns(
                                   writer, track->lost_until < end ? track->lost_until : end)});
}
