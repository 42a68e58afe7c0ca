// The settings that all tools share. Their parser and their section of the manual are derived.
#ifndef ABI_SETTINGS_TABLE_H
#define ABI_SETTINGS_TABLE_H

#define SETTING_PREFIX "INSTRUMENTOR_"

// Each row has the name, a SettingType, the default, whether only tools that time calls use it, the
// words of a choice, and the description.
// clang-format off
#define SETTINGS(ROW) \
  ROW(ENABLED, AS_FLAG, "on", false, "", "When off, nothing is recorded or written.") \
  ROW(OUTPUT_PATH, AS_TEXT, ".", false, "", "The folder for results, relative to where the program starts. It is created if need be.") \
  ROW(OUTPUT_PREFIX, AS_FILE_NAME, "", false, "", "Put before the name of each result file.") \
  ROW(USE_PID, AS_FLAG, "on", false, "", "The file's name holds the process id. That of a forked child always does.") \
  ROW(LOG_LEVEL, AS_CHOICE, "info", false, "trace, debug, info, warn, error, off", "One of trace, debug, info, warn, error and off. The line that names the result is at info, and findings are at warn.") \
  ROW(LOG_FILE, AS_TEXT, "", false, "", "Messages are appended to this file instead of stderr.") \
  ROW(CONFIG_FILE, AS_TEXT, "", false, "", "A file of NAME=value lines, with or without the prefix and `export`. A # at the start of a line, or after a space and outside quotes, starts a comment. The environment wins.") \
  ROW(PRINT_ENV, AS_FLAG, "off", false, "", "Prints every setting's value at the start.") \
  ROW(MAX_DEPTH, AS_NUMBER, "0", true, "", "For profile and trace: deeper calls are not recorded, and their time counts as their caller's. 0 means no limit.") \
  ROW(SELECTED_REGIONS, AS_TEXT, "", true, "", "For profile and trace: record only these functions, separated by commas, and what they call. A C++ name needs no parameters or template arguments.") \
  ROW(TRACE_DELAY, AS_SECONDS, "0", true, "", "For profile and trace: calls that start in the first this many seconds are not recorded.") \
  ROW(TRACE_DURATION, AS_SECONDS, "0", true, "", "For profile and trace: recording stops this many seconds after the delay. 0 means never.") \
  ROW(BUFFER_SIZE_KB, AS_SIZE, "16384", false, "", "The most that each running thread may record for a tool that keeps call paths or a timeline. A path of profile takes 64 bytes, and a traced call 32.") \
  ROW(FILL_POLICY, AS_CHOICE, "discard", true, "discard, ring", "For trace, when the buffer is full: discard keeps the first calls, and ring the last.") \
  ROW(RANK_FILTER_OUTPUT, AS_RANKS, "", false, "", "Only these MPI ranks record and write, as in 0,4-7.") \
  ROW(ATTACH, AS_FLAG, "off", true, "", "For profile and trace: start dormant, and wait for instrumentor attach.") \
  ROW(MERGE, AS_FLAG, "off", false, "", "All processes of one program add into one store, also at the same time, and write no JSON.")
// clang-format on

#endif
