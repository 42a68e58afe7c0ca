// The settings that all tools share. Their parser and their section of the manual are derived.
#ifndef ABI_SETTINGS_TABLE_H
#define ABI_SETTINGS_TABLE_H

#include "abi/shape.h"

#define SETTING_PREFIX "INSTRUMENTOR_"

// The shipped tools that some settings are meant for, and the service that each has.
#define TOOLS_WITH_SETTINGS(ROW)                                                                   \
  ROW(time, SAMPLES_STACK)                                                                         \
  ROW(sample, SAMPLES_FRAMES) ROW(profile, TIMES_FRAMES) ROW(trace, USES_TIMELINE)

// The tools that use a setting: all, or those with any of these services.
enum {
  FOR_ALL = 0,
  FOR_STACKS = SAMPLES_STACK,
  FOR_SAMPLE = SAMPLES_FRAMES,
  FOR_PROFILE = TIMES_FRAMES,
  FOR_TRACE = USES_TIMELINE,
  FOR_FRAMES = FOR_SAMPLE | FOR_PROFILE | FOR_TRACE,
  FOR_TIMERS = FOR_STACKS | FOR_FRAMES
};

// Each row has the name, a SettingType, the default, the tools that use it, the words of a choice,
// and the description.
// clang-format off
#define SETTINGS(ROW) \
  ROW(ENABLED, AS_FLAG, "on", FOR_ALL, "", "When off, nothing is recorded or written.") \
  ROW(OUTPUT_PATH, AS_TEXT, ".", FOR_ALL, "", "The folder for results, relative to where the program starts. It is created if need be.") \
  ROW(OUTPUT_PREFIX, AS_FILE_NAME, "", FOR_ALL, "", "Put before the name of each result file.") \
  ROW(USE_PID, AS_FLAG, "on", FOR_ALL, "", "The file's name holds the process id. That of a forked child always does.") \
  ROW(LOG_LEVEL, AS_CHOICE, "info", FOR_ALL, "trace, debug, info, warn, error, off", "One of trace, debug, info, warn, error and off. The line that names the result is at info, and findings are at warn.") \
  ROW(LOG_FILE, AS_TEXT, "", FOR_ALL, "", "Messages are appended to this file instead of stderr.") \
  ROW(CONFIG_FILE, AS_TEXT, "", FOR_ALL, "", "A file of NAME=value lines, with or without the prefix and `export`. A # at the start of a line, or after a space and outside quotes, starts a comment. The environment wins.") \
  ROW(PRINT_ENV, AS_FLAG, "off", FOR_ALL, "", "Prints every setting's value at the start.") \
  ROW(MAX_DEPTH, AS_NUMBER, "0", FOR_FRAMES, "", "For sample, profile and trace: deeper calls are not recorded, and their time counts as their caller's. 0 means no limit.") \
  ROW(SELECTED_REGIONS, AS_TEXT, "", FOR_FRAMES, "", "For sample, profile and trace: record only these functions and regions, separated by commas, and what they call. A C++ name needs no parameters or template arguments.") \
  ROW(TRACE_DELAY, AS_SECONDS, "0", FOR_PROFILE | FOR_TRACE, "", "For profile and trace: calls that start in the first this many seconds are not recorded.") \
  ROW(TRACE_DURATION, AS_SECONDS, "0", FOR_PROFILE | FOR_TRACE, "", "For profile and trace: recording stops this many seconds after the delay. 0 means never.") \
  ROW(BUFFER_SIZE_KB, AS_SIZE, "16384", FOR_ALL, "", "The most that each running thread may record for a tool that keeps call paths or a timeline. A path of profile takes 72 bytes, and a traced call 32. Lines of calls come on top of that.") \
  ROW(FILL_POLICY, AS_CHOICE, "discard", FOR_TRACE, "discard, ring, stream", "For trace, when the buffer is full: discard keeps the first calls, ring the last, and stream writes them all to a file as it goes.") \
  ROW(RANK_FILTER_OUTPUT, AS_RANKS, "", FOR_ALL, "", "Only these MPI ranks record and write, as in 0,4-7.") \
  ROW(ATTACH, AS_FLAG, "off", FOR_TIMERS, "", "For time, sample, profile and trace: start dormant, and wait for instrumentor attach.") \
  ROW(MERGE, AS_FLAG, "off", FOR_ALL, "", "All processes of one program add into one store, also at the same time, and write no JSON.") \
  ROW(TRACE_MIN_DURATION, AS_SECONDS, "0", FOR_TRACE, "", "For trace: calls shorter than this many seconds are left out, and their time counts as their caller's.") \
  ROW(SAMPLING_FREQ, AS_FREQUENCY, "1000", FOR_STACKS | FOR_SAMPLE, "", "For time and sample: how many samples each thread takes in a second.") \
  ROW(SAMPLING_TIMER, AS_CHOICE, "cputime", FOR_STACKS | FOR_SAMPLE, "cputime, realtime", "For time and sample: cputime measures the time that threads run, and realtime also the time that they wait.") \
  ROW(SAMPLING_SIGNAL, AS_SIGNAL, "32", FOR_ALL, "", "The signal that takes samples: a number from 32 to 64, or URG, PROF, VTALRM, ALRM, USR1, USR2, WINCH or PWR. The C library keeps the default from programs.") \
  ROW(USE_PERF, AS_CHOICE, "auto", FOR_ALL, "auto, on, off", "Whether samples and hardware events may come from perf events: auto, on or off. With auto, not under a seccomp filter, which may kill for it.") \
  ROW(SYMBOLIZER, AS_TEXT, "", FOR_ALL, "", "The llvm-symbolizer that names the path of a finding in the log, if not that of the build; or off.") \
  ROW(FIND_LOST, AS_FLAG, "on", FOR_ALL, "", "For heap: at exit, looks for the blocks that no pointer reaches. That reads all of the program's memory that is in use.") \
  ROW(ENABLE_CATEGORIES, AS_CATEGORIES, "", FOR_FRAMES, "", "For sample, profile and trace: these categories, separated by commas, are frames too. All but library are anyway.") \
  ROW(DISABLE_CATEGORIES, AS_CATEGORIES, "", FOR_TIMERS, "", "For sample, profile and trace: these categories are not frames. For time, that holds for openmp, kokkos and region.") \
  ROW(EVENTS, AS_TEXT, "", FOR_STACKS | FOR_SAMPLE | FOR_PROFILE, "", "For time, sample and profile: up to six of perf's events, such as cycles,page-faults. Each becomes a column.") \
  ROW(USE_PROCESS_SAMPLING, AS_FLAG, "off", FOR_TRACE, "", "For trace: adds tracks of resident memory, CPU use and context switches, and of each AMD GPU's load, memory, power and temperature.") \
  ROW(PROCESS_SAMPLING_FREQ, AS_FREQUENCY, "100", FOR_TRACE, "", "For trace: how many values each of those tracks gets in a second.") \
  ROW(SYSFS_PATH, AS_TEXT, "/sys", FOR_TRACE, "", "For trace: where sysfs, with the files of the GPUs, is mounted.")
// clang-format on

#define SETTING_ID(name, ...) SETTING_##name,
typedef enum { SETTINGS(SETTING_ID) SETTING_COUNT } SettingId;

#endif
