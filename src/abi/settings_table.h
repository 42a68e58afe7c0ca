// The settings of the shipped tools. Their parser and their section of the manual are derived.
#ifndef ABI_SETTINGS_TABLE_H
#define ABI_SETTINGS_TABLE_H

#include <stdbool.h>

#define SETTING_PREFIX "INSTRUMENTOR_"

typedef enum {
  SETTING_ENABLED,
  SETTING_OUTPUT_PATH,
  SETTING_OUTPUT_PREFIX,
  SETTING_USE_PID,
  SETTING_LOG_LEVEL,
  SETTING_LOG_FILE,
  SETTING_CONFIG_FILE,
  SETTING_PRINT_ENV,
  SETTING_MAX_DEPTH,
  SETTING_SELECTED_REGIONS,
  SETTING_TRACE_DELAY,
  SETTING_TRACE_DURATION,
  SETTING_BUFFER_SIZE_KB,
  SETTING_FILL_POLICY,
  SETTING_RANK_FILTER_OUTPUT,
  SETTING_ATTACH,
  SETTING_COUNT
} SettingId;

typedef enum {
  AS_TEXT,
  AS_FILE_NAME,
  AS_FLAG,
  AS_NUMBER,
  AS_SIZE,
  AS_SECONDS,
  AS_CHOICE,
  AS_RANKS
} SettingType;

typedef struct {
  const char *name;
  SettingType type;
  const char *fallback, *description;
  // Only profile and trace follow calls.
  bool needs_calls;
  // For a choice, whose number is its position here.
  const char *choices;
} Setting;

// clang-format off
__attribute__((unused)) static const Setting setting_table[SETTING_COUNT] = {
  [SETTING_ENABLED] = {"ENABLED", AS_FLAG, "on", "When off, nothing is recorded or written.", false, 0},
  [SETTING_OUTPUT_PATH] = {"OUTPUT_PATH", AS_TEXT, ".", "The folder for results, relative to where the program starts. It is created if need be.", false, 0},
  [SETTING_OUTPUT_PREFIX] = {"OUTPUT_PREFIX", AS_FILE_NAME, "", "Put before the name of each result file.", false, 0},
  [SETTING_USE_PID] = {"USE_PID", AS_FLAG, "on", "The file's name holds the process id. That of a forked child always does.", false, 0},
  [SETTING_LOG_LEVEL] = {"LOG_LEVEL", AS_CHOICE, "info", "One of trace, debug, info, warn, error and off. The line that names the result is at info.", false, "trace, debug, info, warn, error, off"},
  [SETTING_LOG_FILE] = {"LOG_FILE", AS_TEXT, "", "Messages are appended to this file instead of stderr.", false, 0},
  [SETTING_CONFIG_FILE] = {"CONFIG_FILE", AS_TEXT, "", "A file of NAME=value lines, with or without the prefix; # starts a comment line. The environment wins.", false, 0},
  [SETTING_PRINT_ENV] = {"PRINT_ENV", AS_FLAG, "off", "Prints every setting's value at the start.", false, 0},
  [SETTING_MAX_DEPTH] = {"MAX_DEPTH", AS_NUMBER, "0", "For profile and trace: deeper calls are not recorded, and their time counts as their caller's. 0 means no limit.", true, 0},
  [SETTING_SELECTED_REGIONS] = {"SELECTED_REGIONS", AS_TEXT, "", "For profile and trace: record only these functions, separated by commas, and what they call. A C++ name needs no parameters or template arguments.", true, 0},
  [SETTING_TRACE_DELAY] = {"TRACE_DELAY", AS_SECONDS, "0", "For profile and trace: calls that start in the first this many seconds are not recorded.", true, 0},
  [SETTING_TRACE_DURATION] = {"TRACE_DURATION", AS_SECONDS, "0", "For profile and trace: recording stops this many seconds after the delay. 0 means never.", true, 0},
  [SETTING_BUFFER_SIZE_KB] = {"BUFFER_SIZE_KB", AS_SIZE, "16384", "For profile and trace: the memory of each running thread. A call path takes 64 bytes, and a traced call 32.", true, 0},
  [SETTING_FILL_POLICY] = {"FILL_POLICY", AS_CHOICE, "discard", "For trace, when the buffer is full: discard keeps the first calls, and ring the last.", true, "discard, ring"},
  [SETTING_RANK_FILTER_OUTPUT] = {"RANK_FILTER_OUTPUT", AS_RANKS, "", "Only these MPI ranks record and write, as in 0,4-7.", false, 0},
  [SETTING_ATTACH] = {"ATTACH", AS_FLAG, "off", "For profile and trace: start dormant, and wait for instrumentor attach.", true, 0},
};
// clang-format on

#endif
