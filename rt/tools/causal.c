// Which function or line is worth speeding up in a parallel program.
//
// An experiment makes one place seem faster: whenever a sample finds a thread there, all the other
// threads owe a pause. The pauses are then taken off the time that the program's progress took.
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(causal);
INSTRUMENTOR_OPTION(gpu_enabled, false);

#if !INSTRUMENTOR_ON_GPU
#include <fcntl.h>
#include <regex.h>
#include <stdlib.h>
#include <unistd.h>

INSTRUMENTOR_EXPERIMENTS();
INSTRUMENTOR_TEXT_SETTING(mode, "function");
INSTRUMENTOR_TEXT_SETTING(function_scope, "");
INSTRUMENTOR_TEXT_SETTING(source_scope, "");
INSTRUMENTOR_TEXT_SETTING(fixed_speedup, "20,40,60,80");
INSTRUMENTOR_FLAG_SETTING(end_to_end, false);
INSTRUMENTOR_NUMBER_SETTING(random_seed, 0);

// clang-format off
// Calls that wait for another thread, and those that may let one go on. OpenMP's may do both, and run tasks.
#define WAITS "category == lock || callee_name.matches(\"^__kmpc_(fork_(call|teams)|(cancel_)?barrier|(end_)?reduce|copyprivate" \
  "|omp_task(wait|yield|_with_deps|$)|omp_wait_deps|taskloop|end_(taskgroup|critical|ordered)|doacross_post)\")"
#define WAKES "callee_name.matches(\"^(pthread_(\\w+_unlock|cond_(signal|broadcast)|create|exit)|sem_post|mtx_unlock"     \
  "|cnd_(signal|broadcast)|thrd_create|omp_unset_\\w*lock_?|__cxa_guard_release)$"                                                        \
  "|^(void )?std::(__1::)?(condition_variable::notify|thread::_M_start|\\w*mutex(_base)?::unlock|\\w*_atomic_notify_"     \
  "|__atomic_futex_unsigned_base::_M_futex_notify|__detail::__notify_impl|(promise<void>|__assoc_sub_state)::set_value)"                     \
  "|^<?std::(sys|sync|thread)::.*\\b(\\w*wake\\w*|notify_(one|all)|unpark|Thread>?::new)\\b\")"
// Through these a thread may wake another, and we cannot tell that from input.
#define MAKES_CHANNEL "callee_name.matches(\"^(pipe2?|socketpair|eventfd)$\")"
#define OUTLINED "name.matches(\"omp_outlined|omp_task_entry|[.][.]omp_par\")"
// clang-format on
INSTRUMENTOR_FILTER(pre_call,
                    WAITS " || " WAKES " || " MAKES_CHANNEL
                          " || category == mpi || callee_name == \"__instrumentor_progress\"");
INSTRUMENTOR_FILTER(post_call, "!is_intrinsic");
INSTRUMENTOR_FILTER(post_function, OUTLINED);
INSTRUMENTOR_FILTER(pre_access, "is_atomic");

// A site's state says whether the scopes leave it out.
INSTRUMENTOR_OPTION(site_state_size, (uint64_t)sizeof(bool));

enum {
  MILLISECOND = 1000000,
  SHORTEST_EXPERIMENT = 40 * MILLISECOND,
  MOST_SPEEDUPS = 20,
  MOST_SLOWDOWN = 25
};

typedef const struct instrumentor_site *Site;

static _Thread_local struct {
  // Null while it waits for others, and so has nothing to pause. A handler must not interrupt a
  // pause either.
  volatile Site running;
  // How much of all the pauses it has taken or been spared; and how long it has overslept.
  uint64_t settled, credit;
} own;

static _Atomic uint64_t all_pauses, pieces, samples;
static _Atomic(Site) candidate, chosen;
static _Atomic unsigned speedup;
static _Atomic bool is_due = true, is_changing, has_channel;
// With no sample, as when recording is off, there is nothing to disclaim.
static _Atomic bool has_sampled;
static _Atomic uint64_t thread_count;
static uint64_t process_start_time;
// When the experiment began.
static _Atomic uint64_t start_time;
static _Atomic uint64_t start_pauses;
static uint64_t start_pieces;

static unsigned speedups[MOST_SPEEDUPS], speedup_count;
static bool is_by_line;
static regex_t function_pattern, source_pattern;
static uint64_t places_offered;

static uint64_t random_below(uint64_t limit) {
  random_seed = random_seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (random_seed >> 33) % limit;
}

static void settle(void) {
  uint64_t total = all_pauses, owed = total > own.settled ? total - own.settled : 0;
  if (owed > own.credit) {
    uint64_t start = instrumentor_nanoseconds();
    instrumentor_sleep(owed - own.credit);
    own.credit += instrumentor_nanoseconds() - start;
  }
  own.credit -= owed < own.credit ? owed : own.credit;
  own.settled += owed;
}

