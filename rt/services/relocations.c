#include "services/relocations.h"

#include "core/system.h"

// The loader protects the whole pages of what it has relocated.
static int protection_at(const Object *object, uintptr_t address, uintptr_t page_size) {
  FOR_EACH_SEGMENT (segment, object) {
    uintptr_t start = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_GNU_RELRO && address >= start / page_size * page_size &&
        address < (start + segment->p_memsz) / page_size * page_size)
      return PROT_READ;
  }
  uint32_t flags = object_segment_at(object, address)->p_flags;
  return PROT_READ | (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
}

bool relocations_replace(const Object *object, uintptr_t *word, uintptr_t value) {
  uintptr_t page_size = auxiliary_value(AT_PAGESZ), page = (uintptr_t)word / page_size * page_size;
  int protection = protection_at(object, (uintptr_t)word, page_size);
  bool is_protected = !(protection & PROT_WRITE);
  if (is_protected && SYSTEM(SYS_mprotect, page, page_size, protection | PROT_WRITE))
    return false;
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
  if (is_protected)
    SYSTEM(SYS_mprotect, page, page_size, protection);
  return true;
}

const char *relocations_name_of(const Object *object, const ElfW(Sym) * symbol) {
  return (const char *)object_table(object, DT_STRTAB) + symbol->st_name;
}

// Both kinds of relocation start with the same two members.
void relocations_visit(const Object *object, RelocationVisitor *visit, void *context) {
  static const long tags[][2] = {
      {DT_RELA, DT_RELASZ}, {DT_REL, DT_RELSZ}, {DT_JMPREL, DT_PLTRELSZ}};
  const ElfW(Sym) *symbols = object_table(object, DT_SYMTAB);
  for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
    const char *table = object_table(object, tags[i][0]);
    bool has_addends =
        (tags[i][0] == DT_JMPREL ? (long)object_number(object, DT_PLTREL) : tags[i][0]) == DT_RELA;
    for (size_t at = 0, size = table ? object_number(object, tags[i][1]) : 0; at < size;
         at += has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel))) {
      const ElfW(Rel) *relocation = (const ElfW(Rel) *)(table + at);
      uintptr_t address = object->dlpi_addr + relocation->r_offset;
      size_t symbol = relocation->r_info >> (sizeof(uintptr_t) == sizeof(uint64_t) ? 32 : 8);
      if (symbol && address % sizeof(uintptr_t) == 0 && object_segment_at(object, address))
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        visit(object, &symbols[symbol], (uintptr_t *)address, context);
    }
  }
}
