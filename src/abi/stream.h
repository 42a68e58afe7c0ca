// The stream: the file beside a store that takes the events of timelines when their chunks are
// full. It is a row of blocks. Streams are result files, and have the format version of their
// store.
#ifndef ABI_STREAM_H
#define ABI_STREAM_H

#include "abi/leb128.h"
#include "abi/store.h"

#define STREAM_EXTENSION ".stream"

// The events that a chunk held in one of its turns. `size` bytes follow.
typedef struct {
  uint64_t store_id;
  Ref chunk;
  uint32_t turn, count, size, pid, unused;
} StreamBlock;

// Each event is a row of LEB128 numbers: the ticks since the last one ended, its length, and its
// place times STREAM_FLAGS plus these. Then come its thread and its amount, if the flags say so.
enum { STREAM_HAS_THREAD = 1, STREAM_HAS_AMOUNT = 2, STREAM_IS_CONTINUED = 4, STREAM_FLAGS = 8 };

static inline size_t stream_most_bytes(uint64_t event_count) {
  enum { NUMBERS = 5 };
  return sizeof(StreamBlock) + (size_t)event_count * NUMBERS * LEB128_LONGEST;
}

// Makes a block at `block`, and returns its whole size.
static inline size_t stream_pack(unsigned char *block, uint64_t store_id, uint32_t pid, Ref ref,
                                 const StoreChunk *chunk) {
  unsigned char *first = block + sizeof(StreamBlock), *next = first;
  const StoreEvent none = {0}, *last = &none, *event = (const StoreEvent *)chunk->items;
  for (uint32_t i = 0; i < chunk->count; i++, last = event++) {
    unsigned flags = (event->tid != last->tid ? STREAM_HAS_THREAD : 0) |
                     (event->amount ? STREAM_HAS_AMOUNT : 0) |
                     (event->is_continued ? STREAM_IS_CONTINUED : 0);
    next = leb128_put(next, event->end - last->end);
    next = leb128_put(next, event->end - event->start);
    next = leb128_put(next, (uint64_t)event->place * STREAM_FLAGS + flags);
    next = flags & STREAM_HAS_THREAD ? leb128_put(next, event->tid) : next;
    next = flags & STREAM_HAS_AMOUNT ? leb128_put(next, event->amount) : next;
  }
  *(StreamBlock *)block =
      (StreamBlock){store_id, ref, chunk->turn, chunk->count, (uint32_t)(next - first), .pid = pid};
  return (size_t)(next - block);
}

// `event` is the last one, or zeroed at the start of a block, and becomes the next.
static inline void stream_unpack(Bytes *bytes, StoreEvent *event) {
  event->end += bytes_read_number(bytes);
  event->start = event->end - bytes_read_number(bytes);
  uint64_t place = bytes_read_number(bytes);
  event->place = (Ref)(place / STREAM_FLAGS);
  event->tid = place & STREAM_HAS_THREAD ? (uint32_t)bytes_read_number(bytes) : event->tid;
  event->amount = place & STREAM_HAS_AMOUNT ? bytes_read_number(bytes) : 0;
  event->is_continued = (place & STREAM_IS_CONTINUED) != 0;
}

#endif
