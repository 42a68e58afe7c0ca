#include "services/ompt.h"

#include "core/text.h"

#define ARCHER "libarcher.so"

static Function find_function(void *library, const char *name) {
  return imports()->dlsym ? (Function)imports()->dlsym(library, name) : NULL;
}

static OmptTool *start_in(void *library, unsigned version, const char *runtime) {
  OmptTool *(*start)(unsigned, const char *) =
      (OmptTool * (*)(unsigned, const char *)) find_function(library, "ompt_start_tool");
  return start ? start(version, runtime) : NULL;
}

OmptTool *ompt_start_next(unsigned version, const char *runtime) {
  return start_in(RTLD_NEXT, version, runtime);
}

// To mention dlopen would draw a warning from every static link.
static void *open_library(const char *path) {
  typedef void *Loader(const char *path, int flags);
  Loader *load = (Loader *)find_function(RTLD_DEFAULT, "dlopen");
  return load ? load(path, RTLD_LAZY) : NULL;
}

static OmptTool *start_from(const char *path, unsigned version, const char *runtime) {
  void *library = open_library(path);
  return library ? start_in(library, version, runtime) : NULL;
}

static const char *listed_libraries(void) {
  for (char **variable = *imports()->__environ; variable && *variable; variable++)
    if (text_after(*variable, "OMP_TOOL_LIBRARIES="))
      return text_after(*variable, "OMP_TOOL_LIBRARIES=");
  return "";
}

// The library's search path has its own folder, and ours does not. `runtime` is one of its strings.
static OmptTool *start_archer(char *path, unsigned version, const char *runtime) {
  void *archer = open_library(ARCHER);
  typedef int Locator(const void *address, Dl_info *library);
  Locator *locate = (Locator *)find_function(RTLD_DEFAULT, "dladdr");
  Dl_info library = {0};
  if (!archer && locate && locate(runtime, &library) && library.dli_fname) {
    size_t length = strlen(library.dli_fname);
    while (length && library.dli_fname[length - 1] != '/')
      length--;
    text_format(path, LONGEST_PATH, "%.*s" ARCHER, (int)length, library.dli_fname);
    archer = open_library(path);
  }
  return archer ? start_in(archer, version, runtime) : NULL;
}

OmptTool *ompt_start_loaded(Heap *heap, unsigned version, const char *runtime) {
  char *path = heap_allocate(heap, LONGEST_PATH);
  OmptTool *tool = NULL;
  for (const char *list = listed_libraries(); path && !tool && *(list += text_span(list, ":"));) {
    size_t length = text_span_until(list, ":");
    text_format(path, LONGEST_PATH, "%.*s", (int)length, list);
    tool = start_from(path, version, runtime);
    list += length;
  }
  tool = tool || !path ? tool : start_archer(path, version, runtime);
  heap_free(heap, path);
  return tool;
}

static int set_for_other(int event, Function callback) {
  OpenMp *openmp = own_openmp();
  if ((unsigned)event >= OMPT_EVENT_LIMIT)
    return openmp->set_callback(event, callback);
  openmp->other_callbacks[event] = callback;
  return openmp->set_callback(event,
                              openmp->callbacks[event] ? openmp->callbacks[event] : callback);
}

static int get_for_other(int event, Function *callback) {
  *callback = (unsigned)event < OMPT_EVENT_LIMIT ? own_openmp()->other_callbacks[event] : NULL;
  return *callback != NULL;
}

static Function look_up_for_other(const char *name) {
  if (text_equals(name, "ompt_set_callback"))
    return (Function)set_for_other;
  return text_equals(name, "ompt_get_callback") ? (Function)get_for_other
                                                : own_openmp()->look_up(name);
}

static int initialize(OmptLookUp *look_up, int device, OmptData *data) {
  (void)data;
  OpenMp *openmp = own_openmp();
  openmp->look_up = look_up;
  openmp->set_callback = (__typeof__(openmp->set_callback))look_up("ompt_set_callback");
  openmp->get_task_info = (__typeof__(openmp->get_task_info))look_up("ompt_get_task_info");
  if (!openmp->set_callback || !openmp->get_task_info)
    return false;
  if (openmp->other && !openmp->other->initialize(look_up_for_other, device, &openmp->other->data))
    openmp->other = NULL;
  for (int event = 1; event < OMPT_EVENT_LIMIT; event++)
    if (openmp->callbacks[event] || openmp->other_callbacks[event])
      set_for_other(event, openmp->other ? openmp->other_callbacks[event] : NULL);
  return true;
}

static void finalize(OmptData *data) {
  OpenMp *openmp = (OpenMp *)((char *)data - offsetof(OpenMp, ours.data));
  if (openmp->other && openmp->other->finalize)
    openmp->other->finalize(&openmp->other->data);
  openmp->set_callback = NULL;
}

void ompt_prepare(OpenMp *openmp) {
  openmp->ours.initialize = initialize;
  openmp->ours.finalize = finalize;
}

void ompt_forget_copy(const Copy *copy) {
  OpenMp *openmp = copy->process->services->openmp;
  if (!openmp || openmp->copy != copy)
    return;
  for (int event = 1; openmp->set_callback && event < OMPT_EVENT_LIMIT; event++)
    if (openmp->callbacks[event])
      openmp->set_callback(event, openmp->other_callbacks[event]);
  openmp->ours = openmp->other ? *openmp->other : (OmptTool){0};
}
