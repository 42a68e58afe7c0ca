// Facts: what an argument is at one site. Describing a site changes nothing, so the same facts
// serve filters, planning and emission.
#ifndef PLAN_FACTS_H
#define PLAN_FACTS_H

#include "ir/types.h"
#include "plan/plan.h"

// One call of one hook.
typedef struct {
  Plan *plan;
  Run *run;
  const Event *event;
  Phase phase;
  LLVMValueRef subject;
  // The function that holds it; null for the module and its globals.
  LLVMValueRef function;
} Site;

typedef struct Emitter Emitter;
typedef struct Fact Fact;

typedef LLVMValueRef FactBuilder(Emitter *emitter, const Site *site, const Fact *fact);
typedef void FactReplacer(Emitter *emitter, const Site *site, const Fact *fact,
                          LLVMValueRef replacement);

typedef enum {
  // A zeroed Fact is the integer 0, or null.
  FACT_INTEGER,
  FACT_TEXT,
  // A value of the program, or one that `build` computes; `value` then says what is known of it.
  FACT_VALUE,
  // The contents of the variable `value`, which are not copied.
  FACT_CONTENTS,
} FactKind;

// Values that every hook can take, and that only exist once code is emitted.
typedef enum {
  ORIGIN_FAMILY,
  // `integer` times vscale.
  ORIGIN_SCALED_SIZE,
  // What base_pointer_info returned for the event's object number `operand`.
  ORIGIN_BASE_INFO,
  ORIGIN_SITE_TABLE,
  // The tag of the role `operand`.
  ORIGIN_TAG,
} Origin;

struct Fact {
  FactKind kind;
  Origin origin;
  // For the subject's operands.
  unsigned operand;
  bool is_operand;
  int64_t integer;
  const char *text;
  LLVMValueRef value;
  LLVMTypeRef type;
  FactBuilder *build;
  // The program's behaviour is undefined anyway if the value is poison, so it needs no freeze.
  bool is_well_defined;
  // Two ways to make the program go on with another value: in every use of the subject, or as
  // `replace` sees fit. With neither the hook's answer is ignored, for the reason in
  // `pinned_because` if that is worth telling.
  bool replaces_uses;
  FactReplacer *replace;
  const char *pinned_because;
};

Fact fact_integer(int64_t integer);
Fact fact_text(const char *text);
Fact fact_value(LLVMValueRef value);
Fact fact_built(LLVMTypeRef type, FactBuilder *build);
Fact fact_size(const Site *site, TypeSize size);
// These two can be replaced.
Fact fact_operand(const Site *site, unsigned operand);
Fact fact_result(const Site *site);
Fact fact_pinned(Fact fact, const char *reason);
// The function's name, demangled if the config says so.
Fact fact_function_name(const Site *site, LLVMValueRef function);

Fact site_describe(const Site *site, Role role);
// The object behind the site's pointer or source. Null if it has none, or no single one.
LLVMValueRef site_object(const Site *site, ObjectSlot slot);
// For a family that is asked what it cannot answer, which is a bug in the catalog or the family.
_Noreturn void site_lacks_role(const Site *site, Role role);
SourcePlace site_location(const Site *site);
// The DILocation of the call that its code was inlined at, or null.
LLVMMetadataRef site_inlined_at(const Site *site);
// The function that holds it, as hooks see the name; null for the module and its globals.
const char *site_container(const Site *site);
uint64_t site_hash(const Site *site);
Naming site_naming(const Site *site);
// The name, demangled if the config says so.
const char *site_shown_name(const Site *site, const char *symbol);
// As `locate`, with the function's name demangled if the config says so.
SourcePlace site_locate(const Site *site, LLVMValueRef value);
// For filter_admits.
FilterValue site_look_up(void *site, const Argument *name);

// Which twin the site calls.
Form site_form(const Site *site);
// Why the hook cannot be called here, or null.
const char *site_obstacle(const Site *site);
bool site_is_swifterror(const Site *site, LLVMValueRef value);

static inline const HookConfig *site_config(const Site *site) {
  return run_hook(site->run, site->event->hook, site->phase);
}
// Null unless the event is on a loop.
const Loop *site_loop(const Site *site);

static inline LLVMTypeRef site_integer_type(const Site *site, unsigned bits) {
  return LLVMIntTypeInContext(LLVMGetModuleContext(site->plan->module), bits);
}

// What the rewriter must know about one hook. Each family has a file in hooks/.
struct Family {
  // For hooks on instructions: whether this is one of theirs.
  bool (*matches)(LLVMValueRef instruction);
  // Optional: whether the instruction has an event of its own for this successor or parameter.
  // `emit` chooses where its hooks go.
  bool (*has_part)(LLVMValueRef instruction, unsigned part);
  // Answers for the roles that site_describe cannot derive from others.
  Fact (*describe)(const Site *site, Role role);
  // Optional: why the hook cannot be called here, or null.
  const char *(*obstacle)(const Site *site);
  // Optional: takes the place of emit_call.
  void (*emit)(Emitter *emitter, const Site *site);
};

#endif
