// The core as a tool of the OpenMP library, through OMPT. A parallel region and a wait are frames,
// and a worker goes on in the path that started its region.
#include "core/anchor.h"
#include "core/announced.h"
#include "core/detours.h"
#include "core/entry.h"
#include "core/life.h"
#include "core/ompt.h"
#include "core/text.h"

enum { MOST_TOOLS = 8, CATEGORY = INSTRUMENTOR_CATEGORY_OPENMP };

// The threads of one parallel region.
typedef struct {
  // For each tool, the path that started the region.
  struct {
    const Tool *tool;
    Memo path;
  } starts[MOST_TOOLS];
  unsigned tool_count, size;
  // For each thread and tool.
  Frames *workers[][MOST_TOOLS];
} Team;

static Heap *heap(void) {
  return &own_pages()->copy->process->heap;
}

static void note_start(Frames *frames, void *context) {
  Team *team = context;
  const Frame *lasting = frames->top;
  while (lasting->is_spare)
    lasting = lasting->caller;
  if (team->tool_count < MOST_TOOLS) {
    team->starts[team->tool_count].tool = frames->track.tool;
    team->starts[team->tool_count++].path = (Memo)lasting;
  }
}

static void begin_parallel(OmptData *task, const void *frame, OmptData *parallel, unsigned size,
                           int flags, const void *code) {
  (void)task, (void)frame, (void)flags, (void)code;
  __instrumentor_core_begin_region("omp parallel", CATEGORY);
  Team *team = parallel->pointer =
      heap_allocate(heap(), sizeof *team + size * sizeof *team->workers);
  if (team) {
    team->size = size;
    announce(CATEGORY, note_start, team);
  }
}

// A worker hears that the last barrier is over only when it is needed again. What lies between is
// no part of any region, so its clock is stopped here.
static void end_parallel(OmptData *parallel, OmptData *task, int flags, const void *code) {
  (void)task, (void)flags, (void)code;
  Team *team = parallel->pointer;
  uint64_t now = clock_ticks();
  for (unsigned thread = 1; team && thread < team->size; thread++)
    for (unsigned tool = 0; tool < team->tool_count; tool++) {
      const Frames *worker = team->workers[thread][tool];
      if (worker && worker->team == team && now < worker->window_end)
        __atomic_store_n(&worker->track.record->limit_ticks, now, __ATOMIC_RELAXED);
    }
  heap_free(heap(), team);
  __instrumentor_core_end_region(NULL, CATEGORY);
}

typedef struct {
  Team *team;
  unsigned index;
} Member;

static void join_team(Frames *frames, void *context) {
  const Member *member = context;
  Team *team = member->team;
  detour_suspend(frames);
  frames->team = team;
  frames->track.record->limit_ticks = frames->window_end;
  for (unsigned i = 0; i < team->tool_count; i++)
    if (team->starts[i].tool == frames->track.tool) {
      team->workers[member->index][i] = frames;
      detour_resume(frames, team->starts[i].path);
    }
}

static void leave_team(Frames *frames, void *context) {
  (void)context;
  detour_suspend(frames);
}

static void run_implicit_task(int scope, OmptData *parallel, OmptData *task, unsigned size,
                              unsigned index, int flags) {
  (void)task, (void)size;
  if (!index || flags & TASK_INITIAL)
    return;
  Team *team = scope == SCOPE_BEGIN && parallel ? parallel->pointer : NULL;
  if (team && index < team->size)
    announce(CATEGORY, join_team, &(Member){team, index});
  else
    announce(CATEGORY, leave_team, NULL);
}

static void wait_for_others(int kind, int scope, OmptData *parallel, OmptData *task,
                            const void *code) {
  (void)parallel, (void)task, (void)code;
  if (scope != SCOPE_BEGIN)
    __instrumentor_core_end_region(NULL, CATEGORY);
  else if (kind == WAIT_TASKWAIT || kind == WAIT_TASKGROUP)
    __instrumentor_core_begin_region("omp taskwait", CATEGORY);
  else
    __instrumentor_core_begin_region("omp barrier", CATEGORY);
}

static void set_callbacks(const OpenMp *openmp) {
  openmp->set_callback(ON_PARALLEL_BEGIN, (Function)begin_parallel);
  openmp->set_callback(ON_PARALLEL_END, (Function)end_parallel);
  openmp->set_callback(ON_IMPLICIT_TASK, (Function)run_implicit_task);
  openmp->set_callback(ON_WAIT, (Function)wait_for_others);
}

static int initialize(Function (*look_up)(const char *name), int device, OmptData *data) {
  (void)device, (void)data;
  OpenMp *openmp = own_pages()->copy->process->openmp;
  openmp->set_callback = (int (*)(int, Function))look_up("ompt_set_callback");
  if (openmp->set_callback)
    set_callbacks(openmp);
  return openmp->set_callback != NULL;
}

static void finalize(OmptData *data) {
  ((OpenMp *)((char *)data - offsetof(OpenMp, data)))->set_callback = NULL;
}

static bool has_other_tool(void) {
  for (char **variable = *imports()->__environ; variable && *variable; variable++) {
    const char *libraries = text_after(*variable, "OMP_TOOL_LIBRARIES=");
    if (libraries && *libraries)
      return true;
  }
  return false;
}

void *__instrumentor_core_start_openmp(void) {
  const Copy *copy = own_pages()->has_ended ? NULL : life_own_copy();
  Process *process = copy ? copy->process : NULL;
  if (!process || !(process->categories >> CATEGORY & 1))
    return NULL;
  if (has_other_tool()) {
    __instrumentor_core_warn("OpenMP takes one tool, and OMP_TOOL_LIBRARIES names another, so its "
                             "regions and waits are not shown");
    return NULL;
  }
  process->has_lent_memory = true;
  process->openmp = heap_allocate(&process->heap, sizeof *process->openmp);
  if (process->openmp)
    *process->openmp = (OpenMp){initialize, finalize, .copy = copy};
  return process->openmp;
}
