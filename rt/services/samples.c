#include "services/samples.h"

#include "abi/result_format.h"
#include "services/frames.h"
#include "services/masks.h"
#include "services/regions.h"

// Why time could not be sampled.
#define SIGNAL_WAS_LOST "(not sampled: no timer's signal came, as when it is blocked)"
#define SAMPLING_WAS_SLOW "(not sampled: the sampler's own time, as for deep stacks)"
#define THREAD_WAS_SHORT "(not sampled: the thread ended before its first sample)"
#define THREAD_IS_UNKNOWN "(not sampled: threads' starts and ends, or no instrumented code)"

// A track for the time of one tool that is no known thread's.
typedef struct UnownedTrack {
  struct UnownedTrack *next;
  Track track;
} UnownedTrack;

static void add_from_any_thread(StoreRow *row, uint64_t nanoseconds) {
  if (row)
    __atomic_fetch_add(&row->columns[SHARED_SELF_COLUMN], nanoseconds, __ATOMIC_RELAXED);
}

// Null if there is no room.
static StoreRow *row_of_cause(Track *track, StoreRow *caller, const char *cause) {
  const Label *label = label_find(track->process, cause, PLACE_OF_UNSAMPLED);
  Ref place = label ? place_of(track->process, track->generation, &label->site).ref : 0;
  return place ? track_callee(track, caller, place) : NULL;
}

static void add_unsampled(Track *track, StoreRow *caller, const char *cause, uint64_t nanoseconds) {
  if (nanoseconds)
    add_from_any_thread(row_of_cause(track, caller ? caller : track->root, cause), nanoseconds);
}

// What interrupted the thread, and what that stands for.
typedef struct {
  const mcontext_t *interrupted;
  uint64_t nanoseconds;
  // A label, if the time may be that of earlier code, which ran with the signal blocked; or null.
  const char *doubt;
} Sample;

static StoreRow *row_under_doubt(Track *track, StoreRow *row, const Sample *sample) {
  StoreRow *under =
      sample->doubt && row != track->root ? row_of_cause(track, row, sample->doubt) : NULL;
  return under ? under : row;
}

static bool has_selection(const Process *process) {
  return *process->settings.texts[SETTING_SELECTED_REGIONS];
}

static bool frames_are_recording(const ToolThread *bound) {
  if (!shape_has(bound->tool->shape, SAMPLES_FRAMES))
    return false;
  const Frames *frames = frames_of(bound);
  const Track *track = &bound->track;
  return __atomic_load_n(&frames->top, __ATOMIC_RELAXED) && !frames->needs_repair &&
         track->generation == track->process->recording->generation &&
         frames->window == track->header->window && !track->header->is_dormant;
}

// Null if the tool is not recording this thread's time just now.
static const Frame *sampled_frame(const ToolThread *bound) {
  if (!frames_are_recording(bound) || bound->track.record->limit_ticks != UINT64_MAX)
    return NULL;
  const Frame *top = __atomic_load_n(&frames_of(bound)->top, __ATOMIC_RELAXED);
  return top->depth || !has_selection(bound->track.process) ? top : NULL;
}

static bool samples_stack(ToolThread *bound) {
  return shape_has(bound->tool->shape, SAMPLES_STACK) && bound->has_started &&
         path_track_is_open(&bound->track);
}

static StoreRow *row_of_path(ToolThread *bound, const Path *path) {
  StoreRow *row = path ? path_row(&tool_services(bound)->rows, &bound->track, path) : NULL;
  return row ? row : bound->track.root;
}

// A sample at a kernel tick stands for more time than others, and so is worth less.
static void note_weight(const ToolThread *bound, uint64_t nanoseconds) {
  StoreTool *record = bound->tool->record;
  uint64_t microseconds = nanoseconds / 1000;
  if (!record)
    return;
  uint32_t window = bound->track.header->window;
  if (record->sampled_window != window) {
    record->sampled_window = window;
    record->sampled_us = record->squared_us = 0;
  }
  __atomic_fetch_add(&record->sampled_us, microseconds, __ATOMIC_RELAXED);
  __atomic_fetch_add(&record->squared_us, microseconds * microseconds, __ATOMIC_RELAXED);
}

static void add_sample(ToolThread *bound, StoreRow *row, StoreRow *row_for_events,
                       uint64_t nanoseconds) {
  row->columns[SELF_COLUMN] += nanoseconds;
  bound->track.record->samples++;
  note_weight(bound, nanoseconds);
  if (tool_services(bound)->events)
    event_group_charge(tool_services(bound)->events, row_for_events);
}

