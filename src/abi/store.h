// The store: the file that a process maps, and records everything in. Whenever the process stops,
// the file makes sense, because nothing is linked into it before it is filled in.
//
// Stores are result files, so later releases must go on reading them. report/read/old_stores.c
// brings those of version 1 to this layout.
#ifndef ABI_STORE_H
#define ABI_STORE_H

#include "abi/result_format.h"
#include "abi/shape.h"

#include <stddef.h>

#define STORE_MAGIC "instrumentor store\n"
#define STORE_EXTENSION ".store"

enum { STORE_FORMAT_VERSION = 2, NO_RANK = -1 };

// A position in the store, in words. 0 is null.
typedef uint32_t Ref;

// A store is mapped in segments that double in size. No object lies in two of them.
enum { STORE_WORD = 8, FIRST_SEGMENT_WORDS = 1 << 13, SEGMENT_COUNT = 20 };

// What tells one process from all others. An exec keeps it.
typedef struct {
  uint64_t pid, started, run;
  int64_t rank;
} ProcessIdentity;

typedef struct {
  char magic[20];
  uint32_t version;
  // Differs between any two stores, whatever their names.
  uint64_t id;
  ProcessIdentity process;
  // The number of processes that have added to it.
  uint64_t processes;
  // One instant on both clocks. A tick lasts `tick_length` / 2^32 nanoseconds.
  uint64_t origin_ticks, origin_ns, tick_length, calibrated_ns;
  // In bytes: how much is in use, and how much has its disk blocks.
  uint64_t used, reserved;
  // Part of the keys of frames, and changed to put them all out of date. See kit_header.
  uint64_t salt;
  // Set if the store stays though the process has ended by itself.
  uint64_t end_ticks;
  // Tells this build of the program from others.
  uint64_t build;
  char program[64], host[72];
  Ref entries, tools, tables, threads;
  // `instrumentor attach` begins a window by setting `window`, `window_start`, `is_dormant` and the
  // salt, and `detach` sets the flag.
  uint32_t window;
  uint32_t parent_pid;
  uint64_t window_start;
  uint8_t is_dormant;
  uint8_t awaits_attach;
  // Any number of processes add to it, and none turns it into JSON.
  uint8_t is_shared;
  // Its process holds an flock on it.
  uint8_t is_locked_while_live;
  // The last window that has gone to result files.
  uint32_t saved_window;
} StoreHeader;

// Bytes that the store holds only once. Entries form a trie over their hashes.
typedef struct {
  uint64_t hash;
  Ref children[4];
  uint32_t size;
  // The object that belongs to these bytes, if any.
  Ref object;
  char bytes[];
} StoreEntry;

// A place is of one of these kinds, or else of a category, which is 0 for an instrumented function.
enum {
  // An instruction at which a sample found the frame above.
  PLACE_OF_SAMPLE = 64,
  PLACE_OF_METER,
  PLACE_OF_LINE,
  // A frame of the stack, by the instruction that it is running.
  PLACE_OF_CODE,
  // The same frame as the last of those, after a region that began in it.
  PLACE_OF_SAME_FRAME,
  // Its function says why some time could not be sampled.
  PLACE_OF_UNSAMPLED,
  // An instruction that has made the call above.
  PLACE_OF_CALL,
};

// The bytes of an entry. Its texts are entries too.
typedef struct {
  // An instruction has the identity and the path of its executable or library, the address that it
  // has in that file, and when the file was last changed.
  union {
    Ref function, identity;
  };
  Ref file;
  union {
    uint32_t line, address;
  };
  union {
    uint32_t column, modified;
  };
  uint32_t kind;
} StorePlace;

typedef struct {
  Ref next;
  uint32_t id;
  // Later threads have gone on in its blocks and tracks.
  uint8_t stands_for_several;
  char name[19];
} StoreThread;

enum { COSTED_CALLS = 256 };

typedef struct {
  Ref next, shape;
  // The name of its result file, up to the window and the extension.
  Ref stem;
  Ref tracks, findings;
  // The store also goes by a name that has this tool's in it.
  uint8_t has_own_name;
  // The result file may hold some of this store's records. Only its first `earlier_size` bytes
  // come from before, and the lists and totals of that part are kept here.
  uint8_t is_in_result;
  // Some of its events are in a stream.
  uint8_t has_stream;
  // See RESULT_MIXED_KEY.
  uint8_t saw_mixed_code;
  // The ticks that timing COSTED_CALLS calls adds to them, and to their caller.
  uint32_t cost_to_callee, cost_to_caller;
  uint64_t earlier_size, earlier_dropped;
  Ref earlier_findings;
  uint64_t dropped[DROP_CAUSE_COUNT];
  Ref cautions, history;
  // A bit for each column that is filled in only at the end, until then.
  uint16_t unknown_columns;
  // The holders of locks are StoreFindings. Their place is where the lock was taken, and their path
  // where it was released.
  Ref holders, traffic;
  Ref earlier_holders, earlier_traffic;
  // Those two lists are of this window.
  uint32_t listed_window;
  // StoreOwnRows.
  Ref own_rows, earlier_own_rows;
  // See RESULT_SLOWED_KEY.
  uint8_t is_slowed;
  Ref earlier_call_paths, earlier_cautions;
  uint8_t had_folded_paths;
  uint64_t earlier_samples, earlier_own_cost_ns, earlier_dropped_for[DROP_CAUSE_COUNT];
  // As in ResultTotals. These include the earlier part's, and are of that window.
  uint64_t sampled_us, squared_us;
  uint32_t sampled_window;
} StoreTool;

