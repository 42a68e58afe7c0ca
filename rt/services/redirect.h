// Makes the loaded executable and libraries call their allocators through routes.
//
// We define none of the program's symbols. The loader has bound them all as it would without us,
// and then each definition gets a route: its address is replaced in the table of symbols, for all
// later look-ups, and wherever the loader has put it already.
#ifndef RT_SERVICES_REDIRECT_H
#define RT_SERVICES_REDIRECT_H

#include "services/routes.h"

// These call the loader, and so must not have the process's lock.
// The gates of a library that was loaded earlier, or null.
Routes *redirect_find_gates(void);
// It can be done again, for files that have been loaded since. With no routes, it only looks.
void redirect_all(Heap *heap, Routes *routes, Redirection *outcome);

#endif
