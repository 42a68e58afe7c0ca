#include "report/stores.h"

#include "abi/result_file.h"
#include "support/diagnostic.h"

#include <inttypes.h>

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

static void flush(ResultWriter *writer) {
  text_append_bytes(writer->context, writer->buffer, writer->length);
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

Text store_result(const OpenStore *store, const StoredTool *tool, uint64_t now) {
  const StoreHeader *header = store_header(&store->view);
  Text json = {0};
  char buffer[1 << 14];
  ResultWriter writer = {buffer,  0,     sizeof buffer, flush,     allocate_zeros,
                         release, &json, &store->view,  .now = now};
  result_write_head(&writer, &header->process, header->processes, tool->shape);
  result_write_rest(&writer, tool->record);
  if (writer.is_incomplete)
    diagnose(SEVERITY_WARNING,
             "%s: part of the %s result is missing from the store, and is left out\nThe file is "
             "cut short or damaged, or its disk was full.",
             store->name, shape_text(tool->shape, SHAPE_NAME));
  return json;
}

void store_close(OpenStore *store) {
  vector_finish(&store->tools);
}
