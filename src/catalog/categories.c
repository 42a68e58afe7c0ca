#include "catalog/categories.h"

#include <instrumentor/runtime.h>

// The first row that matches a name counts.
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
   "^std::(__1::)?(thread::join|condition_variable::(wait|__do_timed_wait)|(recursive_)?mutex::lock"
   "|__atomic_futex_unsigned_base::_M_futex_wait\\w*)[(]"},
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

int categorize(Categorizer *categorizer, const char *name) {
  size_t row = 0;
  for (;; row++) {
    if (row == categorizer->patterns.count)
      vector_push(
          &categorizer->patterns,
          regex_compile(rows[row].pattern, "the table of categories", &(Text){0}, &(size_t){0}));
    if (regex_matches(categorizer->patterns.items[row], name))
      return rows[row].category;
  }
}

void categorizer_finish(Categorizer *categorizer) {
  FOR_EACH (pattern, &categorizer->patterns)
    regex_free(*pattern);
  vector_finish(&categorizer->patterns);
}
