// One line for each stack, "outer;inner WEIGHT", as flame graph tools read it. With a base, its
// weight stands first.
#include "report/formats/formats.h"

#include "report/passes/flame.h"

#include <inttypes.h>

typedef struct {
  Sink *sink;
  Flame flame;
  Text stack;
  // The functions whose names are in more than one file.
  Map namesakes;
} Folder;

static void find_namesakes(Folder *folder) {
  Map files = {0};
  FOR_EACH (node, &folder->flame.nodes.rows) {
    const Key *key = &(*node)->key;
    if (!*key->function || key->is_line || *key->category)
      continue;
    const char *file = map_get(&files, key->function);
    if (file && file != key->file)
      map_put(&folder->namesakes, key->function, folder);
    map_put(&files, key->function, (void *)key->file);
  }
  map_finish(&files);
}

static void append_frame(Folder *folder, const Row *node) {
  char *label = flame_label(&folder->flame, node, true);
  text_append(&folder->stack, folder->stack.length ? ";" : "");
  text_append_name(&folder->stack, label, ";");
  free(label);
  if (node->key.is_line || !map_get(&folder->namesakes, node->key.function))
    return;
  text_append(&folder->stack, " (");
  text_append_name(&folder->stack, names_file(&folder->flame.names, node->key.file), ";");
  text_append(&folder->stack, ")");
}

static void write_stacks(Folder *folder, const Row *node) {
  size_t length = folder->stack.length;
  FOR_EACH (child, &node->children) {
    folder->stack.length = length;
    append_frame(folder, *child);
    const uint64_t *own = flame_weights(&folder->flame, *child)->own;
    if (folder->flame.results->base && (own[0] || own[1]))
      text_printf(&folder->sink->text, "%s %" PRIu64 " %" PRIu64 "\n", folder->stack.data, own[1],
                  own[0]);
    else if (own[0])
      text_printf(&folder->sink->text, "%s %" PRIu64 "\n", folder->stack.data, own[0]);
    sink_drain(folder->sink);
    write_stacks(folder, *child);
  }
}

// The stacks of several tools each start with their tool.
void report_write_folded(Sink *sink, const Report *report) {
  FOR_EACH (results, report) {
    Folder folder = {.sink = sink};
    flame_init(&folder.flame, *results);
    find_namesakes(&folder);
    text_append_name(&folder.stack, report->count > 1 ? (*results)->tool : "", ";");
    write_stacks(&folder, &folder.flame.root);
    text_finish(&folder.stack);
    map_finish(&folder.namesakes);
    flame_finish(&folder.flame);
  }
}
