#include "services/mappings.h"

#include "abi/hash.h"
#include "core/places.h"
#include "core/text.h"
#include "services/state.h"

// The start of glibc's struct dl_find_object, which older headers lack, and room for the rest.
typedef struct {
  uint64_t flags;
  uintptr_t first_byte, end, link_map, unwind_index;
  uint64_t rest[12];
} FoundObject;

// What the loader says of an object.
typedef struct {
  uintptr_t bias, name, segments;
  size_t segment_count;
} Loaded;

static uint64_t hash_name(Peeker *peeker, uintptr_t name, char *copy) {
  uint64_t hash = HASH_SEED;
  char letter;
  for (size_t i = 0;
       name && i + 1 < LONGEST_PATH && peek_loaded(peeker, name + i, &letter, 1) && letter; i++) {
    hash = hash_bytes(hash, &letter, 1);
    if (copy)
      copy[i] = letter;
  }
  return hash;
}

static void find_build_id(Mapping *mapping, Peeker *peeker, uintptr_t notes,
                          const ElfW(Phdr) * segment) {
  size_t padding = segment->p_align == 8 ? 7 : 3;
  struct {
    ElfW(Nhdr) head;
    char name[sizeof "GNU"];
  } note;
  for (size_t at = 0; at + sizeof note <= segment->p_memsz &&
                      peek_loaded(peeker, notes + at, &note, sizeof note);) {
    at = (at + sizeof note.head + note.head.n_namesz + padding) & ~padding;
    if (note.head.n_type == NT_GNU_BUILD_ID && note.head.n_namesz == sizeof note.name &&
        text_after(note.name, "GNU") && note.head.n_descsz <= LONGEST_BUILD_ID &&
        peek_loaded(peeker, notes + at, mapping->build_id, note.head.n_descsz)) {
      mapping->build_id_address = notes + at;
      mapping->build_id_size = (unsigned char)note.head.n_descsz;
    }
    at = (at + note.head.n_descsz + padding) & ~padding;
  }
}

static void widen(uintptr_t *low, uintptr_t *high, uintptr_t start, uintptr_t size) {
  *low = !*high || start < *low ? start : *low;
  *high = start + size > *high ? start + size : *high;
}

static void read_segments(Mapping *mapping, Peeker *peeker, const Loaded *object) {
  ElfW(Phdr) segment;
  for (size_t i = 0;
       i < object->segment_count &&
       peek_loaded(peeker, object->segments + i * sizeof segment, &segment, sizeof segment);
       i++) {
    uintptr_t start = object->bias + segment.p_vaddr;
    if (segment.p_type == PT_LOAD)
      widen(&mapping->first_byte, &mapping->last_byte, start, segment.p_memsz - 1);
    if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
      widen(&mapping->start, &mapping->end, start, segment.p_memsz);
    if (segment.p_type == PT_GNU_EH_FRAME)
      mapping->unwind_index = start;
    if (segment.p_type == PT_NOTE)
      find_build_id(mapping, peeker, start, &segment);
  }
}

