// The words in which the loader has left the addresses of symbols.
#ifndef RT_SERVICES_RELOCATIONS_H
#define RT_SERVICES_RELOCATIONS_H

#include "core/dynamic.h"

typedef void RelocationVisitor(const Object *object, const ElfW(Sym) * symbol, uintptr_t *word,
                               void *context);

void relocations_visit(const Object *object, RelocationVisitor *visit, void *context);
const char *relocations_name_of(const Object *object, const ElfW(Sym) * symbol);
// Also on a page that is protected. False if that cannot be lifted.
bool relocations_replace(const Object *object, uintptr_t *word, uintptr_t value);

#endif
