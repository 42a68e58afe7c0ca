// The object that the wrapper adds to the link of an executable whose tool watches allocations. It
// starts that tool before any library, and has a function for each --wrap that the wrapper has
// added.
//
// WRAPPED is a list of WRAP(name, position in abi/allocators.h). WRAPPING is a Wrapping.
#include "abi/allocators.h"
#include "abi/kit.h"

// They are null if no object of the executable has the tool.
#define OPTIONAL __attribute__((weak, visibility("hidden")))
#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f

OPTIONAL void start_early(const KitTool *const *tools, const KitTool *const *end,
                          char **environment,
                          Wrapping wrapping) __asm__(CORE_SYMBOL_PREFIX "core_start_early");
OPTIONAL uintptr_t intercept(PARAMETERS, uintptr_t (*original)(PARAMETERS),
                             unsigned allocator) __asm__(CORE_SYMBOL_PREFIX "core_intercept");
OPTIONAL extern const KitTool *const first_tool[] __asm__("__start_" KIT_EARLY_SECTION);
OPTIONAL extern const KitTool *const end_of_tools[] __asm__("__stop_" KIT_EARLY_SECTION);

#define WRAP(name, position)                                                                       \
  uintptr_t __real_##name(PARAMETERS);                                                             \
  __attribute__((section(KIT_CODE_SECTION), visibility("hidden"))) uintptr_t __wrap_##name(        \
      PARAMETERS) {                                                                                \
    return intercept ? intercept(a, b, c, d, e, f, __real_##name, position)                        \
                     : __real_##name(a, b, c, d, e, f);                                            \
  }
#ifdef WRAPPED
WRAPPED
#endif

typedef void Starter(int count, char **words, char **environment);

static void __instrumentor_start(int count, char **words, char **environment) {
  (void)count, (void)words;
  if (start_early)
    start_early(first_tool, end_of_tools, environment, WRAPPING);
}

// musl runs only the second of these, and gives it no arguments, but has its environment by then.
__attribute__((used, section(".preinit_array"))) static Starter *const before_libraries =
    __instrumentor_start;
__attribute__((used, section(".init_array.00000"))) static Starter *const before_program =
    __instrumentor_start;
