// The hooks on loops: loop and iteration.
#include "hooks/families.h"

#include "emit/call.h"

static void go_to_body(Emitter *emitter, const Loop *loop) {
  if (loop->to_body.terminator)
    emitter_go_to_edge(emitter, loop->to_body.terminator, loop->to_body.successor);
  else
    emitter_go_to_block(emitter, loop->header);
}

// It is 0 whenever the loop is entered.
static LLVMValueRef add_word(Emitter *emitter, const Loop *loop) {
  LLVMValueRef word = emitter_add_variable(emitter, emitter->i64);
  FOR_EACH (entry, &loop->entries) {
    emitter_go_to_edge(emitter, entry->terminator, entry->successor);
    LLVMBuildStore(emitter->builder, LLVMConstNull(emitter->i64), word);
    emitter_mark_emitted(emitter);
  }
  return word;
}

static void add_memo_if_wanted(Emitter *emitter, const Site *site) {
  Map *memos = &emitter_output(emitter, site->run)->memos;
  if (choice_has_role(&site_config(site)->choice, ROLE_MEMO) && !map_get(memos, site->subject))
    map_put(memos, site->subject, add_word(emitter, site_loop(site)));
}

// All runs share one counter for each loop. Returns the store that advances it.
static LLVMValueRef count_trips(Emitter *emitter, const Loop *loop) {
  LLVMValueRef advance = map_get(&emitter->body.trip_counts, loop->header);
  if (advance)
    return advance;
  LLVMBuilderRef builder = emitter->builder;
  LLVMValueRef counter = add_word(emitter, loop);
  go_to_body(emitter, loop);
  LLVMValueRef trips = LLVMBuildLoad2(builder, emitter->i64, counter, "");
  advance = LLVMBuildStore(
      builder, LLVMBuildAdd(builder, trips, LLVMConstInt(emitter->i64, 1, false), ""), counter);
  emitter_mark_emitted(emitter);
  map_put(&emitter->body.trip_counts, loop->header, advance);
  return advance;
}

static LLVMValueRef build_trips(Emitter *emitter, const Site *site, const Fact *fact) {
  (void)fact;
  LLVMValueRef advance = count_trips(emitter, site_loop(site));
  if (site->event->hook == HOOK_ITERATION)
    return LLVMGetOperand(LLVMGetOperand(advance, 0), 0);
  return LLVMBuildLoad2(emitter->builder, emitter->i64, LLVMGetOperand(advance, 1), "");
}

static Fact describe_loop(const Site *site, Role role) {
  return role == ROLE_DEPTH ? fact_integer(site_loop(site)->depth)
                            : fact_built(site_integer_type(site, 64), build_trips);
}

static const char *loop_obstacle(const Site *site) {
  return site_loop(site)->obstacle;
}

static void emit_loop(Emitter *emitter, const Site *site) {
  const Loop *loop = site_loop(site);
  add_memo_if_wanted(emitter, site);
  if (choice_has_role(&site_config(site)->choice, ROLE_COUNT))
    count_trips(emitter, loop);
  FOR_EACH (edge, site->phase == PHASE_PRE ? &loop->entries : &loop->exits) {
    emitter_go_to_edge(emitter, edge->terminator, edge->successor);
    emit_call(emitter, site, NULL, 0);
    emitter_mark_emitted(emitter);
  }
}

static void emit_iteration(Emitter *emitter, const Site *site) {
  add_memo_if_wanted(emitter, site);
  if (choice_has_role(&site_config(site)->choice, ROLE_INDEX))
    emitter_go_after(emitter, count_trips(emitter, site_loop(site)));
  else
    go_to_body(emitter, site_loop(site));
  emit_call(emitter, site, NULL, 0);
}

const Family loop_family = {
    .describe = describe_loop, .obstacle = loop_obstacle, .emit = emit_loop};
const Family iteration_family = {
    .describe = describe_loop, .obstacle = loop_obstacle, .emit = emit_iteration};