static void sample_frames(ToolThread *bound, const Frame *top, const Sample *sample) {
  Track *track = &bound->track;
  uintptr_t pc = registers_in(sample->interrupted).pc;
  Unwinder unwinder = paths_unwinder(bound->thread, track->process, (Registers){0});
  const Mapping *mapping = mapping_at(track->process, &unwinder.peeker, pc);
  Ref code = 0;
  Lock lock;
  if (mapping && (top->state == FRAME_RECORDED || !top->length) && track_lock(track, &lock)) {
    code = mapping_place(track->process, mapping, (uint32_t)(pc - mapping->bias), PLACE_OF_SAMPLE);
    process_unlock(&lock);
  }
  Frames *frames = frames_of(bound);
  StoreRow *caller = code ? row_under_doubt(track, top->row, sample) : NULL,
           *row = code ? track_find_callee(track, caller, code) : NULL;
  if (code && !row && frames->sampled_row_count < track->most_paths) {
    frames->sampled_row_count++;
    row = track_add_callee(track, caller, code);
  }
  frames->last_row = row ? row : top->row;
  add_sample(bound, frames->last_row, top->row, sample->nanoseconds);
}

// `skipped` is as for stack_read.
static const Path *read_path(Thread *thread, Process *process, Registers registers,
                             const Range *skipped) {
  Stack *stack = paths_take_stack(thread, process);
  if (!stack)
    return NULL;
  Unwinder unwinder = paths_unwinder(thread, process, registers);
  stack_read(stack, &unwinder, skipped);
  regions_insert(thread, process, stack);
  const Path *path = path_of_stack(process, stack);
  paths_return_stack(thread, process, stack);
  return path;
}

__attribute__((noinline)) void samples_note_start(Thread *thread, Process *process) {
  thread_services(thread)->first_path = read_path(thread, process, registers_here(), &(Range){0});
}

static void tell_tool(const ToolThread *bound, const mcontext_t *interrupted,
                      uint64_t nanoseconds) {
  Lock lock;
  if (!process_lock(bound->track.process, &lock))
    return;
  KitFunction *tell = process_find_callback(bound->track.process, bound->tool, ON_SAMPLE);
  process_unlock(&lock);
  thread_services(bound->thread)->interrupted = interrupted;
  if (tell)
    ((void (*)(uint64_t))tell)(nanoseconds);
  thread_services(bound->thread)->interrupted = NULL;
}

static void note_accounted(Process *process, Elapsed elapsed) {
  __atomic_fetch_add(&process->services->accounted_ns, elapsed.sampled_ns + elapsed.unseen_ns,
                     __ATOMIC_RELAXED);
}

static bool takes_unsampled_time(ToolThread *bound) {
  return samples_stack(bound) ||
         (frames_are_recording(bound) && !has_selection(bound->track.process));
}

void samples_take(Thread *thread, Process *process, const ucontext_t *context, Elapsed elapsed) {
  const Path *path = NULL;
  const mcontext_t *interrupted = &context->uc_mcontext;
  Blocking blocking = masks_find_blocking(thread, process, context);
  // While it was blocked, the timers may have stopped, or their signals have become one.
  if (blocking == WAS_BLOCKED || (blocking && !timers_signal_is_queued(process))) {
    Elapsed rest = timers_settle(&thread_services(thread)->timers, 0);
    elapsed = (Elapsed){elapsed.sampled_ns + rest.sampled_ns, elapsed.unseen_ns + rest.unseen_ns};
  }
  note_accounted(process, elapsed);
  if (blocking == WAS_BLOCKED)
    elapsed = (Elapsed){.unseen_ns = elapsed.sampled_ns + elapsed.unseen_ns};
  Sample sample = {interrupted, elapsed.sampled_ns, .doubt = NULL};
  if (blocking == MAY_HAVE_BEEN_BLOCKED)
    sample.doubt = timers_signal(process) == USUAL_SAMPLING_SIGNAL ? RESULT_USUAL_SIGNAL_BLOCKED
                                                                   : RESULT_OTHER_SIGNAL_BLOCKED;
  for (ToolThread *each = thread->tools; each; each = each->next) {
    if (elapsed.unseen_ns && takes_unsampled_time(each))
      add_unsampled(&each->track, NULL, SIGNAL_WAS_LOST, elapsed.unseen_ns);
    if (!sample.nanoseconds)
      continue;
    const Frame *top = sampled_frame(each);
    if (top)
      sample_frames(each, top, &sample);
    else if (shape_has(each->tool->shape, SAMPLES_FRAMES))
      frames_of(each)->last_row = frames_of(each)->first_row = NULL;
    if (samples_stack(each)) {
      path = path ? path : read_path(thread, process, registers_in(interrupted), NULL);
      StoreRow *row = row_under_doubt(&each->track, row_of_path(each, path), &sample);
      add_sample(each, row, row, sample.nanoseconds);
      __atomic_store_n(&thread_services(thread)->last_path, path, __ATOMIC_RELEASE);
    }
    if (each->is_told_of_samples && each->has_started)
      tell_tool(each, interrupted, elapsed.sampled_ns);
  }
}

