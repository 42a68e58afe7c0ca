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
    if (is_chosen_late ? !object_segment_at(object, real)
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
    if (real_of(each))
      replace_definitions(object, each);
  relocations_visit(object, replace_reference, list);
  return false;
}

void interception_install(const Interceptor *list) {
  for (const Interceptor *each = list; each->name; each++)
    *(void **)each->real = interception_look_up(each->name);
  imports()->dl_iterate_phdr(replace_in_object, (void *)list);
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
      if (!real_of(each))
        tool_add_caution(process, *kit->handle,
                         "%s is not intercepted: no shared library had it when the program started",
                         each->name);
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