// A text, with a place or a path that goes with it: a finding's note, or a key of a row.
typedef struct {
  Ref next, text, place;
  uint32_t depth;
  // Innermost first.
  Ref path[];
} StoreMention;

// One thread's row in a table of the tool's own.
typedef struct {
  Ref next, table, keys;
  uint32_t column_count;
  uint64_t columns[];
} StoreOwnRow;

// What one rank has sent to another.
typedef struct {
  Ref next, unused;
  int32_t from, to;
  uint64_t count, bytes;
} StoreTraffic;

typedef struct {
  Ref next, text;
} StoreCaution;

// How a tool's level has gone. Moment N is N intervals after the store's origin; when they run out,
// every other one goes, and the interval doubles. A shared store has only the peak.
typedef struct {
  uint64_t peak, peak_ticks, interval_ticks;
  // The total when the clock was last read.
  uint64_t last, last_ticks;
  uint32_t count, unused;
  uint64_t totals[HISTORY_MOMENTS];
} StoreHistory;

// The counters of one module, and the entry with their count table.
typedef struct {
  Ref next, table, blocks;
  uint32_t counter_count;
} StoreModule;

// One thread's counters for one module. Once many threads have ended, each hands them on.
typedef struct {
  Ref next;
  // Processes that share a store each have a seat, and use only what was made for that seat.
  uint32_t seat;
  // A shared store keeps no threads apart.
  Ref thread;
  // In a store that awaits `attach`: a block with the counters as they were when the window began.
  Ref baseline;
  uint32_t unused[2];
  uint64_t counters[];
} StoreBlock;

// A piece of a list of rows or events.
typedef struct {
  Ref next;
  uint32_t capacity;
  union {
    struct {
      // How often it has been emptied into the stream.
      uint32_t count, turn;
    };
    uint64_t count_and_turn;
  };
  uint64_t items[];
} StoreChunk;

enum { ROW_FAN_OUT = 4, NO_CALLER = -1 };

// A call path, or a site that was not known when the program was rewritten.
typedef struct {
  Ref place;
  union {
    // Of a site.
    Ref label;
    // Of a path: its part of the level, at each of HISTORY_MOMENTS.
    Ref history;
  };
  // Positions in the list. The first row is the root of all paths, and a site has NO_CALLER.
  int32_t index, caller;
  union {
    Ref callees[ROW_FAN_OUT];
    struct {
      uint32_t hash;
      int32_t number;
    } label_key;
  };
  // Rows that share a slot of `callees` form a binary trie.
  Ref siblings[2];
  uint64_t columns[];
} StoreRow;

// A call in a timeline, or the value of a meter.
typedef struct {
  uint64_t start, end;
  Ref place;
  uint32_t tid;
  // The bytes sent, or the value.
  uint64_t amount : 63;
  // It goes on with a call that began earlier, or on another thread.
  uint64_t is_continued : 1;
} StoreEvent;

// What one thread records for one tool. It is handed on like a block.
typedef struct {
  Ref next;
  uint32_t seat, window;
  Ref rows, events, sites[ROW_FAN_OUT];
  // A chunk with the timeline's calls that have not ended.
  Ref open_calls;
  // The row that is running, and has been since `last_ticks`.
  int32_t running_row;
  Ref thread;
  // It is known to have gone on until `end_ticks`, if that is later, but never past `limit_ticks`.
  uint64_t last_ticks, end_ticks, limit_ticks;
  uint64_t dropped;
  // How often a timer found the thread running, and the watcher found it waiting.
  uint64_t samples, waits;
  // That thread's timeline lacks calls between these ticks, unless both are 0.
  uint64_t lost_from, lost_until;
  uint32_t lost_tid, pid;
  // There was no room for all paths, so some are shortened.
  uint8_t has_folded_paths;
  // The time that it took to record new paths.
  uint32_t setup_units;
} StoreTrack;

enum { TICKS_IN_SETUP_UNIT = 256 };

typedef struct {
  // The sizes of lost blocks, or the nanoseconds that others waited for a holder.
  uint64_t amount;
  uint64_t key;
  Ref notes;
  uint8_t has_amount;
} StoreFindingDetails;

typedef struct {
  Ref next, place, format, message;
  uint32_t depth;
  // Version 1 has none.
  Ref details;
  uint64_t count;
  // The places of the open calls, innermost first.
  Ref path[];
} StoreFinding;

typedef struct {
  // For each segment, the address that position 0 would have.
  uintptr_t origins[SEGMENT_COUNT];
  uint64_t size;
} StoreView;

static inline unsigned store_segment(Ref ref) {
  return (unsigned)(__builtin_clz(FIRST_SEGMENT_WORDS - 1) -
                    __builtin_clz(ref | (FIRST_SEGMENT_WORDS - 1)));
}

static inline void *store_at(const StoreView *view, Ref ref) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (void *)(view->origins[store_segment(ref)] + (uintptr_t)ref * STORE_WORD);
}

static inline StoreHeader *store_header(const StoreView *view) {
  return store_at(view, 0);
}

static inline size_t store_row_size(const ToolShape *shape) {
  return sizeof(StoreRow) + shape->column_count * sizeof(uint64_t);
}

#endif
