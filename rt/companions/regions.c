// The hooks that the rewriter adds once beside all the tools that measure time. They find the
// regions that the program, Kokkos and OpenMP tell of.
#include "core/entry.h"

INSTRUMENTOR_FILTER(pre_call, "callee_name.matches(\"^__instrumentor_region_(begin|end)$\")");
INSTRUMENTOR_FILTER(post_call, "callee_name.matches(\"^(Kokkos::|_ZN6Kokkos10)initialize[(E]\") || "
                               "callee_name == \"__kmpc_fork_call\"");
INSTRUMENTOR_FILTER(post_function, "name == \"ompt_start_tool\"");

extern __attribute__((visibility("hidden"))) KitPages __instrumentor_core_pages;

void __instrumentor_pre_call(char *callee_name, const void *parameters) {
  const char *name = *(const char *const *)getValuePackEntry(parameters, 1, 0, NULL);
  if (callee_name[sizeof "__instrumentor_region_" - 1] == 'b')
    __instrumentor_core_begin_region(name, INSTRUMENTOR_CATEGORY_REGION);
  else
    __instrumentor_core_end_region(name, INSTRUMENTOR_CATEGORY_REGION);
}

static void push_region(const char *label) {
  __instrumentor_core_begin_region(label, INSTRUMENTOR_CATEGORY_KOKKOS);
}

static void pop_region(void) {
  __instrumentor_core_end_region(NULL, INSTRUMENTOR_CATEGORY_KOKKOS);
}

static void begin_kernel(const char *label, uint32_t device, uint64_t *id) {
  (void)device;
  *id = 0;
  push_region(label);
}

static void end_kernel(uint64_t id) {
  (void)id;
  pop_region();
}

// These are the C++ names of Kokkos's functions. It has had them since version 3.2.
#define KOKKOS(name) __asm__("_ZN6Kokkos5Tools" name) __attribute__((weak))
#define SETTER(length, event, parameters)                                                          \
  KOKKOS("12Experimental" #length "set_" #event "_callbackEPFv" parameters "E")
#if __SIZEOF_LONG__ == 8
#define UINT64 "m"
#else
#define UINT64 "y"
#endif

typedef void KernelBeginning(const char *name, uint32_t device, uint64_t *kernel);

bool kokkos_has_tool(void) KOKKOS("20profileLibraryLoadedEv");
void on_push(void (*callback)(const char *)) SETTER(24, push_region, "PKc");
void on_pop(void (*callback)(void)) SETTER(23, pop_region, "v");
void on_begin_for(KernelBeginning *callback) SETTER(31, begin_parallel_for, "PKcjP" UINT64);
void on_begin_scan(KernelBeginning *callback) SETTER(32, begin_parallel_scan, "PKcjP" UINT64);
void on_begin_reduce(KernelBeginning *callback) SETTER(34, begin_parallel_reduce, "PKcjP" UINT64);
void on_end_for(void (*callback)(uint64_t)) SETTER(29, end_parallel_for, UINT64);
void on_end_scan(void (*callback)(uint64_t)) SETTER(30, end_parallel_scan, UINT64);
void on_end_reduce(void (*callback)(uint64_t)) SETTER(32, end_parallel_reduce, UINT64);

static void listen_to_kokkos(void) {
  if (!(__instrumentor_core_pages.categories >> INSTRUMENTOR_CATEGORY_KOKKOS & 1))
    return;
  if (!on_push || !kokkos_has_tool || kokkos_has_tool()) {
    __instrumentor_core_warn(
        "Kokkos has a tool already, or is too old, so its labels are not shown");
    return;
  }
  on_push(push_region), on_pop(pop_region);
  on_begin_for(begin_kernel), on_end_for(end_kernel);
  on_begin_scan(begin_kernel), on_end_scan(end_kernel);
  on_begin_reduce(begin_kernel), on_end_reduce(end_kernel);
}

void __instrumentor_post_call(char *callee_name) {
  if (callee_name[1] == '_')
    __instrumentor_core_after_parallel();
  else
    listen_to_kokkos();
}

// The OpenMP library looks for this name.
__attribute__((weak)) void *ompt_start_tool(unsigned version, const char *runtime) {
  return __instrumentor_core_start_openmp(version, runtime);
}

// If the program defines it too, the library finds that one.
int64_t __instrumentor_post_function(int32_t num_arguments, const void *arguments,
                                     int64_t return_value) {
  if (num_arguments != 2)
    return return_value;
  return (intptr_t)__instrumentor_core_join_openmp_tool(
      (void *)(intptr_t)return_value, // NOLINT(performance-no-int-to-ptr)
      *(const unsigned *)getValuePackEntry(arguments, 2, 0, NULL),
      *(const char *const *)getValuePackEntry(arguments, 2, 1, NULL));
}
