#include "services/redirect.h"

#include "core/text.h"
#include "services/relocations.h"

typedef struct {
  Heap *heap;
  Routes *routes;
  Redirection *outcome;
  size_t object_count;
  Object executable;
  // Older routes may be of a file that is gone, whose addresses are now those of other functions.
  bool is_current[MOST_ROUTES];
} Redirector;

static const char *name_of(const Object *object) {
  return *object->dlpi_name ? object->dlpi_name : "the executable";
}

static void note_miss(Redirector *redirector, const Object *object) {
  text_format(redirector->outcome->missed, sizeof redirector->outcome->missed, "%s",
              name_of(object));
}

static void replace_word(Redirector *redirector, const Object *object, uintptr_t *word,
                         uintptr_t value) {
  if (!relocations_replace(object, word, value))
    note_miss(redirector, object);
}

static const Route *route_with_entry(const Routes *routes, uintptr_t address) {
  for (const Route *route = routes->items; route != routes->items + routes->count; route++)
    if (route_entry(routes, route) == address)
      return route;
  return NULL;
}

static void redirect_definition(Redirector *redirector, const Object *object, ElfW(Sym) * symbol,
                                const Allocator *allocator) {
  Routes *routes = redirector->routes;
  uintptr_t address = object->dlpi_addr + symbol->st_value;
  const Route *route = route_with_entry(routes, address);
  if (!route && ELF32_ST_TYPE(symbol->st_info) == STT_FUNC &&
      (route = routes_add(routes, address, allocator, false)))
    replace_word(redirector, object, (uintptr_t *)&symbol->st_value,
                 route_entry(routes, route) - object->dlpi_addr);
  if (route)
    redirector->is_current[route->position] = true;
  else
    note_miss(redirector, object);
}

static Range extent_of(const Object *object) {
  Range extent = {UINTPTR_MAX, 0};
  FOR_EACH_SEGMENT (segment, object)
    if (segment->p_type == PT_LOAD) {
      uintptr_t start = object->dlpi_addr + segment->p_vaddr;
      extent = (Range){start < extent.start ? start : extent.start, start + segment->p_memsz};
    }
  return extent;
}

// Without a route, a malloc is that of a file which was loaded after the last redirection.
static void note_allocator(Redirector *redirector, const Object *object, const ElfW(Sym) * malloc) {
  Redirection *outcome = redirector->outcome;
  bool is_executable = !redirector->object_count++;
  if (is_executable) {
    redirector->executable = (Object){object->dlpi_addr, object->dlpi_name, object->dlpi_phdr,
                                      .dlpi_phnum = object->dlpi_phnum};
    outcome->is_static = !object_number(object, DT_NEEDED);
    outcome->executable_has_malloc = malloc;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const struct r_debug *debug = (const struct r_debug *)object_number(object, DT_DEBUG);
    outcome->has_other_namespace = debug && debug->r_version >= 2;
  }
  if (malloc || (is_executable && outcome->is_static))
    ranges_add(redirector->heap, &outcome->allocators, extent_of(object));
  if (malloc && !redirector->routes && !is_executable &&
      object_segment_at(object, object->dlpi_addr + malloc->st_value))
    note_miss(redirector, object);
}

static bool is_loader(const Object *object) {
  return object_definition(object, "_rtld_global", NULL);
}

static int redirect_definitions(Object *object, size_t size, void *context) {
  (void)size;
  Redirector *redirector = context;
  // Before glibc 2.32, the loader exports a malloc that it stops using at its start.
  const ElfW(Sym) *malloc =
      is_loader(object) ? NULL : object_definition(object, allocator_at(MALLOC_ROW)->name, NULL);
  note_allocator(redirector, object, malloc);
  redirector->outcome->has_unloaded_file = object->dlpi_subs;
  for (unsigned i = 0; redirector->routes && !is_loader(object) && i < ALLOCATOR_COUNT; i++) {
    const Allocator *allocator = allocator_at(i);
    if ((!malloc && (redirector->routes->has_gates ? allocator_is_of_cxx(allocator)
                                                   : allocator_passes_call_on(allocator))) ||
        (sizeof(uintptr_t) < sizeof(uint64_t) && allocator_has_wide_offset(allocator)))
      continue;
    for (ElfW(Sym) *symbol = NULL; (symbol = object_definition(object, allocator->name, symbol));)
      redirect_definition(redirector, object, symbol, allocator);
  }
  return false;
}

