#include "core/notes.h"

#include "core/dynamic.h"
#include "core/text.h"

static size_t padded(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

static bool search_segment(const char *notes, const ElfW(Phdr) * segment, NoteTest *test,
                           void *context) {
  size_t alignment = segment->p_align == 8 ? 8 : 4;
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
    const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
    at = padded(at + sizeof *note + note->n_namesz, alignment);
    if (note->n_namesz == sizeof KIT_NOTE_NAME &&
        text_equals((const char *)(note + 1), KIT_NOTE_NAME) &&
        test(note, (const KitPages *)((const char *)note + *(const int32_t *)(notes + at)),
             context))
      return true;
    at = padded(at + note->n_descsz, alignment);
  }
  return false;
}

bool notes_find(const struct dl_phdr_info *object, NoteTest *test, void *context) {
  FOR_EACH_SEGMENT (segment, object)
    if (segment->p_type == PT_NOTE &&
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        search_segment((const char *)(object->dlpi_addr + segment->p_vaddr), segment, test,
                       context))
      return true;
  return false;
}

typedef struct {
  NoteTest *test;
  void *context;
} Search;

static int search_object(struct dl_phdr_info *object, size_t size, void *context) {
  (void)size;
  const Search *search = context;
  return notes_find(object, search->test, search->context);
}

bool notes_find_in_any(NoteTest *test, void *context) {
  return imports()->dl_iterate_phdr(search_object, &(Search){test, context});
}
