// The plan: every event that every config instruments. It is complete, and describes the module as
// it was read, before anything is inserted. So no run can see what another one adds.
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "config/config.h"
#include "ir/locations.h"
#include "ir/target.h"
#include "plan/marks.h"

// An access has a pointer, and a block copy a source too.
typedef enum { OBJECT_OF_POINTER, OBJECT_OF_SOURCE, OBJECT_COUNT } ObjectSlot;

enum { NO_RECORD = -1 };
// The number of a branch that the compiler has added.
#define NOT_IN_SOURCE UINT32_MAX

// One hook's calls about one thing.
typedef struct {
  // An instruction, a block, a global, or a base object. A function's entry is the function, and
  // an exit its terminator, or the function where an exception leaves it. Null for the module.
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
    // Of an edge, whose subject is the branch.
    uint32_t successor;
  };
  uint8_t hook;
  // The set of phases in which the hook is called.
  uint8_t phases;
} Event;

typedef struct {
  size_t first, count;
} Range;

// What becomes a `struct instrumentor_site`.
typedef struct {
  Location location;
  int32_t id;
  HookId hook;
  uint32_t size, address_space, source_address_space, flags;
  // In the run's `lines`.
  Range lines;
  // Of an edge: which of the branches of its line it leaves, and by which way.
  uint32_t branch, successor;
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
  VECTOR(Location) lines;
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
  // What annotations and ifuncs say about functions.
  Map forced_functions, exempt_functions, resolvers;
  // Fixed allocas in an entry block survive a stackrestore, which ones of computed size would not.
  Map allocas_after_stack_save;
  // From pins_find.
  Map pins;
  // Answers that would be slow to find again for each access.
  Map underlying_objects, swifterror_values;
} Plan;

void plan_finish(Plan *plan);

// Counts something that is left alone. `hook` may be null.
void run_omit(Run *run, const Hook *hook, const char *reason);

static inline const HookConfig *run_hook(const Run *run, HookId hook, Phase phase) {
  return &run->config->hooks[hook][phase];
}

static inline bool event_has_phase(const Event *event, Phase phase) {
  return event->phases & 1 << phase;
}

#endif
