// The hooks that the rewriter adds beside a tool that is told of acquisitions and releases, for
// those that the program's own code makes.
#include "core/entry.h"

// clang-format off
#define OPENMP "callee_name.matches(\"^(__kmpc_(fork_|\\w*(barrier|reduce|critical|ordered)|copyprivate|doacross_(wait|post)" \
  "|omp_task|omp_wait_deps|end_taskgroup|taskloop)|omp_(un)?(set|test)_(nest_)?lock|__cxa_guard_(acquire|release))\")"
#define OUTLINED "name.matches(\"omp_outlined(?!_debug)|omp_task_(entry|dup)|[.][.]omp_par|^[.]red_(comb|init|fini)|omp[.](reduction|copyprivate)\")"
// clang-format on
#define IS_ATOMIC "atomicity_ordering != 0"

INSTRUMENTOR_FILTER(post_load, IS_ATOMIC);
INSTRUMENTOR_FILTER(pre_store, IS_ATOMIC);
INSTRUMENTOR_FILTER(pre_call, OPENMP);
INSTRUMENTOR_FILTER(post_call, OPENMP);
INSTRUMENTOR_FILTER(pre_function, OUTLINED);
INSTRUMENTOR_FILTER(post_function, OUTLINED);

#define BEFORE(hook)                                                                               \
  void __instrumentor_pre_##hook(void *pointer, int32_t atomicity_ordering) {                      \
    __instrumentor_core_before_atomic(__INSTRUMENTOR_SELF, pointer, atomicity_ordering);           \
  }
#define AFTER(hook)                                                                                \
  void __instrumentor_post_##hook(void *pointer, int32_t atomicity_ordering) {                     \
    __instrumentor_core_after_atomic(__INSTRUMENTOR_SELF, pointer, atomicity_ordering);            \
  }

BEFORE(store)
BEFORE(atomicrmw)
BEFORE(cmpxchg)
AFTER(load)
AFTER(atomicrmw)

// A release must be told before another thread can see the store, and so before its success is
// known.
void __instrumentor_post_cmpxchg(void *pointer, int8_t succeeded, int32_t atomicity_ordering) {
  static _Atomic bool has_cautioned;
  if (!succeeded && atomicity_ordering >= INSTRUMENTOR_ORDERING_RELEASE && !has_cautioned) {
    has_cautioned = true;
    instrumentor_caution("A compare-and-exchange that failed has counted as a release, so threads "
                         "may seem more in order than they were");
  }
  __instrumentor_core_after_atomic(__INSTRUMENTOR_SELF, pointer, atomicity_ordering);
}

void __instrumentor_post_fence(int32_t atomicity_ordering) {
  __instrumentor_core_before_atomic(__INSTRUMENTOR_SELF, NULL, atomicity_ordering);
  __instrumentor_core_after_atomic(__INSTRUMENTOR_SELF, NULL, atomicity_ordering);
}

typedef struct {
  uintptr_t items[3];
} Pointers;

// What is no pointer is 0.
static Pointers first_pointers(const void *pack, int32_t count) {
  Pointers pointers = {0};
  for (uint32_t i = 0; i < sizeof pointers.items / sizeof *pointers.items; i++) {
    ValuePackHeader header;
    const uintptr_t *value = getValuePackEntry(pack, (uint32_t)count, i, &header);
    pointers.items[i] = value && header.type_id == INSTRUMENTOR_TYPE_POINTER ? *value : 0;
  }
  return pointers;
}

void __instrumentor_pre_call(char *callee_name, int32_t num_parameters, const void *parameters) {
  Pointers pointers = first_pointers(parameters, num_parameters);
  __instrumentor_core_order_call(__INSTRUMENTOR_SELF, callee_name, false, pointers.items, 0);
}

void __instrumentor_post_call(char *callee_name, int64_t return_value, int32_t num_parameters,
                              const void *parameters) {
  Pointers pointers = first_pointers(parameters, num_parameters);
  __instrumentor_core_order_call(__INSTRUMENTOR_SELF, callee_name, true, pointers.items,
                                 (uintptr_t)return_value);
}

void __instrumentor_pre_function(char *name, int32_t num_arguments, const void *arguments) {
  Pointers pointers = first_pointers(arguments, num_arguments);
  __instrumentor_core_order_outlined(__INSTRUMENTOR_SELF, name, false, pointers.items);
}

void __instrumentor_post_function(char *name, int32_t num_arguments, const void *arguments) {
  Pointers pointers = first_pointers(arguments, num_arguments);
  __instrumentor_core_order_outlined(__INSTRUMENTOR_SELF, name, true, pointers.items);
}