// The loader has no name for the executable, and only the given one for a library.
static char *path_of(Heap *heap, Mapping *mapping, char *name) {
  const Imports *libc = imports();
  if (auxiliary_value(AT_SYSINFO_EHDR) - mapping->first_byte <=
      mapping->last_byte - mapping->first_byte)
    return heap_copy_text(heap, "[vdso]");
  mapping->is_executable =
      auxiliary_value(AT_PHDR) - mapping->first_byte <= mapping->last_byte - mapping->first_byte;
  if (*name && !mapping->is_executable)
    return path_absolute(heap, name);
  // If the loader was run as a command, the kernel takes that for the executable.
  bool is_run_by_loader = !auxiliary_value(AT_BASE) && libc->dlsym;
  long length = is_run_by_loader
                    ? 0
                    : SYSTEM(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", name, LONGEST_PATH - 1);
  if (length > 0)
    name[length] = '\0';
  const char *given = (const char *)auxiliary_value(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
  return path_absolute(heap, length > 0 || !given ? name : given);
}

static void identify(Mapping *mapping) {
  FileStatus status = file_status(AT_FDCWD, mapping->path);
  mapping->modified = (uint32_t)status.modified_seconds;
  for (size_t i = 0; i < mapping->build_id_size; i++)
    text_format(mapping->identity + 2 * i, sizeof "ff", "%x%x", mapping->build_id[i] / 16,
                mapping->build_id[i] % 16);
  if (!mapping->build_id_size)
    text_format(mapping->identity, sizeof mapping->identity, RESULT_NO_BUILD_ID "%llx-%llx-%x",
                (unsigned long long)status.size, (unsigned long long)status.modified_seconds,
                status.modified_nanoseconds);
  mapping->hash = hash_string(hash_string(HASH_SEED, mapping->path), mapping->identity);
}

static const Mapping *first_mapping(const Process *process) {
  return __atomic_load_n(&process->services->mappings, __ATOMIC_ACQUIRE);
}

static bool is_known(const Process *process, const Mapping *found) {
  for (const Mapping *each = first_mapping(process); each; each = each->next)
    if (each->start == found->start && each->name_hash == found->name_hash &&
        hash_bytes(0, each->build_id, LONGEST_BUILD_ID) ==
            hash_bytes(0, found->build_id, LONGEST_BUILD_ID))
      return each->unwind_index == found->unwind_index;
  return false;
}

static void add_mapping(Process *process, Peeker *peeker, const Loaded *object) {
  Heap *heap = &process->heap;
  char *name = heap_allocate(heap, LONGEST_PATH);
  Mapping model = {.bias = object->bias, .name_hash = hash_name(peeker, object->name, name)};
  read_segments(&model, peeker, object);
  char *path = name && model.end && !is_known(process, &model) ? path_of(heap, &model, name) : NULL;
  Mapping *mapping = path ? heap_allocate(heap, sizeof *mapping + strlen(path) + 1) : NULL;
  if (mapping) {
    *mapping = model;
    memcpy(mapping->path, path, strlen(path) + 1);
    identify(mapping);
    while (!__atomic_compare_exchange_n(&process->services->mappings, &mapping->next, mapping,
                                        false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      continue;
  }
  heap_free(heap, name);
  heap_free(heap, path);
}

static int note_object(struct dl_phdr_info *object, size_t size, void *process) {
  (void)size;
  add_mapping(process, &(Peeker){0},
              &(Loaded){object->dlpi_addr, (uintptr_t)object->dlpi_name,
                        (uintptr_t)object->dlpi_phdr, object->dlpi_phnum});
  return false;
}

void mappings_scan(Process *process) {
  imports()->dl_iterate_phdr(note_object, process);
}

// `found` is null if the loader cannot say what is there.
static bool is_still_loaded(const Mapping *mapping, Peeker *peeker, const FoundObject *found,
                            const struct link_map *link) {
  if (found && (found->unwind_index != mapping->unwind_index || link->l_addr != mapping->bias ||
                hash_name(peeker, (uintptr_t)link->l_name, NULL) != mapping->name_hash))
    return false;
  unsigned char id[LONGEST_BUILD_ID] = {0};
  if (!mapping->build_id_size)
    return found || peek(peeker, mapping->first_byte, id, 1);
  bool is_sure_to_be_there =
      found && mapping->build_id_address - found->first_byte < KIT_SMALL_PAGE_SIZE - sizeof id;
  if (!(is_sure_to_be_there ? peek_loaded : peek)(peeker, mapping->build_id_address, id,
                                                  mapping->build_id_size))
    return false;
  for (size_t i = 0; i < mapping->build_id_size; i++)
    if (id[i] != mapping->build_id[i])
      return false;
  return true;
}

static const Mapping *find_loaded(const Process *process, Peeker *peeker, uintptr_t address,
                                  const FoundObject *found, const struct link_map *link) {
  const Mapping *mapping = first_mapping(process);
  while (mapping &&
         !(mapping_holds(mapping, address) && is_still_loaded(mapping, peeker, found, link)))
    mapping = mapping->next;
  return mapping;
}

const Mapping *mapping_at(Process *process, Peeker *peeker, uintptr_t address) {
  const Mapping *executable = __atomic_load_n(&process->services->executable, __ATOMIC_ACQUIRE);
  if (executable && mapping_holds(executable, address))
    return executable;
  FoundObject found = {0};
  struct link_map link = {0};
  ElfW(Ehdr) header;
  void *code = (void *)address; // NOLINT(performance-no-int-to-ptr)
  if (imports()->_dl_find_object && (imports()->_dl_find_object(code, (void *)&found) != 0 ||
                                     !peek_loaded(peeker, found.link_map, &link, sizeof link)))
    return NULL;
  const Mapping *mapping =
      find_loaded(process, peeker, address, imports()->_dl_find_object ? &found : NULL, &link);
  if (!mapping && imports()->_dl_find_object &&
      peek(peeker, found.first_byte, &header, sizeof header) &&
      text_after((const char *)header.e_ident, ELFMAG) && header.e_phoff < KIT_SMALL_PAGE_SIZE) {
    add_mapping(process, peeker,
                &(Loaded){link.l_addr, (uintptr_t)link.l_name, found.first_byte + header.e_phoff,
                          header.e_phnum});
    mapping = find_loaded(process, peeker, address, &found, &link);
  }
  if (mapping && mapping->is_executable)
    __atomic_store_n(&process->services->executable, mapping, __ATOMIC_RELEASE);
  return mapping;
}

Ref mapping_place(Process *process, const Mapping *mapping, uint32_t address, uint32_t kind) {
  Store *store = &process->recording->store;
  return place_intern(store, (StorePlace){.identity = store_intern_text(store, mapping->identity),
                                          .file = store_intern_text(store, mapping->path),
                                          .address = address,
                                          .modified = mapping->modified,
                                          .kind = kind});
}
