#include "services/own_rows.h"

#include "core/bind.h"
#include "core/dynamic.h"
#include "core/entry.h"
#include "core/text.h"
#include "services/mentions.h"

typedef const struct __instrumentor_table *Table;
typedef const struct instrumentor_object *ObjectKey;

static int find_constants(Object *object, size_t size, void *context) {
  (void)size;
  Range *constants = context;
  if (!object_segment_at(object, (uintptr_t)&core_anchor))
    return false;
  FOR_EACH_SEGMENT (segment, object) {
    uintptr_t start = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
      break;
    if (segment->p_type == PT_LOAD)
      *constants = (Range){constants->end ? constants->start : start, start + segment->p_memsz};
  }
  return true;
}

void own_rows_prepare(const Copy *copy) {
  if (!copy_services(copy)->constants.end)
    imports()->dl_iterate_phdr(find_constants, &copy_services(copy)->constants);
}

static const void *pointer_in(uint64_t word) {
  return (const void *)(uintptr_t)word; // NOLINT(performance-no-int-to-ptr)
}

static uint64_t magnitude_of(uint64_t number) {
  return number ? UINT64_C(1) << (63 - __builtin_clzll(number)) : 0;
}

// A constant text is known by its address. Any other may have changed since, and so is read.
HOT uint64_t identity_of(unsigned kind, uint64_t word) {
  ObjectKey object = pointer_in(word);
  if (kind == __INSTRUMENTOR_OBJECT_KEY && object)
    return (uintptr_t)object->site + 2 * (uint64_t)object->path + !object->site;
  if (kind == __INSTRUMENTOR_TEXT_KEY && word &&
      !range_holds(copy_services(own_pages()->copy)->constants, (uintptr_t)word))
    return hash_string(HASH_SEED, pointer_in(word));
  return kind == __INSTRUMENTOR_MAGNITUDE_KEY ? magnitude_of(word) : word;
}

static Ref record_object(Process *process, ObjectKey object) {
  if (!object || !object->kind)
    return mention_record(process, "(no known object)", NULL, NULL);
  if (object->kind == INSTRUMENTOR_HEAP_OBJECT)
    return mention_record(process, "", NULL, path_by_number(process, object->path));
  return mention_record(process, object->name ? object->name : "(unnamed)", object->site, NULL);
}

static Ref record_key(Process *process, unsigned kind, uint64_t word) {
  char digits[sizeof "-18446744073709551615"];
  bool is_negative = kind == __INSTRUMENTOR_NUMBER_KEY && (int64_t)word < 0;
  switch (kind) {
  case __INSTRUMENTOR_SITE_KEY:
    return mention_record(process, word ? "" : RESULT_UNKNOWN, pointer_in(word), NULL);
  case __INSTRUMENTOR_PATH_KEY:
    return mention_record(process, word ? "" : RESULT_UNKNOWN, NULL,
                          path_by_number(process, (uint32_t)word));
  case __INSTRUMENTOR_OBJECT_KEY:
    return record_object(process, pointer_in(word));
  case __INSTRUMENTOR_TEXT_KEY:
    return mention_record(process, word ? pointer_in(word) : RESULT_UNKNOWN, NULL, NULL);
  default:
    text_format(digits, sizeof digits, "%s%llu", is_negative ? "-" : "",
                (unsigned long long)(is_negative ? -word : identity_of(kind, word)));
    return mention_record(process, digits, NULL, NULL);
  }
}

// Null if there is no room. It needs the lock.
static uint64_t *record_row(const Track *track, Table table, const uint64_t *keys) {
  Store *store = &track->process->recording->store;
  // With a cache line to itself, one thread's row does not slow another's.
  Ref ref = store_allocate(store, sizeof(StoreOwnRow) + table->column_count * sizeof(uint64_t) +
                                      CACHE_LINE);
  if (!ref)
    return NULL;
  StoreOwnRow *row = store_at(track->view, ref);
  *row = (StoreOwnRow){.table = store_intern_text(store, table->name),
                       .column_count = table->column_count};
  Ref *link = &row->keys;
  for (int i = 0; i < __INSTRUMENTOR_MOST_KEYS && table->kinds[i]; i++) {
    if (!(*link = record_key(track->process, table->kinds[i], keys[i])))
      return NULL;
    link = &((StoreMention *)store_at(track->view, *link))->next;
  }
  store_link(store, &track->tool->record->own_rows, ref);
  return row->columns;
}

__attribute__((noinline)) static void *add_row(const KitTool *tool, ToolThread *thread,
                                               uint64_t hash, Table table, const uint64_t *keys) {
  for (int i = 0; thread && i < __INSTRUMENTOR_MOST_KEYS; i++)
    if (table->kinds[i] == __INSTRUMENTOR_PATH_KEY && keys[i] &&
        !path_by_number(thread->track.process, (uint32_t)keys[i])) {
      bind_count_dropped(tool, DROP_FOR_MISUSE);
      return NULL;
    }
  uint64_t *slot =
      thread ? map_slot(&tool_services(thread)->own_rows, hash, &thread->track.process->heap)
             : NULL;
  Lock lock;
  if (slot && track_lock(&thread->track, &lock)) {
    *slot = *slot ? *slot : (uintptr_t)record_row(&thread->track, table, keys);
    process_unlock(&lock);
  }
  if (!map_pointer(slot))
    bind_count_dropped(tool, DROP_FOR_MEMORY);
  return map_pointer(slot);
}

// The salt changes when a library goes, whose addresses may come to mean other sites and texts.
void *__instrumentor_core_row(const KitTool *tool, uintptr_t *word, Table table,
                              const uint64_t *keys) {
  ToolThread *thread = bound_tool(tool, word);
  if (UNLIKELY(!thread))
    return add_row(tool, NULL, 0, table, keys);
  uint64_t hash =
      hash_word(thread->track.process->salt + thread->track.generation, (uintptr_t)table);
  for (int i = 0; i < __INSTRUMENTOR_MOST_KEYS && table->kinds[i]; i++)
    hash = hash_word(hash, identity_of(table->kinds[i], keys[i]));
  void *row = map_pointer(map_find(&tool_services(thread)->own_rows, hash));
  return LIKELY(row) ? row : add_row(tool, thread, hash, table, keys);
}
