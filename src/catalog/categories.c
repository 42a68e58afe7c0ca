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
  {INSTRUMENTOR_CATEGORY_MPI, "^(MPIX?_[A-Z]|mpix?_[a-z]\\w*_$)"},
  {INSTRUMENTOR_CATEGORY_LOCK,
   "^(pthread_(mutex|spin|rwlock)_(timed|clock)?(rd|wr)?lock|(pthread_cond|sem|cnd)_(timed|clock)?wait"
   "|pthread_barrier_wait|pthread_(timed|clock)?join(_np)?|mtx_(timed)?lock|thrd_join|(pthread|call)_once|(sched|thrd)_yield|sem(timed)?op|futex|flock(file)?"
   "|lockf(64)?|__cxa_guard_acquire|omp_set_(nest_)?lock_?|__kmpc_(critical(_with_hint)?|ordered|doacross_wait))$"},
  // C++
  {INSTRUMENTOR_CATEGORY_LOCK,
   "^(void )?std::(__1::)?(thread::join|condition_variable::(wait|__do_timed_wait)|\\w*mutex(_base)?::lock(_shared)?"
   "|__atomic_futex_unsigned_base::_M_futex_wait\\w*|__detail::__wait(_until)?_impl|__(libcpp_)?atomic_wait\\w*"
   "|__assoc_sub_state::(wait|copy|__sub_wait)|future<void>::get|__call_once)[(<]"},
  // Rust
  {INSTRUMENTOR_CATEGORY_LOCK,
   "^<?std::(sys|sync|thread)::.*\\b((lock|read|write)_contended|(Condvar|Barrier)>?::wait\\w*|park(_timeout)?|yield_now"
   "|Thread>?::join|futex_wait|Once>?::call)(::h[0-9a-f]+)?$"},
  {INSTRUMENTOR_CATEGORY_GPU, "^((hip|cuda|cu)[A-Z]|__tgt_target_|omp_target_(memcpy|alloc|free))"},
  {INSTRUMENTOR_CATEGORY_COMM, "^(nccl[A-Z]|uc[pt]_|(roc|nv)?shmemx?_)"},
  // Calls for one character are left out, since timing them would cost ten times what they do.
  {INSTRUMENTOR_CATEGORY_IO,
   "^(__(isoc\\d\\d_)?)?(p?(read|write)v?|p(read|write)v(64v)?2|f?open(at)?|f(re|d)open|creat|tmpfile|f?close(all)?|(f|fdata|m)?sync(fs|_file_range)?"
   "|f(read|write|flush|seeko?|setpos)|rewind|v?[fd]?w?printf|v?f?w?scanf|f?(get|put)w?s|perror"
   "|get(line|delim)|send(to|m?msg|file)?|recv(from|m?msg)?|(vm)?splice|copy_file_range|process_vm_(read|write)v"
   "|p?poll|p?select|epoll_p?wait2?|accept4?|connect|fcntl|p(open|close)|aio_suspend|f?truncate|(posix_)?fallocate)"
   "(64)?(_unlocked)?(_chk|_2)?$|^__(uflow|overflow)$|^_FortranAio"},
  // A child process is outside the program, as a file is. Pauses do not reach it, so it is no lock.
  {INSTRUMENTOR_CATEGORY_IO,
   "^(wait([34]|p?id)?|system|_FortranA(ExecuteCommandLine|System))$"
   "|^<?std::process::(Child>?::wait(_with_output)?|Command>?::(status|output))(::h[0-9a-f]+)?$"},
  // C++'s streams, whatever they lead to.
  {INSTRUMENTOR_CATEGORY_IO,
   "^(std::(__1::)?(basic_)?[io]stream(<[^(]*>)?& )?std::(__1::)?((basic_)?([io]stream|[io]?fstream|filebuf)|__basic_file)(<[^(]*>)?::"
   "(operator|_M_(insert|extract)|read|write|getline|ignore|flush|seek|sync|open|close|~?basic_[io]?fstream|~basic_filebuf)"
   "|^std::(__1::)?(basic_)?[io]stream(<[^(]*>)?& std::(__1::)?(__[io]stream_|operator(<<|>>)|getline|endl|flush|ws)"},
  // Rust
  {INSTRUMENTOR_CATEGORY_IO,
   "^<?&?std::(io::stdio::(_e?print|Std\\w+(<.*>)? as std::io|Stdin>?::read_line)|(fs::File|net::\\w+::\\w+) as std::io"
   "|fs::(OpenOptions>?::_open|File>?::sync_|(read|write|read_to_string)::inner)|net::\\w+::\\w+>?::(accept|recv|send))"},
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
