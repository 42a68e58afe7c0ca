#include "core/tools.h"

#include "abi/hash.h"
#include "core/results.h"
#include "core/services.h"
#include "core/text.h"

#include <sys/file.h>
#include <sys/utsname.h>

// Gives the store this name. The first name creates it, and each further one is a hard link.
static long name_store(Process *process, const char *name) {
  Recording *recording = process->recording;
  Store *store = &recording->store;
  int folder = folder_open(&process->folder);
  if (recording->has_store) {
    long failure =
        *store->name ? SYSTEM(SYS_linkat, folder, store->name, folder, name, 0) : -ENOENT;
    return store->is_shared && file_is(folder, name, store->file.id) ? 0 : failure;
  }
  long failure = (process_setting(process, SETTING_MERGE) ? store_join : store_create)(
      store, name, &process->identity);
  recording->has_store = !failure;
  // The lock that we hold now covers a shared store too.
  return failure || store_begin_changes(store) ? failure : -ENOLCK;
}

static bool has_pid_in_names(const Process *process) {
  return process_setting(process, SETTING_USE_PID) || process->is_forked_child;
}

// Returns its length.
static size_t make_stem(const Process *process, const Tool *tool, char *stem) {
  size_t length = text_format(stem, LONGEST_NAME, "%sinstrumentor-%s",
                              process->settings.texts[SETTING_OUTPUT_PREFIX],
                              shape_text(tool->shape, SHAPE_NAME));
  if (process->identity.rank != NO_RANK && !process_setting(process, SETTING_MERGE))
    length +=
        text_format(stem + length, LONGEST_NAME - length, "-%u", (unsigned)process->identity.rank);
  if (process_setting(process, SETTING_MERGE))
    length += text_format(stem + length, LONGEST_NAME - length, "-merged-%llx",
                          (unsigned long long)(process->program >> 16));
  else if (has_pid_in_names(process))
    length +=
        text_format(stem + length, LONGEST_NAME - length, "-%u", (unsigned)process->identity.pid);
  return length;
}

// A store whose process is gone is a result too, and may have been cut short by a crash. A lock may
// not be seen from another machine.
static void remove_dead_store(Process *process, const char *name) {
  int folder = folder_open(&process->folder),
      file = folder < 0 ? folder : system_open(folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0)
    return;
  StoreHeader header = {0};
  struct utsname system = {0};
  system_read_at(file, &header, sizeof header, 0);
  SYSTEM(SYS_uname, &system);
  header.host[sizeof header.host - 1] = '\0';
  if (header.version == STORE_FORMAT_VERSION && header.is_locked_while_live &&
      text_equals(header.host, system.nodename) && !SYSTEM(SYS_flock, file, LOCK_EX | LOCK_NB) &&
      file_is(folder, name, file_id(file, "")))
    SYSTEM(SYS_unlinkat, folder, name, 0);
  SYSTEM(SYS_close, file);
}

// The mapping keeps the lock for as long as the process lives, whatever descriptors it closes.
static void show_store_is_live(Store *store) {
  StoreHeader *header = store_header(&store->view);
  if (!header->is_locked_while_live)
    header->is_locked_while_live = !SYSTEM(SYS_flock, store->file.descriptor, LOCK_EX | LOCK_NB);
}

// Another process may have, or have had, our id. Whoever has the store of a name also has the
// result of that name, so a free name stays free.
static long claim_name(Process *process, Tool *tool, char *stem) {
  size_t length = make_stem(process, tool, stem);
  bool is_merged = process_setting(process, SETTING_MERGE);
  // A result whose name has no process id is meant to replace the last one.
  bool replaces_last = !is_merged && !has_pid_in_names(process);
  for (unsigned attempt = 1;; attempt++) {
    if (attempt > 1)
      text_format(stem + length, LONGEST_NAME - length, "_%u", attempt);
    if (text_format(tool->store_name, LONGEST_NAME, "%s" STORE_EXTENSION, stem) == LONGEST_NAME - 1)
      return -ENAMETOOLONG;
    if (!is_merged && has_pid_in_names(process) && results_are_foreign(process, tool, stem))
      continue;
    if (replaces_last)
      remove_dead_store(process, tool->store_name);
    long failure = name_store(process, tool->store_name);
    if (failure == -EEXIST && !is_merged)
      continue;
    if (replaces_last)
      stem[length] = '\0';
    if (replaces_last && !failure) {
      show_store_is_live(&process->recording->store);
      results_remove_foreign(process, tool, stem);
    }
    return failure;
  }
}

