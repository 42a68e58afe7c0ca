#include "services/interception.h"

#include "core/text.h"
#include "core/tools.h"
#include "services/relocations.h"

#include <dlfcn.h>

static bool is_executable(const Object *object) {
  return (uintptr_t)object->dlpi_phdr == auxiliary_value(AT_PHDR);
}

static int defines(Object *object, size_t size, void *name) {
  (void)size;
  return !is_executable(object) && object_definition(object, name, NULL);
}

// A failure of dlsym would leave a message for the program's dlerror.
void *interception_look_up(const char *name) {
  return imports()->dlsym && imports()->dl_iterate_phdr(defines, (void *)name)
             ? imports()->dlsym(RTLD_NEXT, name)
             : NULL;
}

typedef struct {
  const char *name;
  uintptr_t address;
} Search;

static int search_executable(Object *object, size_t size, void *context) {
  (void)size;
  Search *search = context;
  const ElfW(Sym) *symbol =
      is_executable(object) ? object_definition(object, search->name, NULL) : NULL;
  search->address = symbol ? object->dlpi_addr + symbol->st_value : 0;
  return is_executable(object);
}

uintptr_t interception_find_in_executable(const char *name) {
  Search search = {name, 0};
  imports()->dl_iterate_phdr(search_executable, &search);
  return search.address;
}

static bool is_in_vdso(uintptr_t address) {
  enum { LARGEST_VDSO = 1 << 14 };
  return address - auxiliary_value(AT_SYSINFO_EHDR) < LARGEST_VDSO;
}

static uintptr_t real_of(const Interceptor *interceptor) {
  return *(const uintptr_t *)interceptor->real;
}

// The loader would call ours to ask for the address, if the symbol's type stayed.
static void make_plain_function(const Object *object, ElfW(Sym) * symbol) {
  size_t offset = offsetof(ElfW(Sym), st_info);
  uintptr_t *word = (uintptr_t *)symbol + offset / sizeof *word, value = *word;
  ((unsigned char *)&value)[offset % sizeof value] =
      (unsigned char)ELF32_ST_INFO(ELF32_ST_BIND(symbol->st_info), STT_FUNC);
  relocations_replace(object, word, value);
}

// Older versions of the function have other addresses, and stay as they are.
static void replace_definitions(const Object *object, const Interceptor *interceptor) {
  uintptr_t real = real_of(interceptor);
  for (ElfW(Sym) *symbol = NULL; (symbol = object_definition(object, interceptor->name, symbol));) {
    bool is_chosen_late = ELF32_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
    if (is_chosen_late ? !object_segment_at(object, real) && !is_in_vdso(real)
                       : object->dlpi_addr + symbol->st_value != real)
      continue;
    if (relocations_replace(object, (uintptr_t *)&symbol->st_value,
                            (uintptr_t)interceptor->function - object->dlpi_addr))
      make_plain_function(object, symbol);
  }
}

// Two names may have one address, as memcpy and memmove do.
static void replace_reference(const Object *object, const ElfW(Sym) * symbol, uintptr_t *word,
                              void *list) {
  for (const Interceptor *each = list; each->name; each++)
    if (*word && *word == real_of(each) &&
        text_equals(relocations_name_of(object, symbol), each->name))
      relocations_replace(object, word, (uintptr_t)each->function);
}

static int replace_in_object(Object *object, size_t size, void *list) {
  (void)size;
  for (const Interceptor *each = list; each->name; each++)
    if (real_of(each) && !is_in_vdso((uintptr_t)object->dlpi_phdr))
      replace_definitions(object, each);
  relocations_visit(object, replace_reference, list);
  return false;
}

void interception_install(const Interceptor *list) {
  for (const Interceptor *each = list; each->name; each++)
    *(void **)each->real = interception_look_up(each->name);
  imports()->dl_iterate_phdr(replace_in_object, (void *)list);
}

// With large files, headers turn fopen into fopen64, which is the same function on 64 bits.
static void install_large_form(const Interceptor *interceptor) {
  char name[64];
  text_format(name, sizeof name, "%s64", interceptor->name);
  Interceptor list[2] = {{name, interceptor->function, interceptor->real}};
  if (real_of(interceptor) && (uintptr_t)interception_look_up(name) == real_of(interceptor))
    imports()->dl_iterate_phdr(replace_in_object, list);
}

static void complete(Process *process, Tool *tool, const Interceptor *interceptor) {
  install_large_form(interceptor);
  if (!real_of(interceptor))
    tool_add_caution(process, tool,
                     "%s is not intercepted: no shared library had it when the program started",
                     interceptor->name);
  else if (interception_find_in_executable(interceptor->name))
    tool_add_caution(process, tool, "Calls of the executable's own %s are not intercepted",
                     interceptor->name);
}

static bool intercepts(const KitTool *kit) {
  return kit->interceptors || kit->callbacks[ON_ACQUIRE] || kit->callbacks[ON_RELEASE];
}

static bool is_installed(Process *process, const KitTool *kit) {
  return map_find(&process->services->intercepting_tools, (*kit->handle)->hash);
}

void interception_start(const Copy *copy) {
  Process *process = copy->process;
  for (const ToolUse *use = copy->tools; use; use = use->next) {
    const KitTool *kit = use->kit;
    if (!intercepts(kit) || !copy->is_permanent || is_installed(process, kit) ||
        !map_slot(&process->services->intercepting_tools, (*kit->handle)->hash, &process->heap) ||
        !kit->interceptors)
      continue;
    interception_install(kit->interceptors);
    for (const Interceptor *each = kit->interceptors; each->name; each++)
      complete(process, *kit->handle, each);
  }
}

void interception_end(const Copy *copy) {
  for (const ToolUse *use = copy->tools; use; use = use->next)
    if (intercepts(use->kit) && !is_installed(copy->process, use->kit))
      tool_add_caution(
          copy->process, *use->kit->handle,
          "Only a library has this tool, so it sees no threads or locks and intercepts "
          "nothing; build the executable with it too");
}
