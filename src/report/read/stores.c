#include "report/read/stores.h"

#include "abi/result_file.h"
#include "abi/result_timeline.h"
#include "abi/stream.h"
#include "report/progress.h"
#include "support/file.h"

#include <errno.h>

bool store_has_magic(const char *bytes, size_t size) {
  return size >= sizeof STORE_MAGIC && memcmp(bytes, STORE_MAGIC, sizeof STORE_MAGIC) == 0;
}

OpenStore store_open(const char *name, const char *bytes, size_t size) {
  const StoreHeader *header = (const StoreHeader *)bytes;
  if (size < sizeof *header)
    fatal("%s: the store is cut short\nCopy it again, whole.", name);
  if (header->version != STORE_FORMAT_VERSION)
    fatal("%s: its format version is %u, but this instrumentor reads only up to version %d\n"
          "Use the instrumentor that built the program, or a newer one.",
          name, header->version, STORE_FORMAT_VERSION);
  OpenStore store = {name, {.size = size}, {0}};
  FOR_EACH_IN_ARRAY (origin, store.view.origins)
    *origin = (uintptr_t)bytes;
  ResultWriter reader = {.store = &store.view};
  for (const StoreTool *tool = result_look_up(&reader, header->tools, sizeof *tool); tool;
       tool = result_look_up(&reader, tool->next, sizeof *tool)) {
    const ToolShape *shape = result_shape(&reader, tool);
    FOR_EACH (earlier, &store.tools)
      shape = earlier->record == tool ? NULL : shape;
    if (!shape)
      fatal("%s: the store is damaged\nCopy it again, or run the program again.", name);
    vector_push(&store.tools, (StoredTool){tool, shape, result_text(&reader, tool->stem)});
  }
  if (reader.is_incomplete)
    fatal("%s: the store is cut short\nCopy it again, whole.", name);
  return store;
}

typedef struct {
  ResultWriter writer;
  Text json;
  // Null if the events are to be passed over.
  EventTaker *taker;
  char buffer[1 << 14];
} Converter;

static void flush(ResultWriter *writer) {
  text_append_bytes(&((Converter *)writer)->json, writer->buffer, writer->length);
  writer->length = 0;
}

static void *allocate_zeros(ResultWriter *writer, size_t size) {
  (void)writer;
  return allocate(1, size);
}

static void release(ResultWriter *writer, void *memory) {
  (void)writer;
  free(memory);
}

static void take_event(ResultWriter *writer, const ResultEvent *event) {
  if (((Converter *)writer)->taker)
    timeline_take(((Converter *)writer)->taker, event);
  progress_step();
}

static void convert(Converter *converter, const OpenStore *store, const StoredTool *tool) {
  const StoreHeader *header = store_header(&store->view);
  ResultWriter *writer = &converter->writer;
  *writer = (ResultWriter){converter->buffer,
                           0,
                           sizeof converter->buffer,
                           flush,
                           allocate_zeros,
                           release,
                           .store = &store->view,
                           .now = writer->now ? writer->now : header->end_ticks,
                           .take_event = writer->take_event};
  result_write_head(writer, &header->process, header->processes, tool->shape);
  result_write_rest(writer, tool->record);
  if (writer->is_incomplete && !converter->taker)
    diagnose(SEVERITY_WARNING,
             "%s: part of the %s result is missing from the store, and is left out\nThe file is "
             "cut short or damaged, or its disk was full.",
             store->name, shape_text(tool->shape, SHAPE_NAME));
}

Text store_result(const OpenStore *store, const StoredTool *tool, uint64_t now) {
  Converter converter = {.writer.now = now};
  convert(&converter, store, tool);
  return converter.json;
}

Text store_result_without_events(const OpenStore *store, const StoredTool *tool) {
  Converter converter = {.writer.take_event = take_event};
  convert(&converter, store, tool);
  return converter.json;
}

static uint64_t count_streamed_blocks(ResultWriter *writer, const StoreTool *tool) {
  uint64_t count = 0;
  for (const StoreTrack *track = result_look_up(writer, tool->tracks, sizeof *track); track;
       track = result_look_up(writer, track->next, sizeof *track))
    for (const StoreChunk *chunk = result_look_up(writer, track->events, sizeof *chunk); chunk;
         chunk = result_look_up(writer, chunk->next, sizeof *chunk))
      count += chunk->turn;
  return count;
}

// Returns how many blocks it has taken. A process that still runs may have written later ones.
static uint64_t take_stream(ResultWriter *writer, FILE *file) {
  enum { LARGEST_BLOCK = 1 << 20 };
  unsigned char *packed = allocate(1, LARGEST_BLOCK);
  uint64_t count = 0;
  for (StreamBlock block; fread(&block, sizeof block, 1, file) == 1 &&
                          block.store_id == store_header(writer->store)->id &&
                          block.size <= LARGEST_BLOCK &&
                          fread(packed, 1, block.size, file) == block.size;) {
    writer->steps = 0;
    const StoreChunk *chunk = result_look_up(writer, block.chunk, sizeof *chunk);
    if (!chunk || block.turn >= chunk->turn)
      continue;
    count++;
    StoreEvent event = {0};
    for (Bytes bytes = {packed, packed + block.size}; bytes_remain(&bytes);) {
      stream_unpack(&bytes, &event);
      result_write_stored_event(writer, block.pid, event);
    }
  }
  free(packed);
  return count;
}

// The stream has the older events, and so goes first.
void store_give_events(const OpenStore *store, const StoredTool *tool, const char *stream_path,
                       EventTaker *taker) {
  Converter converter = {.writer = {.store = &store->view, .take_event = take_event},
                         .taker = taker};
  uint64_t expected = count_streamed_blocks(&converter.writer, tool->record);
  FILE *file = expected ? fopen(stream_path, "re") : NULL;
  if (expected && !file)
    fatal("%s: cannot read: %s\nIt has most of the trace of %s; keep the two together.",
          stream_path, strerror(errno), store->name);
  if (file && take_stream(&converter.writer, file) < expected)
    diagnose(SEVERITY_WARNING,
             "%s: the stream is cut short or damaged, so calls are missing\nCopy it again, whole.",
             stream_path);
  if (file)
    fclose(file);
  convert(&converter, store, tool);
  text_finish(&converter.json);
}

void store_close(OpenStore *store) {
  vector_finish(&store->tools);
}