void samples_add_own_cost(Thread *thread, Process *process, uint64_t nanoseconds) {
  note_accounted(process, (Elapsed){.unseen_ns = nanoseconds});
  for (ToolThread *each = thread->tools; each; each = each->next)
    if (takes_unsampled_time(each))
      add_unsampled(&each->track, NULL, SAMPLING_WAS_SLOW, nanoseconds);
}

// What a thread ran after its last sample is likeliest to be the same.
static void settle_tool(ToolThread *bound, Elapsed elapsed) {
  const ThreadServices *thread = thread_services(bound->thread);
  const Path *last_path = __atomic_load_n(&thread->last_path, __ATOMIC_ACQUIRE);
  bool has_frames = shape_has(bound->tool->shape, SAMPLES_FRAMES);
  StoreRow *last = has_frames  ? frames_of(bound)->last_row
                   : last_path ? row_of_path(bound, last_path)
                               : NULL;
  add_unsampled(&bound->track, NULL, SIGNAL_WAS_LOST, elapsed.unseen_ns);
  if (last)
    add_from_any_thread(last, elapsed.sampled_ns);
  else if (elapsed.sampled_ns && (!has_frames || frames_of(bound)->first_row))
    add_unsampled(&bound->track,
                  has_frames ? frames_of(bound)->first_row : row_of_path(bound, thread->first_path),
                  THREAD_WAS_SHORT, elapsed.sampled_ns);
}

void samples_settle_thread(Thread *thread, Process *process) {
  Elapsed elapsed = timers_settle(&thread_services(thread)->timers, thread->id);
  note_accounted(process, elapsed);
  for (ToolThread *each = thread->tools; each; each = each->next)
    if (takes_unsampled_time(each))
      settle_tool(each, elapsed);
}

static Track *unowned_track(Process *process, Tool *tool) {
  Lock lock;
  if (!process_lock(process, &lock))
    return NULL;
  UnownedTrack **link = &process->services->unowned_tracks;
  while (*link && (*link)->track.tool != tool)
    link = &(*link)->next;
  *link = *link ? *link : heap_allocate(&process->heap, sizeof **link);
  Track *track = *link ? &(*link)->track : NULL;
  if (track && track->generation != process->recording->generation &&
      !track_open(track, process, tool, 0))
    track = NULL;
  if (track)
    track_follow_window(track);
  process_unlock(&lock);
  return track && !track->header->is_dormant ? track : NULL;
}

static void add_owed_time(uint64_t key, uint64_t value, void *sum) {
  (void)key;
  const Thread *thread = map_pointer(&value);
  const Timers *timers = &thread_services(thread)->timers;
  uint64_t cpu_ns = timers->is_running ? thread_cpu_ns(thread->id) : 0;
  *(uint64_t *)sum += cpu_ns ? cpu_ns - timers->credited_ns : 0;
}

// Each reading is later than the one before it, so a race can only make the difference too small.
void samples_settle_process(Process *process) {
  enum { LEAST_NS = 1000000 };
  uint64_t cpu_ns = system_read_clock(CLOCK_PROCESS_CPUTIME_ID), owed = 0;
  map_visit(&process->recording->threads, add_owed_time, &owed);
  uint64_t accounted = __atomic_load_n(&process->services->accounted_ns, __ATOMIC_RELAXED);
  int64_t missing = (int64_t)(cpu_ns - owed - accounted);
  if (missing < LEAST_NS || !__atomic_compare_exchange_n(&process->services->accounted_ns,
                                                         &accounted, accounted + (uint64_t)missing,
                                                         false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return;
  for (Tool *tool = process->tools; tool; tool = tool->next) {
    bool takes_it = shape_has(tool->shape, SAMPLES_STACK) ||
                    (shape_has(tool->shape, SAMPLES_FRAMES) && !has_selection(process));
    Track *track = takes_it ? unowned_track(process, tool) : NULL;
    if (track)
      add_unsampled(track, NULL, THREAD_IS_UNKNOWN, (uint64_t)missing);
  }
}

void samples_add_wait(const Thread *thread, unsigned services, const Path *path,
                      uint64_t nanoseconds) {
  for (ToolThread *each = thread->tools; each; each = each->next) {
    const Frame *top = services & SAMPLES_FRAMES ? sampled_frame(each) : NULL;
    StoreRow *row = top                                               ? top->row
                    : services & SAMPLES_STACK && samples_stack(each) ? row_of_path(each, path)
                                                                      : NULL;
    add_from_any_thread(row, nanoseconds);
    if (row) {
      each->track.record->waits++;
      note_weight(each, nanoseconds);
    }
  }
}
