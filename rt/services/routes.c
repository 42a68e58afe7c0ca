#include "services/routes.h"

#include "core/text.h"
#include "services/allocations.h"
#include "services/patience.h"
#include "services/peek.h"
#include "services/processor.h"

#define ROUTES_MARK (UINT64_C(0x6761746573210000) + KIT_VERSION)

// The gates' code follows the routes, at a distance that suits any size of page.
enum { TO_GATES = KIT_LARGE_PAGE_SIZE, VISITOR_COUNTS = 32 };
_Static_assert(sizeof(Routes) <= TO_GATES, "the routes would run into their gates");

// How many threads are past the gates. Threads seldom share a count, nor so its cache line.
typedef struct Visitors {
  struct {
    _Alignas(CACHE_LINE) uintptr_t count;
  } groups[VISITOR_COUNTS];
} Visitors;

// The next two functions are copied, and so must refer to nothing outside themselves. The linker
// script checks their size.
#define COPIED(name) __attribute__((section(".gate." #name), noinline))
#define WITHIN_COPY __attribute__((always_inline)) static inline

// A call that is to become a jump must have no argument on the stack.
#if defined(__i386__)
#define IN_REGISTER __attribute__((regparm(1)))
#else
#define IN_REGISTER
#endif

WITHIN_COPY const Route *own_route(void) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (const Route *)(registers_here().pc / GATE_SIZE * GATE_SIZE - TO_GATES);
}

WITHIN_COPY uintptr_t *own_count(const Route *route) {
  uint32_t hash = (uint32_t)((uintptr_t)__builtin_thread_pointer() >> 12) * KIT_CACHE_MULTIPLIER;
  return &route->visitors->groups[hash / (UINT32_MAX / VISITOR_COUNTS + 1)].count;
}

COPIED(enter) static uintptr_t enter_gate(WORD_PARAMETERS) {
  const Route *route = own_route();
  WordFunction *next = __atomic_load_n(&route->wrapper, __ATOMIC_RELAXED);
  if (next) {
    __atomic_fetch_add(own_count(route), 1, __ATOMIC_SEQ_CST);
    if (!(next = __atomic_load_n(&route->wrapper, __ATOMIC_SEQ_CST)))
      __atomic_fetch_sub(own_count(route), 1, __ATOMIC_RELAXED);
  }
  next = next ? next : route->original;
  __attribute__((musttail)) return next(WORD_ARGUMENTS);
}

COPIED(leave) IN_REGISTER static uintptr_t leave_gate(uintptr_t result) {
  __atomic_fetch_sub(own_count(own_route()), 1, __ATOMIC_RELEASE);
  return result;
}

typedef IN_REGISTER uintptr_t WayOut(uintptr_t result);

static uintptr_t gate_of(const Route *route) {
  return (uintptr_t)route + TO_GATES;
}

static const Routes *own_routes(void) {
  return own_pages()->routes;
}

__attribute__((noinline)) static uintptr_t follow(WORD_PARAMETERS, unsigned position) {
  const Route *route = &own_routes()->items[position];
  return allocations_intercept(&(AllocatorCall){{{WORD_ARGUMENTS}, route->original},
                                                &route->allocator,
                                                route->is_for_loader,
                                                .registers = registers_here()});
}

// The wrapper jumps here, and this on to the gate, so that the thread has left all of the library's
// code when it is no longer counted.
__attribute__((noinline)) IN_REGISTER static uintptr_t leave(uintptr_t result) {
  const Routes *routes = own_routes();
  if (!routes->has_gates)
    return result;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  WayOut *gate = (WayOut *)gate_of(&routes->items[MOST_ROUTES]);
  __attribute__((musttail)) return gate(result);
}

// clang-format off
#define TEN(DO, tens) DO(tens##0) DO(tens##1) DO(tens##2) DO(tens##3) DO(tens##4) \
                      DO(tens##5) DO(tens##6) DO(tens##7) DO(tens##8) DO(tens##9)
#define EACH_ROUTE(DO) TEN(DO, ) TEN(DO, 1) TEN(DO, 2) TEN(DO, 3) \
                       TEN(DO, 4) TEN(DO, 5) TEN(DO, 6) TEN(DO, 7)
// clang-format on

#define DEFINE_WRAPPER(position)                                                                   \
  static uintptr_t wrapper_##position(WORD_PARAMETERS) {                                           \
    return leave(follow(WORD_ARGUMENTS, position));                                                \
  }
