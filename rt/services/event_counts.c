#include "services/event_counts.h"

#include "abi/perf_events.h"
#include "core/text.h"
#include "services/state.h"

struct EventGroup {
  unsigned first_column, count;
  int descriptors[MOST_EVENTS];
  uint64_t ids[MOST_EVENTS], counts[MOST_EVENTS];
};

static int open_event(const PerfEvent *event, int leader) {
  struct perf_event_attr request = perf_event_request(event);
  return (int)SYSTEM(SYS_perf_event_open, &request, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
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
  int descriptor = open_event(perf_event_at(position), -1);
  if (descriptor == -EACCES || descriptor == -EPERM)
    return "this user may not count it; see /proc/sys/kernel/perf_event_paranoid";
  if (descriptor < 0)
    return "this machine has no counter for it";
  SYSTEM(SYS_close, descriptor);
  process->services->events[process->services->event_count++] = (uint8_t)position;
  return NULL;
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

EventGroup *event_group_open(Process *process, const ToolShape *shape) {
  unsigned count = shape_event_count(shape);
  EventGroup *group = count ? heap_allocate(&process->heap, sizeof *group) : NULL;
  if (!group)
    return NULL;
  for (group->first_column = shape->column_count - count; group->count < count; group->count++) {
    int descriptor = open_event(perf_event_at(process->services->events[group->count]),
                                group->count ? group->descriptors[0] : -1);
    if (descriptor < 0) {
      log_message(&process->log, LOG_WARN, "a thread's %s cannot be counted: %s",
                  perf_event_at(process->services->events[group->count])->name, text_of_error(descriptor));
      break;
    }
    group->descriptors[group->count] = file_hold(descriptor).descriptor;
    SYSTEM(SYS_ioctl, group->descriptors[group->count], PERF_EVENT_IOC_ID,
           &group->ids[group->count]);
  }
  return group;
}

void event_group_charge(EventGroup *group, StoreRow *row) {
  struct {
    uint64_t count, counts[MOST_EVENTS];
  } reading = {0};
  if (group->count && is_ours(group, 0))
    SYSTEM(SYS_read, group->descriptors[0], &reading, sizeof reading);
  for (unsigned i = 0; reading.count == group->count && i < group->count; i++) {
    row->columns[group->first_column + i] += reading.counts[i] - group->counts[i];
    group->counts[i] = reading.counts[i];
  }
}

void event_group_close(Process *process, EventGroup *group) {
  for (unsigned i = 0; group && i < group->count; i++)
    if (is_ours(group, i))
      SYSTEM(SYS_close, group->descriptors[i]);
  heap_free(&process->heap, group);
}