static void keep_in_memory(Process *process, const Tool *tool, long failure) {
  Recording *recording = process->recording;
  if (process->is_enabled)
    log_message(&process->log, LOG_WARN,
                "%s/%s: cannot create: %s; the results are kept in memory until the program exits",
                process->folder.path, tool->store_name, text_of_error(failure));
  recording->has_store = store_create_in_memory(&recording->store, &process->identity) == 0;
}

// Finds or adds the object that belongs to some bytes. A new one is zeroed, and not linked yet.
static Ref object_for(Store *store, Ref entry_ref, size_t size, bool *is_new) {
  if (!entry_ref)
    return 0;
  StoreEntry *entry = store_at(&store->view, entry_ref);
  *is_new = !entry->object;
  return entry->object ? entry->object : store_allocate(store, size);
}

static void publish(Store *store, Ref entry, Ref *list, Ref object) {
  store_link(store, list, object);
  ((StoreEntry *)store_at(&store->view, entry))->object = object;
}

static void note_origin(const Process *process, StoreHeader *header) {
  const char *path = (const char *)auxiliary_value(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
  const char *name = path ? path + strlen(path) : "";
  while (path && name != path && name[-1] != '/')
    name--;
  text_format(header->program, sizeof header->program, "%s", name);
  struct utsname system = {0};
  SYSTEM(SYS_uname, &system);
  text_format(header->host, sizeof header->host, "%s", system.nodename);
  header->build = process->build;
  header->parent_pid = process->parent_pid;
}

typedef struct Caution {
  struct Caution *next;
  char text[LONGEST_PATH / 8];
} Caution;

static void record_caution(Store *store, StoreTool *tool, const char *text) {
  Ref interned = store_intern_text(store, text), *link = &tool->cautions;
  while (*link && ((StoreCaution *)store_at(&store->view, *link))->text != interned)
    link = &((StoreCaution *)store_at(&store->view, *link))->next;
  Ref ref = interned && !*link ? store_allocate(store, sizeof(StoreCaution)) : 0;
  if (!ref)
    return;
  ((StoreCaution *)store_at(&store->view, ref))->text = interned;
  __atomic_store_n(link, ref, __ATOMIC_RELEASE);
}

void tool_add_caution(Process *process, Tool *tool, const char *format, ...) {
  Caution *added = heap_allocate(&process->heap, sizeof *added);
  Lock lock;
  if (!added || !process_lock(process, &lock)) {
    heap_free(&process->heap, added);
    return;
  }
  va_list arguments;
  va_start(arguments, format);
  text_format_list(added->text, sizeof added->text, format, arguments);
  va_end(arguments);
  Caution **link = &tool->cautions;
  while (*link && !text_equals((*link)->text, added->text))
    link = &(*link)->next;
  if (*link)
    heap_free(&process->heap, added);
  else
    *link = added;
  if (*link == added && process->witness->is_current && tool->record)
    record_caution(&process->recording->store, tool->record, added->text);
  process_unlock(&lock);
}

static void record(Process *process, Tool *tool) {
  Store *store = &process->recording->store;
  char stem[LONGEST_NAME] = "";
  file_release(&tool->stream);
  long failure = process->is_enabled ? claim_name(process, tool, stem) : -ENOENT;
  if (!process->recording->has_store)
    keep_in_memory(process, tool, failure);
  tool->record = NULL;
  if (failure)
    *tool->store_name = '\0';
  if (!process->recording->has_store)
    return;
  if (!store_header(&store->view)->build)
    note_origin(process, store_header(&store->view));
  services_record_tool(process, tool);
  bool is_new;
  Ref shape = store_intern(store, tool->shape, tool->shape_size,
                           hash_bytes(HASH_SEED, tool->shape, tool->shape_size));
  Ref object = object_for(store, shape, sizeof(StoreTool), &is_new);
  if (!object)
    return;
  tool->record = store_at(&store->view, object);
  if (is_new) {
    *tool->record = (StoreTool){
        .shape = shape, .stem = store_intern_text(store, stem), .has_own_name = !failure};
    publish(store, shape, &store_header(&store->view)->tools, object);
  }
  tool->record->saw_mixed_code |= tool->saw_mixed_code;
  tool->record->is_slowed |= tool->is_slowed;
  tool->record->unknown_columns = tool->unknown_columns;
  for (const Caution *caution = tool->cautions; caution; caution = caution->next)
    record_caution(store, tool->record, caution->text);
  tool->unclaimed_tracks = tool->record->tracks;
  log_message(&process->log, LOG_DEBUG, "the %s tool has started in process %u",
              shape_text(tool->shape, SHAPE_NAME), (unsigned)process->identity.pid);
}

Tool *tool_register(Process *process, const KitTool *kit) {
  uint64_t hash = hash_bytes(HASH_SEED, kit->shape, kit->shape_size);
  Tool **link = &process->tools;
  while (*link && (*link)->hash != hash)
    link = &(*link)->next;
  if (*link)
    return *link;
  Tool *tool =
      heap_allocate(&process->heap, sizeof *tool + kit->shape_size + services_room_in_shape());
  if (!tool)
    return NULL;
  tool->shape = memcpy(tool + 1, kit->shape, kit->shape_size);
  tool->shape_size = kit->shape_size;
  tool->hash = hash;
  tool->has_spans = kit->traits & HAS_SPANS;
  tool->unknown_columns = kit->lost_column ? (uint16_t)(1U << (kit->lost_column - 1)) : 0;
  services_add_tool(process, tool, (ToolShape *)(tool + 1));
  record(process, tool);
  return *link = tool;
}

void tools_record_again(Process *process) {
  for (Tool *tool = process->tools; tool; tool = tool->next)
    record(process, tool);
}

void tools_set_gate(const Copy *copy) {
  Process *process = copy->process;
  Store *store = &process->recording->store;
  char *header = copy->pages->header;
  bool awaits_attach = process->is_enabled && process->recording->has_store &&
                       store_header(&store->view)->awaits_attach;
  int descriptor = awaits_attach ? store_descriptor(store) : -1;
  if (descriptor >= 0 && system_map(header, KIT_PAGE_SIZE, MAP_SHARED, descriptor, 0))
    return;
  // In a forked child, this page may still show the parent's store.
  if (awaits_attach)
    system_map_memory(header, KIT_PAGE_SIZE);
  if (awaits_attach || !process->is_enabled)
    kit_header(copy->pages)->is_dormant = true;
  kit_header(copy->pages)->salt = process->salt;
}

void tools_change_salt(Process *process) {
  process->salt = hash_number(process->salt, process->copy_count);
  for (const Copy *copy = process->copies; copy; copy = copy->next)
    kit_header(copy->pages)->salt = process->salt;
}

uint64_t table_hash(const unsigned char *table) {
  uint64_t hash;
  memcpy(&hash, table, sizeof hash);
  return hash;
}

Module *module_register(Process *process, const unsigned char *table, size_t table_size,
                        size_t counter_count) {
  Store *store = &process->recording->store;
  uint64_t hash = table_hash(table);
  uint64_t *slot = process->recording->has_store
                       ? map_slot(&process->recording->modules, hash, &process->heap)
                       : NULL;
  if (!slot || *slot)
    return map_pointer(slot);
  bool is_new;
  Ref entry = store_intern(store, table + sizeof hash, table_size - sizeof hash, hash);
  Ref object = object_for(store, entry, sizeof(StoreModule), &is_new);
  Module *module = object ? heap_allocate(&process->heap, sizeof *module) : NULL;
  if (!module)
    return NULL;
  module->record = store_at(&store->view, object);
  if (is_new) {
    *module->record = (StoreModule){.table = entry, .counter_count = (uint32_t)counter_count};
    publish(store, entry, &store_header(&store->view)->tables, object);
  }
  module->unclaimed_blocks = module->record->blocks;
  *slot = (uintptr_t)module;
  return module;
}

StoreBlock *module_take_block(Process *process, Module *module, Ref thread) {
  Store *store = &process->recording->store;
  while (module->unclaimed_blocks) {
    StoreBlock *block = store_at(&store->view, module->unclaimed_blocks);
    module->unclaimed_blocks = block->next;
    if (block->seat == store->seat)
      return block;
  }
  uint64_t size = sizeof(StoreBlock) + module->record->counter_count * (uint64_t)sizeof(uint64_t);
  bool needs_baseline = store_header(&store->view)->awaits_attach;
  Ref ref = store_allocate(store, size < CACHE_LINE ? CACHE_LINE : size),
      baseline = needs_baseline ? store_allocate(store, size) : 0;
  if (!ref || (needs_baseline && !baseline))
    return NULL;
  StoreBlock *block = store_at(&store->view, ref);
  block->seat = store->seat;
  block->thread = thread;
  block->baseline = baseline;
  store_link(store, &module->record->blocks, ref);
  return block;
}