// The first route of a name is that of the definition which the stub leads to.
static bool is_stub(const Redirector *redirector, uintptr_t address, const Route *route) {
  return object_segment_at(&redirector->executable, address) &&
         address == object_stub(&redirector->executable, route->allocator.name);
}

static void redirect_pointer(Redirector *redirector, const Object *object, uintptr_t address,
                             bool is_of_loader) {
  Routes *routes = redirector->routes;
  uintptr_t *word = (uintptr_t *)address; // NOLINT(performance-no-int-to-ptr)
  for (const Route *route = routes->items; route != routes->items + routes->count; route++) {
    if (!redirector->is_current[route->position] ||
        (*word != (uintptr_t)route->original &&
         !(is_of_loader && is_stub(redirector, *word, route))))
      continue;
    route = is_of_loader ? routes_add(routes, (uintptr_t)route->original, &route->allocator, true)
                         : route;
    if (route)
      replace_word(redirector, object, word, route_entry(routes, route));
    else
      note_miss(redirector, object);
    return;
  }
}

// mimalloc has some hundred ways to get and free blocks, such as through heaps of the program's
// own.
static void note_if_unknown(Redirection *outcome, const Object *object, const ElfW(Sym) * symbol) {
  static const char parts[][8] = {"alloc", "_new", "dup", "free", "destroy"};
  const char *name = relocations_name_of(object, symbol);
  if (symbol->st_shndx != SHN_UNDEF || !text_after(name, "mi_") || text_equals(name, "mi_heap_new"))
    return;
  for (unsigned i = 0; i < ALLOCATOR_COUNT; i++)
    if (text_equals(name, allocator_at(i)->name))
      return;
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    if (text_has(name, parts[i]))
      text_format(outcome->unknown_function, sizeof outcome->unknown_function, "%s", name);
}

// Whatever its type is, a relocation that has led to an allocator's function has left that address.
static void redirect_relocation(const Object *object, const ElfW(Sym) * symbol, uintptr_t *word,
                                void *context) {
  Redirector *redirector = context;
  if (redirector->routes)
    redirect_pointer(redirector, object, (uintptr_t)word, false);
  else
    note_if_unknown(redirector->outcome, object, symbol);
}

// glibc's loader has looked the functions up by itself, and keeps them in variables.
static void redirect_loader(Redirector *redirector, const Object *object) {
  FOR_EACH_SEGMENT (segment, object) {
    uintptr_t start = object->dlpi_addr + segment->p_vaddr, word = sizeof start;
    for (uintptr_t at = (start + word - 1) / word * word;
         segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
         at + word <= start + segment->p_memsz;
         at += word)
      redirect_pointer(redirector, object, at, true);
  }
}

static int redirect_references(Object *object, size_t size, void *redirector) {
  (void)size;
  if (is_loader(object) && ((Redirector *)redirector)->routes) {
    redirect_loader(redirector, object);
    return false;
  }
  relocations_visit(object, redirect_relocation, redirector);
  return false;
}

void redirect_all(Heap *heap, Routes *routes, Redirection *outcome) {
  Redirector redirector = {heap, routes, .outcome = outcome};
  outcome->allocators.count = 0;
  *outcome->missed = '\0';
  imports()->dl_iterate_phdr(redirect_definitions, &redirector);
  imports()->dl_iterate_phdr(redirect_references, &redirector);
}

static int search_for_gates(Object *object, size_t size, void *found) {
  (void)size;
  const ElfW(Sym) *malloc = object_definition(object, allocator_at(MALLOC_ROW)->name, NULL);
  uintptr_t address = malloc ? object->dlpi_addr + malloc->st_value : 0;
  if (malloc && !object_segment_at(object, address))
    *(Routes **)found = routes_at_gate(address);
  return *(Routes **)found != NULL;
}

Routes *redirect_find_gates(void) {
  Routes *found = NULL;
  imports()->dl_iterate_phdr(search_for_gates, (void *)&found);
  return found;
}