static void begin_wait(void) {
  own.running = NULL;
  if (all_pauses > own.settled)
    settle();
}

// Whoever has let this thread go on has taken the pauses for it.
static void end_wait(void) {
  own.settled = all_pauses;
}

static void begin_experiment(Site place) {
  // All others are measured against those that change nothing.
  speedup = random_below(3) ? speedups[random_below(speedup_count)] : 0;
  start_pauses = own.settled;
  start_pieces = pieces;
  samples = 0;
  start_time = instrumentor_nanoseconds();
  is_due = false;
  chosen = place;
}

// The pauses that this thread still owes have not delayed its progress yet.
static void end_experiment(uint64_t progress) {
  uint64_t time = instrumentor_nanoseconds() - start_time,
           taken = end_to_end ? all_pauses : own.settled,
           pauses = taken > start_pauses ? taken - start_pauses : 0;
  Site place = chosen;
  if (place)
    instrumentor_experiment(place->function, place->file, is_by_line ? place->line : 0, speedup,
                            time > pauses ? time - pauses : 0, progress);
}

// Experiments begin and end at these points, so that none has only a part of a piece of work.
static void note_progress(void) {
  pieces++;
  if (!is_due || end_to_end || __c11_atomic_exchange(&is_changing, true, __ATOMIC_ACQUIRE))
    return;
  end_experiment(pieces - start_pieces);
  begin_experiment(candidate);
  is_changing = false;
}

static bool is_same_place(Site left, Site right) {
  return is_by_line ? left->line == right->line && __builtin_strcmp(left->file, right->file) == 0
                    : __builtin_strcmp(left->function, right->function) == 0;
}

static bool can_be_chosen(Site site) {
  return !*(bool *)site->state && (!is_by_line || site->line);
}

INSTRUMENTOR_ON_SAMPLE {
  Site running = own.running, place = chosen;
  if (!running)
    return;
  has_sampled = true;
  uint64_t time = instrumentor_nanoseconds() - start_time;
  // Each sample of this experiment has the same chance to name the place of the next.
  if (can_be_chosen(running) && time % ++samples == 0)
    candidate = running;
  if (time > SHORTEST_EXPERIMENT)
    is_due = true;
  // A place that always runs, and is made to take no time, would stop the other threads for ever.
  if (!end_to_end && time / MOST_SLOWDOWN > SHORTEST_EXPERIMENT &&
      all_pauses - start_pauses > time - time / MOST_SLOWDOWN)
    chosen = place = NULL;
  if (place && is_same_place(running, place)) {
    own.settled += nanoseconds * speedup / 100;
    for (uint64_t total = all_pauses;
         total < own.settled &&
         !__c11_atomic_compare_exchange_weak(&all_pauses, &total, own.settled, __ATOMIC_RELAXED,
                                             __ATOMIC_RELAXED);)
      continue;
  }
  settle();
}

void __instrumentor_pre_basic_block(const struct instrumentor_site *site) {
  own.running = site;
}

// A thread that spins on an atomic must take its pauses meanwhile, and not once it has work again.
void __instrumentor_pre_access(void) {
  Site running = own.running;
  if (all_pauses <= own.settled || !running)
    return;
  begin_wait();
  own.running = running;
}

static void disclaim_ranks(void) {
  static _Atomic uint32_t told_epoch = UINT32_MAX;
  if (told_epoch == instrumentor_epoch())
    return;
  told_epoch = instrumentor_epoch();
  instrumentor_caution(
      "The program uses MPI, and these gains cannot judge its ranks. An experiment pauses only the "
      "threads of its own rank, so a rank that only waits for another shows a gain that is not "
      "there.");
}

void __instrumentor_pre_call(char *callee_name, int32_t category, int64_t *memo) {
  if (category == INSTRUMENTOR_CATEGORY_MPI)
    disclaim_ranks();
  if (__builtin_strncmp(callee_name, "pipe", 4) == 0 ||
      __builtin_strcmp(callee_name, "socketpair") == 0 ||
      __builtin_strcmp(callee_name, "eventfd") == 0)
    has_channel = true;
  Site running = own.running;
  begin_wait();
  bool is_progress = __builtin_strcmp(callee_name, "__instrumentor_progress") == 0;
  // A thread that wakes another may lose its processor to it, and so counts as waiting too.
  *memo = !is_progress && category != INSTRUMENTOR_CATEGORY_MPI;
  if (is_progress)
    note_progress();
  own.running = *memo ? NULL : running;
}

void __instrumentor_post_call(const int64_t *memo, const struct instrumentor_site *site) {
  if (*memo)
    end_wait();
  own.running = site;
}

// A call that waits may go on to run the program's code: a region, a task or a destructor.
void __instrumentor_pre_function(void) {
  if (!own.running)
    end_wait();
}

// A thread of OpenMP waits after the code of a region or a task.
void __instrumentor_post_function(void) {
  begin_wait();
}

INSTRUMENTOR_ON_THREAD_START {
  own.settled = all_pauses;
  thread_count++;
}

