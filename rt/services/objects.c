// The loader's own list cannot be read in a signal handler, so this goes by the kernel's.
#include "services/objects.h"

#include "core/places.h"
#include "core/text.h"
#include "services/state.h"

#include <link.h>

// A stretch of code.
typedef struct Object {
  struct Object *next;
  uintptr_t start, end;
  // What was added to the file's addresses when it was loaded.
  uintptr_t bias;
  uint32_t modified;
  char path[];
} Object;

typedef struct {
  uintptr_t start, end;
  bool is_readable, is_start_of_file;
  const char *path;
} Mapping;

static uintptr_t scan_hexadecimal(const char **cursor) {
  uintptr_t number = 0;
  for (size_t length = text_span(*cursor, "0123456789abcdef"); length--; ++*cursor)
    number = number * 16 + (uintptr_t)(**cursor <= '9' ? **cursor - '0' : **cursor - 'a' + 10);
  *cursor += **cursor != '\0';
  return number;
}

// As in "7f10-7f20 r-xp 1000 fe:01 123   /lib/libc.so.6".
static Mapping parse_mapping(const char *line) {
  Mapping mapping = {.start = scan_hexadecimal(&line)};
  mapping.end = scan_hexadecimal(&line);
  if (text_span_until(line, " ") != strlen("r-xp"))
    return (Mapping){.path = ""};
  mapping.is_readable = line[0] == 'r';
  line += strlen("r-xp ");
  mapping.is_start_of_file = !scan_hexadecimal(&line);
  mapping.path = line + text_span_until(line, "/[");
  return mapping;
}

// A linker may have the first bytes of a file mapped several times over, with gaps between.
static void note_head(const Mapping *mapping, Mapping *head) {
  if (mapping->is_start_of_file && *mapping->path && !text_equals(mapping->path, head->path))
    *head = *mapping;
}

static Object *make_object(Heap *heap, const Mapping *code, const Mapping *head) {
  size_t size = strlen(code->path) + 1;
  Object *object = heap_allocate(heap, sizeof *object + size);
  if (!object)
    return NULL;
  *object = (Object){.start = code->start,
                     .end = code->end,
                     .modified = (uint32_t)file_status(AT_FDCWD, code->path).modified_seconds};
  memcpy(object->path, code->path, size);
  const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)head->start; // NOLINT(performance-no-int-to-ptr)
  if (header && head->is_readable && text_equals(head->path, code->path) &&
      header->e_type == ET_DYN)
    object->bias = head->start;
  return object;
}

// Only the object that holds the address is looked into, since no other is sure to stay mapped.
static Object *read_object(Heap *heap, uintptr_t address) {
  long length;
  char *maps = file_read(heap, "/proc/self/maps", &length);
  Mapping head = {.path = ""};
  Object *object = NULL;
  for (char *line = maps, *end; line && *line && !object; line = end + 1) {
    end = line + text_span_until(line, "\n");
    if (!*end)
      break;
    *end = '\0';
    Mapping mapping = parse_mapping(line);
    note_head(&mapping, &head);
    if (address - mapping.start < mapping.end - mapping.start)
      object = make_object(heap, &mapping, &head);
  }
  heap_free(heap, maps);
  return object;
}

// Another library may have come to lie where one was.
static void forget_old_objects(Process *process) {
  enum { SECOND = 1000000000 };
  uint64_t now = system_nanoseconds();
  if (now - process->services->objects_read_ns < SECOND)
    return;
  process->services->objects_read_ns = now;
  for (Object *object; (object = process->services->objects); heap_free(&process->heap, object))
    process->services->objects = object->next;
}

Ref objects_place_of(Process *process, uintptr_t address) {
  forget_old_objects(process);
  Object **link = &process->services->objects;
  while (*link && address - (*link)->start >= (*link)->end - (*link)->start)
    link = &(*link)->next;
  if (!*link)
    *link = read_object(&process->heap, address);
  const Object *object = *link;
  if (!object || !*object->path || address - object->bias > UINT32_MAX)
    return 0;
  Store *store = &process->recording->store;
  return place_intern(store, (StorePlace){.file = store_intern_text(store, object->path),
                                          .address = (uint32_t)(address - object->bias),
                                          .modified = object->modified,
                                          .kind = PLACE_OF_SAMPLE});
}
