// The ELF notes by which an executable or library shows that it has a core.
#ifndef RT_CORE_NOTES_H
#define RT_CORE_NOTES_H

#include "core/anchor.h"

// `pages` have our layout only if the note's type is KIT_VERSION.
typedef bool NoteTest(const ElfW(Nhdr) * note, const KitPages *pages, void *context);

// Whether any of the object's notes passes the test.
bool notes_find(const struct dl_phdr_info *object, NoteTest *test, void *context);
// The same for all objects that are loaded.
bool notes_find_in_any(NoteTest *test, void *context);

#endif