static void disclaim_threads(void) {
  // To sample a thread slows its start, which no speed-up makes shorter.
  enum { FEW_THREADS = 16, LONG_ENOUGH_A_LIFE = 20 * MILLISECOND };
  if (pieces && thread_count > FEW_THREADS + pieces / 2 &&
      (instrumentor_nanoseconds() - process_start_time) / pieces < LONG_ENOUGH_A_LIFE)
    instrumentor_caution("The program starts a thread for each short piece of work. That takes "
                         "longer under this tool, so the real gains are larger than these.");
  if (thread_count > 1 && has_channel)
    instrumentor_caution("The program makes a pipe, a socket pair or an eventfd. If a thread waits "
                         "for another through that, the real gains are larger than these.");
}

// A wait for a processor is no shorter for a speed-up, and a pause ends it.
static void disclaim_crowding(void) {
  int statistics = has_sampled ? open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC) : -1;
  if (statistics < 0)
    return;
  char line[64] = "", *rest;
  unsigned long long running = strtoull(read(statistics, line, sizeof line - 1) > 0 ? line : "",
                                        &rest, 10),
                     queued = strtoull(rest, NULL, 10);
  close(statistics);
  if (queued > SHORTEST_EXPERIMENT && queued > running / 4)
    instrumentor_caution("Threads often had to wait for a processor, so these gains may be far "
                         "off. Use a quiet machine, "
                         "with a core for each busy thread.");
}

INSTRUMENTOR_ON_THREAD_END {
  begin_wait();
  disclaim_crowding();
}

// A whole run's one experiment must have its place from the start.
void __instrumentor_pre_module(const struct instrumentor_site *const *sites, int32_t num_sites) {
  for (int32_t i = 0; i < num_sites && (*function_scope || *source_scope || end_to_end); i++) {
    Site site = sites[i];
    *(bool *)site->state =
        (*function_scope && regexec(&function_pattern, site->function, 0, NULL, 0)) ||
        (*source_scope && regexec(&source_pattern, site->file, 0, NULL, 0));
    bool is_new = !i || !is_same_place(site, sites[i - 1]);
    if (end_to_end && is_new && can_be_chosen(site) && !random_below(++places_offered))
      chosen = site;
  }
}

// A library's sites go with it.
void __instrumentor_post_module(const struct instrumentor_site *const *sites, int32_t num_sites) {
  for (int32_t i = 0; i < num_sites; i++) {
    if (sites[i] == chosen && end_to_end)
      end_experiment(1);
    if (sites[i] == chosen)
      chosen = NULL;
    if (sites[i] == candidate)
      candidate = NULL;
    if (sites[i] == own.running)
      own.running = NULL;
  }
}

static void compile_scope(regex_t *pattern, const char **scope, const char *name) {
  if (!**scope || regcomp(pattern, *scope, REG_EXTENDED | REG_NOSUB) == 0)
    return;
  instrumentor_finding(NULL,
                       "INSTRUMENTOR_CAUSAL_%s_SCOPE=%s is ignored; it is no regular expression",
                       name, *scope);
  *scope = "";
}

static void read_speedups(void) {
  const char *next = fixed_speedup;
  for (char *end; speedup_count < MOST_SPEEDUPS; next = end + (*end == ',')) {
    unsigned long percent = strtoul(next, &end, 10);
    if (end == next || percent > 100)
      break;
    speedups[speedup_count++] = (unsigned)percent;
  }
  if (*next || !speedup_count)
    instrumentor_finding(
        NULL,
        "INSTRUMENTOR_CAUSAL_FIXED_SPEEDUP=%s is not all used; it takes percentages, as in 25,50",
        fixed_speedup);
  if (!speedup_count)
    speedups[speedup_count++] = 50;
}

INSTRUMENTOR_ON_PROCESS_START {
  is_by_line = __builtin_strcmp(mode, "line") == 0;
  if (!is_by_line && __builtin_strcmp(mode, "function") != 0)
    instrumentor_finding(NULL, "INSTRUMENTOR_CAUSAL_MODE=%s is ignored; it takes: function, line",
                         mode);
  compile_scope(&function_pattern, &function_scope, "FUNCTION");
  compile_scope(&source_pattern, &source_scope, "SOURCE");
  read_speedups();
  process_start_time = instrumentor_nanoseconds();
  random_seed = random_seed ? random_seed : instrumentor_nanoseconds();
  if (end_to_end)
    begin_experiment(NULL);
}

INSTRUMENTOR_ON_PROCESS_END {
  disclaim_crowding();
  if (has_sampled)
    disclaim_threads();
  if (!pieces && !end_to_end)
    instrumentor_finding(NULL, "no INSTRUMENTOR_PROGRESS point was reached; add one, or set "
                               "INSTRUMENTOR_CAUSAL_END_TO_END=1");
}
#else
void __instrumentor_pre_unreachable(void) {}
#endif
