// The plan: every event that every config instruments. It is complete, and describes the module as
// it was read, before anything is inserted. So no run can see what another one adds.
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "catalog/library_accesses.h"
#include "config/config.h"
#include "ir/locations.h"
#include "ir/target.h"
#include "plan/libraries.h"
#include "plan/loops.h"
#include "plan/made_up.h"
#include "plan/marks.h"
#include "plan/objects.h"
#include "plan/variables.h"

// An access has a pointer, and a block copy a source too.
typedef enum { OBJECT_OF_POINTER, OBJECT_OF_SOURCE, OBJECT_COUNT } ObjectSlot;

enum { NO_RECORD = -1 };

// One hook's calls about one thing.
typedef struct {
  // An instruction, a block, a loop's header, a global, or a base object. A function's entry is the
  // function, and an exit its terminator, or the function where an exception leaves it. Null for
  // the module.
  LLVMValueRef subject;
  // The objects whose base_pointer_info the calls are given, or null.
  LLVMValueRef objects[OBJECT_COUNT];
  // 0 if unnumbered.
  int32_t id;
  // The index of its SiteRecord.
  int32_t record;
  union {
    // Of a block, which will hold hooks too by the time that its own is emitted.
    uint32_t instruction_count;
    // Of a part of an instruction: which successor, or which parameter.
    uint32_t part;
  };
  // How many events of the same hook its function had before it.
  uint32_t ordinal;
  uint8_t hook;
  // The set of phases in which the hook is called.
  uint8_t phases;
  // See `has_part` in Family.
  bool is_part;
} Event;

typedef struct {
  size_t first, count;
} Range;

// What becomes a `struct instrumentor_site`.
typedef struct {
  SourcePlace location;
  int32_t id;
  HookId hook;
  uint32_t size, address_space, source_address_space, flags;
  // In the run's `lines`.
  Range lines;
  // Of a block: another that runs at least as often has its lines too.
  bool adds_no_lines;
  // For coverage: it is in code that the compiler has made up, or on a branch that it has added.
  bool is_made_up;
  // Of an edge: which of the branches of its line it leaves, and by which way.
  uint32_t branch, successor;
  uint64_t hash;
  const char *container;
  // The position in the run's `callers` plus 1, or 0.
  size_t caller;
  Naming naming;
} SiteRecord;

typedef struct {
  LLVMValueRef function;
  // In the run's `events`: those of the body in order, then the entry, then the exits.
  Range events;
  // Why it is not instrumented, or null.
  const char *passed_over;
} FunctionPlan;

typedef struct {
  const char *reason;
  const Hook *hook;
  size_t count;
} Omission;

// Where in a run's lines those after the start of a block, or after a call, begin.
typedef struct {
  LLVMValueRef opener;
  size_t first;
} Stretch;

// One config applied to the module.
typedef struct {
  const Config *config;
  // Why the module passes through unchanged, or null.
  const char *passed_over;
  Signature signatures[HOOK_COUNT][PHASE_COUNT][FORM_COUNT];
  VECTOR(Event) events;
  // The events of the module and its globals come first.
  size_t module_event_count;
  // One for each function with a body, in the module's order.
  VECTOR(FunctionPlan) functions;
  VECTOR(SiteRecord) records;
  // The places that code was inlined at, which follow the records in the table of sites; and from
  // their DILocations to their positions plus 1.
  VECTOR(SiteRecord) callers;
  Map caller_positions;
  bool has_tags;
  VECTOR(SourcePlace) lines;
  // Of the block whose lines were listed last.
  VECTOR(Stretch) stretches;
  size_t next_stretch;
  // How many branches each line of each function has had so far, and the last of them.
  StringMap branch_counts;
  LLVMValueRef last_branch;
  VECTOR(Omission) omissions;
  // The name of the variable that holds its sites, once that is emitted.
  char *site_table;
} Run;

typedef struct Family Family;

typedef struct {
  LLVMModuleRef module;
  // Indexed by HookId.
  const Family *const *families;
  Target target;
  Locator locator;
  VECTOR(Run) runs;
  int32_t last_id;
  // Zero unless an earlier rewrite has put code into the module.
  Mark earlier_code;
  // This is GPU code whose host reads its sites and calls post_module for it.
  bool is_collected_by_host;
  // What annotations say about functions.
  Map forced_functions, exempt_functions;
  // Holds the ifunc resolvers that are not deferred, and what they call.
  Map run_by_loader;
  // The ifuncs whose resolvers may call hooks, and are to run later for that.
  Values deferred_ifuncs;
  // The resolvers for which that cannot be done, until the user has been warned of them.
  Values unsafe_resolvers;
  // Fixed allocas in an entry block survive a stackrestore, which ones of computed size would not.
  Map allocas_after_stack_save;
  // From pins_find.
  Map pins;
  // Answers that would be slow to find again for each access.
  Objects objects;
  Variables variables;
  Libraries libraries;
  MadeUp made_up;
  Map swifterror_values;
  // Answers that other hooks would change: from loads and stores to whether they are updates plus
  // 1, and from the uses of calls' operands to their positions in `access_rules` plus 1.
  Map updates, access_rule_positions;
  VECTOR(AccessRule) access_rules;
  // Of the functions that have hooks on loops.
  Map loops_by_function, loops_by_header;
  VECTOR(Loops *) loops;
  // What tells this module from others, or 0 until that is needed; and the same as release 0.2.0
  // had it, for the filters that were written then.
  uint64_t module_hash, earlier_module_hash;
} Plan;

void plan_finish(Plan *plan);
// Whether some run is for a tool on the kit.
bool plan_has_tools(const Plan *plan);

// Counts something that is left alone. `hook` may be null.
void run_omit(Run *run, const Hook *hook, const char *reason);

static inline const HookConfig *run_hook(const Run *run, HookId hook, Phase phase) {
  return &run->config->hooks[hook][phase];
}

static inline size_t run_table_length(const Run *run) {
  return run->records.count + run->callers.count;
}

static inline const SiteRecord *run_table_entry(const Run *run, size_t index) {
  return index < run->records.count ? &run->records.items[index]
                                    : &run->callers.items[index - run->records.count];
}

static inline bool event_has_phase(const Event *event, Phase phase) {
  return event->phases & 1 << phase;
}

#endif