EACH_ROUTE(DEFINE_WRAPPER)

// A table of them would need relocations.
static WordFunction *wrapper_at(unsigned position) {
#define CHOOSE_WRAPPER(number)                                                                     \
  case number:                                                                                     \
    return wrapper_##number;
  switch (position) {
    EACH_ROUTE(CHOOSE_WRAPPER)
  default:
    return NULL;
  }
}

static bool add_gates(Routes *routes) {
  Visitors *visitors = system_map_memory(NULL, sizeof *visitors);
  if (!visitors)
    return false;
  // A forked child has none of the threads that were counted.
  SYSTEM(SYS_madvise, visitors, sizeof *visitors, MADV_WIPEONFORK);
  for (Route *route = routes->items; route <= routes->items + MOST_ROUTES; route++) {
    route->visitors = visitors;
    memcpy((char *)route + TO_GATES,
           route - routes->items < MOST_ROUTES ? (void *)enter_gate : (void *)leave_gate,
           GATE_SIZE);
  }
  routes->mark = ROUTES_MARK;
  routes->has_gates = true;
  if (!SYSTEM(SYS_mprotect, gate_of(routes->items), TO_GATES, PROT_READ | PROT_EXEC))
    return true;
  system_unmap(visitors, sizeof *visitors);
  return false;
}

Routes *routes_create(bool has_gates) {
  Routes *routes = system_map_memory(NULL, (size_t)2 * TO_GATES);
  if (!routes || !has_gates || add_gates(routes))
    return routes;
  system_unmap(routes, (size_t)2 * TO_GATES);
  return NULL;
}

Routes *routes_at_gate(uintptr_t address) {
  Peeker peeker = {.stack = &(StackBounds){.cannot_grow = true}};
  uint8_t position;
  uint64_t mark;
  if (address % GATE_SIZE ||
      !peek(&peeker, address - TO_GATES + offsetof(Route, position), &position, sizeof position))
    return NULL;
  uintptr_t routes = address - TO_GATES - position * sizeof(Route);
  return peek(&peeker, routes + offsetof(Routes, mark), &mark, sizeof mark) && mark == ROUTES_MARK
             ? (Routes *)routes // NOLINT(performance-no-int-to-ptr)
             : NULL;
}

Route *routes_add(Routes *routes, uintptr_t original, const Allocator *allocator,
                  bool is_for_loader) {
  Route *route = routes->items;
  while (route != routes->items + routes->count &&
         ((uintptr_t)route->original != original || route->is_for_loader != is_for_loader))
    route++;
  if (route != routes->items + routes->count)
    return route;
  if (routes->count == MOST_ROUTES)
    return NULL;
  route->original = (WordFunction *)original; // NOLINT(performance-no-int-to-ptr)
  route->allocator = *allocator;
  route->is_for_loader = is_for_loader;
  route->position = routes->count++;
  return route;
}

uintptr_t route_entry(const Routes *routes, const Route *route) {
  return routes->has_gates ? gate_of(route) : (uintptr_t)wrapper_at(route->position);
}

void routes_open(Routes *routes) {
  own_pages()->routes = routes;
  for (unsigned i = 0; i < MOST_ROUTES; i++)
    __atomic_store_n(&routes->items[i].wrapper, wrapper_at(i), __ATOMIC_SEQ_CST);
}

void routes_close(Routes *routes) {
  for (unsigned i = 0; i < MOST_ROUTES; i++)
    __atomic_store_n(&routes->items[i].wrapper, NULL, __ATOMIC_SEQ_CST);
}

// A thread that an exception has taken out of `new` stays counted, and is given up on only once.
void routes_wait(const Routes *routes) {
  Patience patience = patience_start();
  for (size_t i = 0; routes->has_gates && i < VISITOR_COUNTS; i++) {
    uintptr_t *count = &routes->items->visitors->groups[i].count;
    while ((intptr_t)__atomic_load_n(count, __ATOMIC_SEQ_CST) > 0)
      if (!patience_lasts(&patience))
        __atomic_store_n(count, 0, __ATOMIC_SEQ_CST);
  }
}
