// A route leads the calls of one function of an allocator through a wrapper in the core.
//
// The executable's wrappers last as long as the process. A library's may be unloaded, while the
// program keeps pointers to them or is running them. So a library puts a gate before each: a few
// instructions in a page that stays for good, which count the threads that go in, and lead straight
// to the allocator when there is no wrapper. A library that is loaded later takes the same gates.
#ifndef RT_SERVICES_ROUTES_H
#define RT_SERVICES_ROUTES_H

#include "services/allocators.h"
#include "services/word_calls.h"

enum { MOST_ROUTES = 80, GATE_SIZE = 256 };

typedef struct {
  // A gate finds its route at a fixed distance, so they have one size.
  _Alignas(GATE_SIZE) WordFunction *original;
  // Null while the gate leads straight on.
  WordFunction *wrapper;
  struct Visitors *visitors;
  // A copy, since a route may outlive the library that has made it.
  Allocator allocator;
  // Only the loader's own calls take it.
  bool is_for_loader;
  uint8_t position;
} Route;

typedef struct Routes {
  // The last belongs to the way out through the gates.
  Route items[MOST_ROUTES + 1];
  uint64_t mark;
  uint8_t count;
  bool has_gates;
} Routes;

// These are null if the system refuses.
Routes *routes_create(bool has_gates);
// The routes that have a gate at the address.
Routes *routes_at_gate(uintptr_t address);

// Finds or adds the route. Null if there are too many.
Route *routes_add(Routes *routes, uintptr_t original, const Allocator *allocator,
                  bool is_for_loader);
// What is to be called in the place of its function. Without gates, only the executable may ask.
uintptr_t route_entry(const Routes *routes, const Route *route);

// Points the gates to the wrappers of the calling code's copy.
void routes_open(Routes *routes);
void routes_close(Routes *routes);
// Waits for the threads that went through the gates before they were last opened or closed.
void routes_wait(const Routes *routes);

#endif
