#include "services/openmp_tasks.h"

#include "core/entry.h"
#include "services/announced.h"
#include "services/regions.h"
#include "services/stack_repair.h"

enum { CATEGORY = INSTRUMENTOR_CATEGORY_OPENMP };

// A wait that is put aside until its task goes on.
typedef struct Pause {
  struct Pause *outer;
  const OmptData *task;
  const char *name;
  // The wait's frame in each tool, and how many of those have been visited.
  Memo frames[MOST_OPENMP_TOOLS];
  unsigned visited;
} Pause;

typedef struct {
  // Null unless the thread waits now.
  const char *name;
  Pause *pauses, *spare;
  bool is_helper;
} Waits;

// Null if there is no memory.
static Waits *own_waits(void) {
  return map_fill_slot(map_slot(&own_openmp()->waits_of_threads, thread_pointer(), own_heap()),
                       own_heap(), sizeof(Waits));
}

static void set_idle(bool is_idle) {
  const ToolThread *bound = announce_to_stacks(CATEGORY);
  bool *flag = bound ? regions_join_team(bound->thread, bound->track.process, NULL) : NULL;
  if (flag)
    __atomic_store_n(flag, is_idle, __ATOMIC_RELAXED);
}

void tasks_become_helper(void) {
  Waits *waits = own_waits();
  if (waits)
    waits->is_helper = true;
  set_idle(true);
}

void tasks_wait(int kind, int scope, OmptData *parallel, OmptData *task, const void *code) {
  OMPT_PASS_ON(ON_WAIT, tasks_wait, kind, scope, parallel, task, code);
  Waits *waits = own_waits();
  if (!waits)
    return;
  bool is_for_tasks = kind == WAIT_TASKWAIT || kind == WAIT_TASKGROUP;
  waits->name = scope != SCOPE_BEGIN ? NULL : is_for_tasks ? "omp taskwait" : "omp barrier";
  if (waits->is_helper && !waits->pauses)
    return;
  if (waits->name)
    announce_wait(waits->name);
  else
    __instrumentor_core_end_region(NULL, CATEGORY);
}

static void leave_frame(Frames *frames, void *context) {
  Pause *pause = context;
  if (pause->visited == MOST_OPENMP_TOOLS)
    return;
  const Frame *top = frames->top;
  bool is_wait = top->length && !top->is_spare && site_category(top->site) == CATEGORY;
  pause->frames[pause->visited++] = is_wait ? (Memo)top : 0;
  if (is_wait)
    frames_pop(frames);
}

static void resume_frame(Frames *frames, void *context) {
  Pause *pause = context;
  Memo wait = pause->visited < MOST_OPENMP_TOOLS ? pause->frames[pause->visited++] : 0;
  if (wait)
    repair_resume(frames, wait);
}

static void pause_wait(Waits *waits, const OmptData *task) {
  Pause *pause = waits->spare ? waits->spare : heap_allocate(own_heap(), sizeof *pause);
  if (!pause)
    return;
  waits->spare = pause->outer;
  *pause = (Pause){waits->pauses, task, .name = waits->name};
  waits->pauses = pause;
  waits->name = NULL;
  if (waits->is_helper && !pause->outer) {
    set_idle(false);
    return;
  }
  announce(CATEGORY, leave_frame, pause);
  const ToolThread *bound = announce_to_stacks(CATEGORY);
  if (bound)
    regions_end(bound->thread, NULL, CATEGORY);
}

static void resume_wait(Waits *waits) {
  Pause *pause = waits->pauses;
  waits->pauses = pause->outer;
  waits->name = pause->name;
  pause->outer = waits->spare;
  waits->spare = pause;
  if (waits->is_helper && !waits->pauses) {
    set_idle(true);
    return;
  }
  pause->visited = 0;
  announce(CATEGORY, resume_frame, pause);
  announce_wait_to_stacks(pause->name);
}

void tasks_schedule(OmptData *prior, int status, OmptData *next) {
  OMPT_PASS_ON(ON_TASK_SCHEDULE, tasks_schedule, prior, status, next);
  Waits *waits = next ? own_waits() : NULL;
  if (!waits)
    return;
  if (waits->pauses && waits->pauses->task == next)
    resume_wait(waits);
  else if ((waits->name || (waits->is_helper && !waits->pauses)) &&
           (status == TASK_SWITCHES || status == TASK_YIELDS))
    pause_wait(waits, prior);
}
