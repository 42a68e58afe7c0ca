#include "services/event_counts.h"

#include "abi/perf_events.h"
#include "core/text.h"
#include "services/state.h"

#include <sys/resource.h>

struct EventGroup {
  unsigned first_column, count;
  // Positions in the table, or one past its end for an event that cannot be counted.
  uint8_t events[MOST_EVENTS];
  uint64_t counts[MOST_EVENTS];
  // For those that need perf, in their order.
  unsigned descriptor_count;
  int descriptors[MOST_EVENTS];
  uint64_t ids[MOST_EVENTS];
};

static int open_event(const PerfEvent *event, int leader) {
  struct perf_event_attr request = perf_event_request(event);
  return (int)SYSTEM(SYS_perf_event_open, &request, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

static const char *try_event(const Process *process, const PerfEvent *event) {
  if (perf_event_is_in_usage(event))
    return NULL;
  if (!perf_is_allowed(process))
    return "perf events are off, as they are under a seccomp filter unless " SETTING_PREFIX
           "USE_PERF=on";
  int descriptor = open_event(event, -1);
  if (descriptor == -EACCES || descriptor == -EPERM)
    return "this user may not count it; see /proc/sys/kernel/perf_event_paranoid";
  if (descriptor < 0)
    return "this machine has no counter for it";
  SYSTEM(SYS_close, descriptor);
  return NULL;
}

static const char *choose(Process *process, const char *name, size_t length) {
  unsigned position = 0;
  while (perf_event_at(position) && !text_is_word(name, length, perf_event_at(position)->name))
    position++;
  if (!perf_event_at(position))
    return "there is no such event";
  for (unsigned i = 0; i < process->services->event_count; i++)
    if (process->services->events[i] == position)
      return NULL;
  if (process->services->event_count == MOST_EVENTS)
    return "there are too many events";
  const char *problem = try_event(process, perf_event_at(position));
  if (!problem)
    process->services->events[process->services->event_count++] = (uint8_t)position;
  return problem;
}

void events_choose(Process *process) {
  const char *list = process->settings.texts[SETTING_EVENTS];
  for (size_t length; (length = text_next_word(&list)); list += length) {
    const char *problem = choose(process, list, length);
    if (problem)
      log_message(&process->log, LOG_WARN,
                  SETTING_PREFIX "EVENTS: %.*s is left out, since %s; 'instrumentor tools' lists "
                                 "the events here",
                  (int)length, list, problem);
  }
}

// The program may have closed the descriptor, and have a file of its own under that number.
static bool is_ours(const EventGroup *group, unsigned position) {
  uint64_t id = 0;
  return SYSTEM(SYS_ioctl, group->descriptors[position], PERF_EVENT_IOC_ID, &id) == 0 &&
         id == group->ids[position];
}

static bool add_descriptor(Process *process, EventGroup *group, const PerfEvent *event) {
  int descriptor = open_event(event, group->descriptor_count ? group->descriptors[0] : -1);
  descriptor = file_move_aside(descriptor);
  if (descriptor < 0) {
    if (!process->services->has_warned_of_events)
      log_message(&process->log, LOG_WARN, "the %s of some threads cannot be counted: %s",
                  event->name, text_of_error(descriptor));
    process->services->has_warned_of_events = true;
    return false;
  }
  SYSTEM(SYS_ioctl, descriptor, PERF_EVENT_IOC_ID, &group->ids[group->descriptor_count]);
  group->descriptors[group->descriptor_count++] = descriptor;
  return true;
}

static uint64_t count_in_usage(const PerfEvent *event, const struct rusage *usage) {
  switch (event->config) {
  case PERF_COUNT_SW_TASK_CLOCK:
    return thread_cpu_ns(0);
  case PERF_COUNT_SW_CONTEXT_SWITCHES:
    return (uint64_t)usage->ru_nvcsw + (uint64_t)usage->ru_nivcsw;
  default:
    return (event->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? 0 : (uint64_t)usage->ru_minflt) +
           (event->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ? 0 : (uint64_t)usage->ru_majflt);
  }
}

// With no `columns`, it only notes where the counts start.
static void read_counts(EventGroup *group, uint64_t *columns) {
  struct {
    uint64_t count, counts[MOST_EVENTS];
  } reading = {0};
  struct rusage usage = {0};
  if (group->descriptor_count && is_ours(group, 0))
    SYSTEM(SYS_read, group->descriptors[0], &reading, sizeof reading);
  if (group->descriptor_count < group->count)
    SYSTEM(SYS_getrusage, RUSAGE_THREAD, &usage);
  for (unsigned i = 0, next = 0; i < group->count; i++) {
    const PerfEvent *event = perf_event_at(group->events[i]);
    uint64_t count = group->counts[i];
    if (event && perf_event_is_in_usage(event))
      count = count_in_usage(event, &usage);
    else if (event && reading.count == group->descriptor_count)
      count = reading.counts[next++];
    if (columns && count > group->counts[i])
      columns[group->first_column + i] += count - group->counts[i];
    group->counts[i] = count;
  }
}

EventGroup *event_group_open(Process *process, const ToolShape *shape) {
  unsigned count = shape_event_count(shape);
  EventGroup *group = count ? heap_allocate(&process->heap, sizeof *group) : NULL;
  if (!group)
    return NULL;
  for (group->first_column = shape->column_count - count; group->count < count; group->count++) {
    const PerfEvent *event = perf_event_at(process->services->events[group->count]);
    bool is_counted = perf_event_is_in_usage(event) || add_descriptor(process, group, event);
    group->events[group->count] = is_counted ? process->services->events[group->count] : UINT8_MAX;
  }
  read_counts(group, NULL);
  return group;
}

void event_group_charge(EventGroup *group, StoreRow *row) {
  read_counts(group, row->columns);
}

void event_group_close(Process *process, EventGroup *group) {
  for (unsigned i = 0; group && i < group->descriptor_count; i++)
    if (is_ours(group, i))
      SYSTEM(SYS_close, group->descriptors[i]);
  heap_free(&process->heap, group);
}
