// The parts of a result, as a walk over a store or a reader of JSON hands them on. All that they
// point to lasts only for that call.
#ifndef ABI_RESULT_H
#define ABI_RESULT_H

#include "abi/result_format.h"
#include "abi/shape.h"

#include <stddef.h>

// An instruction in an executable or library.
typedef struct {
  // The identity is the file's build id in hexadecimal, or starts with RESULT_NO_BUILD_ID. Release
  // 0.2.0 left it empty, and noted only when the file was last changed.
  const char *object, *identity;
  uint32_t address, modified;
} ResultCode;

// Texts that do not apply are "".
typedef struct {
  const char *function, *file, *category;
  uint32_t line;
  // It is no call, but a line of the call above it.
  bool is_line;
  // If it has an object, it is a frame of the stack that has no name yet. See PLACE_OF_SAME_FRAME.
  ResultCode code;
  bool is_same_frame;
} ResultPlace;

// One thread's part of a record's columns.
typedef struct {
  uint64_t thread, values[MOST_OWN_COLUMNS];
} ResultShare;

// How often a branch of a line went to one of its successors.
typedef struct {
  uint64_t branch, successor, count;
} ResultWay;

typedef struct {
  ResultPlace place;
  uint64_t nanoseconds;
} ResultSample;

#define RESULT_LIST(Item)                                                                          \
  struct {                                                                                         \
    Item *items;                                                                                   \
    size_t count;                                                                                  \
  }

typedef RESULT_LIST(const uint64_t) ResultSeries;

// How a level went in one process, from the start of its recording. Times are on CLOCK_MONOTONIC.
typedef struct {
  uint64_t peak, last, start_ns, peak_ns, end_ns;
  // The first total is that at the start, and the others follow at this distance.
  uint64_t interval_ns;
  ResultSeries totals;
} ResultRecording;

typedef struct {
  ResultPlace place;
  // 0 for a site. Paths come in pre-order.
  uint32_t depth;
  const char *label, *kernel;
  uint64_t launches;
  // See RESULT_THREAD_KEY. A callee has the thread of its caller.
  bool has_thread;
  uint64_t thread;
  // A bit for each column that has a value.
  uint32_t present;
  const uint64_t *values;
  RESULT_LIST(const ResultShare) shares;
  RESULT_LIST(const ResultWay) ways;
  RESULT_LIST(const ResultSample) samples;
  // The instructions or lines that have made the calls of its path.
  RESULT_LIST(const ResultPlace) call_lines;
  // Null unless the record is the first of its recording.
  const ResultRecording *recording;
  ResultSeries history;
  // See ROW_HAS_CHECKSUM and ROW_IS_UNCOMPILED. Only some records of a file have the first.
  uint32_t checksum;
  bool is_uncompiled;
} ResultRecord;

typedef RESULT_LIST(const ResultPlace) ResultPath;

// A finding's note, or a key of a row. What it lacks is empty.
typedef struct {
  const char *text;
  ResultPlace place;
  // Innermost first.
  ResultPath path;
} ResultMention;

typedef RESULT_LIST(const ResultMention) ResultMentions;

// In a table of the tool's own.
typedef struct {
  const char *table;
  ResultMentions keys;
  ResultSeries values;
} ResultOwnRow;

// All but the first are of their path as a whole, and have an amount.
typedef enum {
  FINDING_AT_SITE,
  // The amount is in bytes.
  FINDING_OF_BLOCKS,
  // No fault, but a lock that was taken at the place and released at the path. It has no texts, and
  // the amount is the nanoseconds that other threads waited.
  FINDING_OF_HOLDER,
} FindingKind;

typedef struct {
  ResultPlace place;
  const char *format, *message;
  uint64_t count;
  // Innermost first.
  ResultPath path;
  FindingKind kind;
  uint64_t amount, key;
  ResultMentions notes;
} ResultFinding;

typedef struct {
  int32_t from, to;
  uint64_t count, bytes;
} ResultTraffic;

// One event of a timeline. Its phase is that of the Trace Event Format.
typedef struct {
  enum { EVENT_CALL = 'X', EVENT_VALUE = 'C', EVENT_LOSS = 'i' } phase;
  const char *name, *category;
  uint64_t pid, tid;
  uint64_t start_ns, end_ns, amount;
  bool is_continued;
  // Where the function is defined, or "". Equal files must be the same pointer.
  const char *file;
  uint32_t line;
} ResultEvent;

typedef struct {
  // Some of those that were dropped may have no known cause.
  uint64_t dropped, dropped_for[DROP_CAUSE_COUNT];
  // The samples' number, the sum of their times, and that of the squares of those.
  uint64_t samples, sampled_us, squared_us;
  uint64_t own_cost_ns;
  bool has_folded_paths, saw_mixed_code, is_slowed;
} ResultTotals;

#endif
