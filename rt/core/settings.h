// The settings, from the environment and from the file that it may name.
#ifndef RT_CORE_SETTINGS_H
#define RT_CORE_SETTINGS_H

#include "abi/kit.h"
#include "abi/settings_table.h"
#include "core/log.h"

typedef enum { FILL_DISCARD, FILL_RING, FILL_STREAM } FillPolicy;
enum { TIMER_CPUTIME, TIMER_REALTIME };
enum { PERF_IF_SAFE, PERF_ALWAYS, PERF_NEVER };
enum { USUAL_SAMPLING_SIGNAL = 32 };

typedef struct {
  // In the order that they were given, so that later ones win.
  struct Assignment *assignments, **last_link;
  const char *texts[SETTING_COUNT];
  // A flag is 0 or 1, a choice is its position, and seconds are in nanoseconds. A list of ranks
  // says whether it holds ours.
  uint64_t numbers[SETTING_COUNT];
  int64_t rank;
} Settings;

// Also starts the log, and warns of what is wrong. `environment` ends with null.
void settings_load(Settings *settings, char *const *environment, Heap *heap, Log *log);
// Sets a tool's own variables.
void settings_apply(Settings *settings, const KitSetting *own, Log *log);
// Only at the end is it known which tools there are. `tool` names one, and `services` are those
// of all.
void settings_warn_of_unused(Settings *settings, const char *tool, unsigned services, Log *log);

#endif
