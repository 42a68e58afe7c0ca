#include "plan/libraries.h"

#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

#include <ctype.h>
#include <instrumentor/runtime.h>

// The first row that matches a symbol counts.
// clang-format off
static const struct {
  int category;
  const char *pattern;
} rows[] = {
  {INSTRUMENTOR_CATEGORY_JUMP, "^(_*(sig)?setjmp|getcontext)$"},
  {INSTRUMENTOR_CATEGORY_SWITCH, "^((swap|set)context|(jump|ontop)_fcontext)$"},
  {INSTRUMENTOR_CATEGORY_CATCH, "^__cxa_begin_catch$"},
  {INSTRUMENTOR_CATEGORY_MPI, "^(MPI_[A-Z]|mpi_[a-z]\\w*_$)"},
  {INSTRUMENTOR_CATEGORY_LOCK,
   "^(pthread_((mutex|spin)_|rwlock_)(timed|clock)?(rd|wr)?lock|(pthread_cond|sem|cnd)_(timed|clock)?wait"
   "|pthread_barrier_wait|pthread_(timed|clock)?join(_np)?|mtx_(timed)?lock|thrd_join"
   "|omp_set_(nest_)?lock|__kmpc_critical(_with_hint)?)$"},
  {INSTRUMENTOR_CATEGORY_LOCK,
   "^_ZNSt(3__1)?(6thread4join|18condition_variable(4wait|15__do_timed_wait)|(5|15recursive_)mutex4lock"
   "|28__atomic_futex_unsigned_base\\d+_M_futex_wait)"},
  {INSTRUMENTOR_CATEGORY_GPU, "^(hip|cuda|cu)[A-Z]"},
  {INSTRUMENTOR_CATEGORY_COMM, "^(nccl[A-Z]|uc[pt]_|(roc|nv)?shmemx?_)"},
  {INSTRUMENTOR_CATEGORY_IO,
   "^(__)?(p?(read|write)v?|f?open(at)?|f?close|f(data)?sync|f(read|write|flush|gets)|get(line|delim)"
   "|send(to|msg|file)?|recv(from|msg)?|p?poll|p?select|epoll_p?wait|accept4?|connect"
   "|_FortranAioEndIoStatement)(64)?(_chk|_2)?$"},
  // What the compiler calls by itself, and our own.
  {INSTRUMENTOR_CATEGORY_NONE, "^(__(cxa|kmpc|instrumentor|sanitizer|[a-z]+san)_|_Unwind_|vfork$)"},
  {INSTRUMENTOR_CATEGORY_LIBRARY, ""},
};
// clang-format on

static int categorize_symbol(Libraries *libraries, const char *symbol) {
  size_t row = 0;
  for (;; row++) {
    if (row == libraries->patterns.count)
      vector_push(&libraries->patterns, regex_compile(rows[row].pattern, "the table of categories",
                                                      &(Text){0}, &(size_t){0}));
    if (regex_matches(libraries->patterns.items[row], symbol))
      return rows[row].category;
  }
}

int libraries_categorize(Libraries *libraries, LLVMValueRef call) {
  LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
  // No hook would tell of the end of a musttail call.
  if (!callee || global_is_defined_here(callee) || LLVMGetIntrinsicID(callee) ||
      call_must_precede_return(call))
    return INSTRUMENTOR_CATEGORY_NONE;
  int category = (int)(uintptr_t)map_get(&libraries->categories, callee) - 1;
  if (category < 0) {
    category = categorize_symbol(libraries, ir_name(callee));
    if (category == INSTRUMENTOR_CATEGORY_LIBRARY &&
        attribute_is_set(callee, ON_FUNCTION, "noreturn"))
      category = INSTRUMENTOR_CATEGORY_NONE;
    map_put(&libraries->categories, callee, map_number((uint64_t)category + 1));
  }
  return category;
}

// HIP's handle for a kernel has the kernel's name. CUDA's is a function that has this in its name.
#define STUB_MARK "__device_stub__"

char *libraries_launched_kernel(LLVMValueRef call) {
  const char *callee = ir_name(LLVMGetCalledValue(call));
  if ((!string_starts_with(callee, "hipLaunch") && !string_starts_with(callee, "cudaLaunch")) ||
      !strstr(callee, "Kernel") || !LLVMGetNumArgOperands(call) ||
      !LLVMIsAGlobalValue(LLVMGetOperand(call, 0)))
    return NULL;
  const char *handle = ir_name(LLVMGetOperand(call, 0)), *mark = strstr(handle, STUB_MARK);
  if (!mark || mark == handle)
    return string_copy(mark ? mark + strlen(STUB_MARK) : handle);
  // A mangled name has its length before it, and the name before that may end in digits too.
  const char *length = mark;
  while (isdigit((unsigned char)length[-1]) && strtoul(length - 1, NULL, 10) <= strlen(mark))
    length--;
  return string_format("%.*s%lu%s", (int)(length - handle), handle,
                       strtoul(length, NULL, 10) - strlen(STUB_MARK), mark + strlen(STUB_MARK));
}

void libraries_finish(Libraries *libraries) {
  FOR_EACH (pattern, &libraries->patterns)
    regex_free(*pattern);
  vector_finish(&libraries->patterns);
  map_finish(&libraries->categories);
}
