// The core as a tool of the OpenMP library, through OMPT. A parallel region and a wait are frames,
// and a worker goes on in the path that started its region.
#include "core/anchor.h"
#include "core/entry.h"
#include "core/life.h"
#include "services/announced.h"
#include "services/mappings.h"
#include "services/openmp_tasks.h"
#include "services/regions.h"
#include "services/stack_repair.h"

enum { CATEGORY = INSTRUMENTOR_CATEGORY_OPENMP };

// The threads of one parallel region.
typedef struct Team {
  // The one that the same thread started before, and the task that started this one.
  struct Team *outer;
  const OmptData *task;
  // For each tool, the path that started the region.
  struct {
    const Tool *tool;
    Memo path;
  } starts[MOST_OPENMP_TOOLS];
  unsigned tool_count, size;
  // The library has begun it by itself: for one of a league's teams, or for its helper threads.
  bool is_hidden, is_of_helpers;
  // The same for the tools that sample the stack.
  const Path *start;
  struct {
    // For each tool.
    Frames *frames[MOST_OPENMP_TOOLS];
    bool *is_idle;
  } workers[];
} Team;

static Team *find_team(Map *teams, uintptr_t key) {
  return map_pointer(map_find(teams, key));
}

static void note_team(Map *teams, uintptr_t key, const Team *team) {
  uint64_t *slot = map_slot(teams, key, own_heap());
  if (slot)
    __atomic_store_n(slot, (uintptr_t)team, __ATOMIC_RELEASE);
}

static void note_start(Frames *frames, void *context) {
  Team *team = context;
  const Frame *lasting = frames->top;
  while (lasting->is_spare)
    lasting = lasting->caller;
  if (team->tool_count < MOST_OPENMP_TOOLS) {
    team->starts[team->tool_count].tool = frames->track->tool;
    team->starts[team->tool_count++].path = (Memo)lasting;
  }
}

static bool is_in_library(const void *code) {
  const Mapping *library =
      mapping_at(own_pages()->copy->process, &(Peeker){.stack = &(StackBounds){0}},
                 (uintptr_t)own_openmp()->get_task_info);
  return library && !library->is_executable && mapping_holds(library, (uintptr_t)code);
}

// The library itself starts the leader of its hidden helper threads, which has no region or
// program's code around it.
static bool is_for_helpers(const Team *outer, const void *code) {
  int flags = 0;
  own_openmp()->get_task_info(0, &flags, NULL, NULL, NULL, NULL);
  return !outer && flags & TASK_INITIAL && is_in_library(code);
}

static void begin_parallel(OmptData *task, const void *frame, OmptData *parallel, unsigned size,
                           int flags, const void *code) {
  OMPT_PASS_ON(ON_PARALLEL_BEGIN, begin_parallel, task, frame, parallel, size, flags, code);
  OpenMp *openmp = own_openmp();
  Team *team = heap_allocate(own_heap(), sizeof *team + size * sizeof *team->workers);
  if (!team)
    return;
  team->outer = find_team(&openmp->teams_of_threads, thread_pointer());
  team->task = task;
  team->size = size;
  team->is_of_helpers = is_for_helpers(team->outer, code);
  team->is_hidden = team->is_of_helpers || !code;
  if (!team->is_hidden)
    __instrumentor_core_begin_region(flags & PARALLEL_LEAGUE ? "omp teams" : "omp parallel",
                                     CATEGORY);
  if (!openmp->other)
    parallel->pointer = team;
  announce(CATEGORY, note_start, team);
  const ToolThread *bound = announce_to_stacks(CATEGORY);
  team->start = bound ? regions_innermost_path(bound->thread, bound->track.process) : NULL;
  note_team(&openmp->teams_of_threads, thread_pointer(), team);
  note_team(&openmp->teams_of_tasks, (uintptr_t)task, team);
}

// A worker hears that the last barrier is over only when it is needed again. What lies between is
// no part of any region, so its clock is stopped here.
static void end_parallel(OmptData *parallel, OmptData *task, int flags, const void *code) {
  OpenMp *openmp = own_openmp();
  Team *team = find_team(&openmp->teams_of_threads, thread_pointer());
  uint64_t now = clock_ticks();
  for (unsigned thread = 1; team && thread < team->size; thread++) {
    if (team->workers[thread].is_idle)
      __atomic_store_n(team->workers[thread].is_idle, true, __ATOMIC_RELAXED);
    for (unsigned tool = 0; tool < team->tool_count; tool++) {
      const Frames *worker = team->workers[thread].frames[tool];
      if (worker && worker->team == team && now < worker->window_end)
        __atomic_store_n(&worker->track->record->limit_ticks, now, __ATOMIC_RELAXED);
    }
  }
  if (team) {
    note_team(&openmp->teams_of_threads, thread_pointer(), team->outer);
    note_team(&openmp->teams_of_tasks, (uintptr_t)team->task, NULL);
  }
  if (team && !team->is_hidden)
    __instrumentor_core_end_region(NULL, CATEGORY);
  heap_free(own_heap(), team);
  OMPT_PASS_ON(ON_PARALLEL_END, end_parallel, parallel, task, flags, code);
}

