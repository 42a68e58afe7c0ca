#include "core/dynamic.h"

#include "core/text.h"

const ElfW(Phdr) * object_segment_at(const Object *object, uintptr_t address) {
  FOR_EACH_SEGMENT (segment, object)
    if (segment->p_type == PT_LOAD && segment_holds(object, segment, address))
      return segment;
  return NULL;
}

uintptr_t object_number(const Object *object, long tag) {
  const ElfW(Dyn) *entry = NULL;
  FOR_EACH_SEGMENT (segment, object)
    if (segment->p_type == PT_DYNAMIC)
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      entry = (const ElfW(Dyn) *)(object->dlpi_addr + segment->p_vaddr);
  while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag)
    entry++;
  return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// glibc has added the bias, except where the section is read-only; musl never does.
void *object_table(const Object *object, long tag) {
  uintptr_t address = object_number(object, tag);
  if (address && !object_segment_at(object, address))
    address += object->dlpi_addr;
  return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

typedef struct {
  uint32_t first, end;
} Positions;

// The symbols among which the name must be: one bucket's, or with only the old kind of table, all.
static Positions find_candidates(const Object *object, const char *name) {
  const uint32_t *table = object_table(object, DT_GNU_HASH);
  if (!table) {
    table = object_table(object, DT_HASH);
    return (Positions){0, table ? table[1] : 0};
  }
  uint32_t hash = 5381, bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
  for (; *name; name++)
    hash = hash * 33 + (unsigned char)*name;
  const uint32_t *buckets = (const uint32_t *)((const uintptr_t *)(table + 4) + filter_words),
                 *chains = buckets + bucket_count;
  Positions found = {.first = bucket_count ? buckets[hash % bucket_count] : 0};
  for (found.end = found.first; found.first && !(chains[found.end++ - first_hashed] & 1);)
    continue;
  return found;
}

static ElfW(Sym) *
    find_symbol(const Object *object, const char *name, const ElfW(Sym) * last, bool is_defined) {
  ElfW(Sym) *symbols = object_table(object, DT_SYMTAB);
  const char *names = object_table(object, DT_STRTAB);
  if (!symbols || !names)
    return NULL;
  Positions candidates = find_candidates(object, name);
  for (size_t i = last ? (size_t)(last - symbols) + 1 : candidates.first; i < candidates.end; i++)
    if ((symbols[i].st_shndx != SHN_UNDEF) == is_defined &&
        text_equals(names + symbols[i].st_name, name))
      return &symbols[i];
  return NULL;
}

ElfW(Sym) * object_definition(const Object *object, const char *name, const ElfW(Sym) * last) {
  return find_symbol(object, name, last, true);
}

uintptr_t object_stub(const Object *object, const char *name) {
  const ElfW(Sym) *symbol = find_symbol(object, name, NULL, false);
  return symbol && symbol->st_value ? object->dlpi_addr + symbol->st_value : 0;
}
