#include "core/store.h"

#include "abi/clock.h"
#include "abi/hash.h"
#include "abi/kit.h"
#include "core/text.h"

// Objects start on a cache line if they are that large, so that threads share none.
enum { ALIGNMENT = 2 * BINDING_BIT, FIRST_SEGMENT_SIZE = FIRST_SEGMENT_WORDS * STORE_WORD };
// The first byte of a shared store is locked while it changes, and one more byte for each seat.
enum { CHANGE_LOCK = 0, FIRST_SEAT_LOCK = 1 };

static uint64_t segment_end(unsigned segment) {
  return (uint64_t)FIRST_SEGMENT_SIZE << segment;
}

static uint64_t segment_start(unsigned segment) {
  return segment ? segment_end(segment - 1) : 0;
}

static void *segment_address(const Store *store, unsigned segment) {
  return store_at(&store->view, (Ref)(segment_start(segment) / STORE_WORD));
}

static uint64_t round_up(uint64_t size, uint64_t unit) {
  return (size + unit - 1) / unit * unit;
}

int store_descriptor(Store *store) {
  if (file_is_held(&store->file))
    return store->file.descriptor;
  int folder = store->file.id.inode ? folder_open(store->folder) : -ENOENT;
  if (folder < 0 || !file_is(folder, store->name, store->file.id))
    return folder < 0 ? folder : -ESTALE;
  int descriptor = system_open(folder, store->name, O_RDWR);
  if (descriptor < 0)
    return descriptor;
  store->file = file_hold(descriptor);
  return store->file.descriptor;
}

static long map_segment(Store *store, unsigned segment) {
  if (store->view.origins[segment])
    return 0;
  uint64_t start = segment_start(segment), size = segment_end(segment) - start;
  bool is_saved = segment < store->first_unsaved;
  int descriptor = is_saved ? store_descriptor(store) : 0;
  if (descriptor < 0)
    return descriptor;
  void *pages = is_saved ? system_map(NULL, size, MAP_SHARED, descriptor, start)
                         : system_map_memory(NULL, size);
  if (!pages)
    return is_saved ? -ENODEV : -ENOMEM;
  store->view.origins[segment] = (uintptr_t)pages - start;
  return 0;
}

static void write_header(Store *store, const ProcessIdentity *process) {
  StoreHeader *header = store_header(&store->view);
  *header = (StoreHeader){.version = STORE_FORMAT_VERSION,
                          .process = *process,
                          .origin_ns = system_nanoseconds(),
                          .origin_ticks = clock_ticks(),
                          .is_shared = store->is_shared,
                          .used = sizeof *header,
                          .reserved = FIRST_SEGMENT_SIZE};
  header->salt = header->id =
      hash_number(hash_number(HASH_SEED, process->run), header->origin_ticks);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  memcpy(header->magic, STORE_MAGIC, sizeof STORE_MAGIC);
}

static long adopt_file(Store *store, const char *name, int descriptor) {
  if (descriptor < 0)
    return descriptor;
  store->file = file_hold(descriptor);
  store->first_unsaved = SEGMENT_COUNT;
  text_format(store->name, sizeof store->name, "%s", name);
  return 0;
}

static long map_first_segment(Store *store) {
  long failure =
      store->first_unsaved && file_status(store->file.descriptor, "").size < FIRST_SEGMENT_SIZE
          ? file_reserve(store->file.descriptor, 0, FIRST_SEGMENT_SIZE)
          : 0;
  return failure ? failure : map_segment(store, 0);
}

static long start(Store *store, const ProcessIdentity *process) {
  long failure = map_first_segment(store);
  if (failure)
    return failure;
  if (!*store_header(&store->view)->magic)
    write_header(store, process);
  StoreHeader *header = store_header(&store->view);
  if (!text_equals(header->magic, STORE_MAGIC) || header->version != STORE_FORMAT_VERSION ||
      (store->is_shared && header->reserved > file_status(store->file.descriptor, "").size))
    return -EILSEQ;
  header->processes++;
  return 0;
}

static long give_up(Store *store, long failure) {
  store_unmap(store);
  *store = (Store){.folder = store->folder, .log = store->log};
  return failure;
}

long store_create(Store *store, const char *name, const ProcessIdentity *process) {
  long failure = adopt_file(store, name, folder_create_file(store->folder, name));
  if (failure || !(failure = start(store, process)))
    return failure;
  SYSTEM(SYS_unlinkat, folder_open(store->folder), name, 0);
  return give_up(store, failure);
}

long store_create_in_memory(Store *store, const ProcessIdentity *process) {
  return start(store, process);
}

static long lock_byte(int descriptor, int command, short type, uint32_t byte) {
  return SYSTEM(LOCK_CALL, descriptor, command,
                (&(FileLock){.type = type, .start = byte, .length = 1}));
}