typedef struct {
  Team *team;
  unsigned index;
} Member;

static void join_team(Frames *frames, void *context) {
  const Member *member = context;
  Team *team = member->team;
  repair_suspend(frames);
  frames->team = team;
  frames->track->record->limit_ticks = frames->window_end;
  for (unsigned i = 0; i < team->tool_count; i++)
    if (team->starts[i].tool == frames->track->tool) {
      team->workers[member->index].frames[i] = frames;
      repair_resume(frames, team->starts[i].path);
    }
}

static void leave_team(Frames *frames, void *context) {
  (void)context;
  repair_suspend(frames);
}

// For a thread that has just begun its task.
static Team *team_of(const OmptData *parallel) {
  OpenMp *openmp = own_openmp();
  if (!openmp->other)
    return parallel ? parallel->pointer : NULL;
  OmptData *parent = NULL;
  openmp->get_task_info(1, NULL, &parent, NULL, NULL, NULL);
  return find_team(&openmp->teams_of_tasks, (uintptr_t)parent);
}

static void run_implicit_task(int scope, OmptData *parallel, OmptData *task, unsigned size,
                              unsigned index, int flags) {
  OMPT_PASS_ON(ON_IMPLICIT_TASK, run_implicit_task, scope, parallel, task, size, index, flags);
  Team *team = scope == SCOPE_BEGIN ? team_of(parallel) : NULL;
  if (team && team->is_of_helpers)
    tasks_become_helper();
  // Each team of a league has an initial task, and so has each thread that the program starts.
  if (!index || (team ? team->is_of_helpers : flags & TASK_INITIAL))
    return;
  team = team && index < team->size ? team : NULL;
  announce(CATEGORY, team ? join_team : leave_team, &(Member){team, index});
  const ToolThread *bound = announce_to_stacks(CATEGORY);
  bool *is_idle =
      bound ? regions_join_team(bound->thread, bound->track.process, team ? team->start : NULL)
            : NULL;
  if (team)
    team->workers[index].is_idle = is_idle;
}

// Null if no tool of ours is to hear from the library, or another copy has seen to that.
static OpenMp *claim_library(void) {
  const Copy *copy = own_pages()->has_ended ? NULL : life_own_copy();
  Process *process = copy ? copy->process : NULL;
  if (!process || !process->is_enabled || process->services->openmp ||
      !(process->services->categories >> CATEGORY & 1))
    return NULL;
  OpenMp *openmp = process->services->openmp = heap_allocate(&process->heap, sizeof *openmp);
  if (!openmp)
    return NULL;
  process->must_outlive_copies = true;
  openmp->copy = copy;
  openmp->callbacks[ON_PARALLEL_BEGIN] = (Function)begin_parallel;
  openmp->callbacks[ON_PARALLEL_END] = (Function)end_parallel;
  openmp->callbacks[ON_IMPLICIT_TASK] = (Function)run_implicit_task;
  openmp->callbacks[ON_WAIT] = (Function)tasks_wait;
  openmp->callbacks[ON_TASK_SCHEDULE] = (Function)tasks_schedule;
  ompt_prepare(openmp);
  return openmp;
}

static OmptTool *join(OpenMp *openmp, OmptTool *other, unsigned version, const char *runtime) {
  if (!openmp)
    return other;
  openmp->other = other ? other : ompt_start_loaded(own_heap(), version, runtime);
  return &openmp->ours;
}

void *__instrumentor_core_start_openmp(unsigned version, const char *runtime) {
  // The next tool may be another copy of this code, which must find the library claimed.
  OpenMp *openmp = claim_library();
  return join(openmp, ompt_start_next(version, runtime), version, runtime);
}

void *__instrumentor_core_join_openmp_tool(void *tool, unsigned version, const char *runtime) {
  return join(claim_library(), tool, version, runtime);
}

void __instrumentor_core_after_parallel(void) {
  Process *process = own_pages()->copy ? own_pages()->copy->process : NULL;
  if (!process || process->services->openmp || !(process->services->categories >> CATEGORY & 1) ||
      process->services->has_warned_of_openmp)
    return;
  process->services->has_warned_of_openmp = true;
  __instrumentor_core_warn(
      "the OpenMP library has not started our tool, so its regions and waits are not shown; unset "
      "OMP_TOOL, or instrument the file that defines ompt_start_tool");
}