// A seat's lock belongs to the open file, which the mapping keeps alive. So it lasts for just as
// long as this process can write, even if the program closes the descriptor or is killed.
static long take_seat(Store *store) {
  long failure;
  while ((failure = lock_byte(store->file.descriptor, F_OFD_SETLK, F_WRLCK,
                              FIRST_SEAT_LOCK + store->seat)) == -EAGAIN)
    store->seat++;
  return failure;
}

long store_join(Store *store, const char *name, const ProcessIdentity *process) {
  int folder = folder_open(store->folder);
  long failure = adopt_file(
      store, name, folder < 0 ? folder : system_open(folder, name, O_RDWR | O_CREAT | O_NOFOLLOW));
  if (failure)
    return failure;
  store->is_shared = true;
  if ((failure = take_seat(store)) ||
      (failure = lock_byte(store->file.descriptor, F_SETLKW, F_WRLCK, CHANGE_LOCK)) ||
      (failure = start(store, process)))
    return give_up(store, failure);
  store_end_changes(store);
  return 0;
}

bool store_begin_changes(Store *store) {
  if (!store->is_shared)
    return true;
  if (lock_byte(store_descriptor(store), F_SETLKW, F_WRLCK, CHANGE_LOCK) != 0)
    return false;
  // Others may have added segments.
  for (unsigned segment = 0; segment_start(segment) < store_header(&store->view)->used; segment++)
    if (map_segment(store, segment) != 0) {
      store_end_changes(store);
      return false;
    }
  return true;
}

void store_end_changes(Store *store) {
  if (store->is_shared)
    lock_byte(store->file.descriptor, F_SETLK, F_UNLCK, CHANGE_LOCK);
}

// Touching a page that has no disk block behind it would be a SIGBUS.
static long make_room(Store *store, unsigned segment, uint64_t start, uint64_t end) {
  StoreHeader *header = store_header(&store->view);
  if (segment < store->first_unsaved && end > header->reserved) {
    uint64_t from = start / FIRST_SEGMENT_SIZE * FIRST_SEGMENT_SIZE,
             to = round_up(end + end / 8, FIRST_SEGMENT_SIZE);
    from = from > header->reserved ? from : header->reserved;
    int descriptor = store_descriptor(store);
    long failure = descriptor < 0 ? descriptor : file_reserve(descriptor, from, to - from);
    if (failure)
      return failure;
    header->reserved = to;
  }
  return map_segment(store, segment);
}

Ref store_allocate(Store *store, uint64_t size) {
  StoreHeader *header = store_header(&store->view);
  uint64_t alignment = size < CACHE_LINE ? ALIGNMENT : CACHE_LINE,
           start = round_up(header->used, alignment);
  size = round_up(size, alignment);
  for (unsigned segment = 0; segment < SEGMENT_COUNT; segment++) {
    start = start > segment_start(segment) ? start : segment_start(segment);
    if (start + size > segment_end(segment))
      continue;
    long failure = make_room(store, segment, start, start + size);
    if (!failure) {
      header->used = store->view.size = start + size;
      return (Ref)(start / STORE_WORD);
    }
    if (store->is_shared || segment >= store->first_unsaved)
      return 0;
    log_message(store->log, LOG_WARN,
                "%s/%s: cannot grow: %s; the rest is kept in memory until the program exits",
                store->folder->path, store->name, text_of_error(failure));
    store->first_unsaved = segment + 1;
  }
  return 0;
}

Ref store_intern(Store *store, const void *bytes, size_t size, uint64_t hash) {
  Ref *link = &store_header(&store->view)->entries;
  for (uint64_t path = hash; *link; path <<= 2) {
    StoreEntry *entry = store_at(&store->view, *link);
    if (entry->hash == hash && entry->size == size)
      return *link;
    link = &entry->children[path >> 62];
  }
  Ref ref = size <= UINT32_MAX ? store_allocate(store, sizeof(StoreEntry) + size) : 0;
  if (!ref)
    return 0;
  StoreEntry *entry = store_at(&store->view, ref);
  *entry = (StoreEntry){.hash = hash, .size = (uint32_t)size};
  memcpy(entry->bytes, bytes, size);
  __atomic_store_n(link, ref, __ATOMIC_RELEASE);
  return ref;
}

Ref store_intern_text(Store *store, const char *text) {
  return store_intern(store, text, strlen(text) + 1, hash_string(HASH_SEED, text));
}

void store_link(Store *store, Ref *list, Ref object) {
  *(Ref *)store_at(&store->view, object) = *list;
  __atomic_store_n(list, object, __ATOMIC_RELEASE);
}

void store_abandon(Store *store) {
  for (unsigned segment = 0; segment < SEGMENT_COUNT; segment++)
    if (store->view.origins[segment])
      system_map_memory(segment_address(store, segment),
                        segment_end(segment) - segment_start(segment));
  file_release(&store->file);
}

void store_unmap(Store *store) {
  for (unsigned segment = 0; segment < SEGMENT_COUNT; segment++)
    if (store->view.origins[segment])
      system_unmap(segment_address(store, segment), segment_end(segment) - segment_start(segment));
  file_release(&store->file);
}
