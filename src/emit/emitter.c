#include "emit/emitter.h"

#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "plan/select.h"

enum { LARGEST_SCALABLE_ALIGNMENT = 16 };

void emitter_init(Emitter *emitter, Plan *plan) {
  LLVMContextRef context = LLVMGetModuleContext(plan->module);
  *emitter = (Emitter){
      .plan = plan,
      .target = &plan->target,
      .module = plan->module,
      .context = context,
      .builder = LLVMCreateBuilderInContext(context),
      .i8 = LLVMInt8TypeInContext(context),
      .i32 = LLVMInt32TypeInContext(context),
      .i64 = LLVMInt64TypeInContext(context),
      .pointer = LLVMPointerTypeInContext(context, 0),
      .outputs = allocate(plan->runs.count, sizeof(RunOutput)),
      .prefix = plan->runs.count ? config_prefix(plan->runs.items[0].config) : DEFAULT_PREFIX,
      .ours = mark_in(context),
  };
}

void emitter_finish(Emitter *emitter) {
  LLVMDisposeBuilder(emitter->builder);
  free(emitter->outputs);
  string_map_finish(&emitter->strings);
  map_finish(&emitter->address_holders);
  map_finish(&emitter->moved_mentions);
  map_finish(&emitter->hook_functions);
  map_finish(&emitter->counting_hooks);
  map_finish(&emitter->idle_functions);
  map_finish(&emitter->guards);
  map_finish(&emitter->replayed);
}

static LLVMValueRef first_instruction(LLVMValueRef function) {
  return LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
}

void emitter_enter(Emitter *emitter, LLVMValueRef function) {
  Body *body = &emitter->body;
  *body = (Body){.function = function, .is_coroutine = function_is_unsplit_coroutine(function)};
  cfg_find_funclets(function, &body->funclets);
  LLVMPositionBuilderBeforeInstrAndDbgRecords(emitter->builder, first_instruction(function));
  LLVMSetCurrentDebugLocation2(emitter->builder, NULL);
  body->anchor = LLVMBuildFreeze(emitter->builder, LLVMGetPoison(emitter->i8), "");
}

void emitter_move_entry(Emitter *emitter, LLVMValueRef instruction) {
  LLVMPositionBuilderBefore(emitter->builder, instruction);
  instruction_move(emitter->builder, emitter->body.anchor);
}

static void erase_lifetime_markers(LLVMValueRef alloca) {
  Values markers = {0};
  FOR_EACH_USE (use, alloca)
    if (is_lifetime_marker(LLVMGetUser(use)))
      vector_push(&markers, LLVMGetUser(use));
  FOR_EACH (marker, &markers)
    LLVMInstructionEraseFromParent(*marker);
  vector_finish(&markers);
}

// An alloca's own alignment is a constant, so another one is reached by skipping bytes.
static void resize_alloca(Emitter *emitter, LLVMValueRef alloca) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMValueRef size = map_get(&emitter->body.alloca_sizes, alloca),
               alignment = map_get(&emitter->body.alloca_alignments, alloca);
  emitter_go_before(emitter, alloca);
  LLVMValueRef slack =
      alignment ? LLVMBuildSub(builder, alignment, LLVMConstInt(emitter->i64, 1, false), "") : NULL;
  LLVMValueRef resized = LLVMBuildArrayAlloca(
      builder, emitter->i8, slack ? LLVMBuildAdd(builder, size, slack, "") : size, "");
  LLVMSetAlignment(resized, LLVMGetAlignment(alloca));
  if (!slack) {
    instruction_supersede(alloca, resized);
    return;
  }
  LLVMValueRef address = LLVMBuildPtrToInt(builder, resized, emitter->i64, "");
  LLVMValueRef skipped = LLVMBuildAnd(builder, LLVMBuildNeg(builder, address, ""), slack, "");
  erase_lifetime_markers(alloca);
  LLVMReplaceAllUsesWith(alloca,
                         LLVMBuildInBoundsGEP2(builder, emitter->i8, resized, &skipped, 1, ""));
  LLVMInstructionEraseFromParent(alloca);
}

void emitter_leave(Emitter *emitter) {
  Body *body = &emitter->body;
  LLVMInstructionEraseFromParent(body->anchor);
  // These take effect last, so that the plan's instructions stay valid until then.
  FOR_EACH (alloca, &body->exposed_allocas)
    erase_lifetime_markers(*alloca);
  FOR_EACH (alloca, &body->resized_allocas)
    resize_alloca(emitter, *alloca);
  cfg_gather_frame(emitter->builder, body->function);
  Map *maps[] = {&body->funclets,      &body->normal_edges, &body->replacements,
                 &body->hook_ends,     &body->base_infos,   &body->alloca_sizes,
                 &body->split_choices, &body->trip_counts,  &body->alloca_alignments};
  FOR_EACH_IN_ARRAY (map, maps)
    map_finish(*map);
  vector_finish(&body->resized_allocas);
  vector_finish(&body->exposed_allocas);
  vector_finish(&body->slots);
}

LLVMValueRef emitter_add_function(Emitter *emitter, const char *name, LLVMTypeRef *parameters,
                                  unsigned count) {
  LLVMValueRef function = function_add_internal(emitter->module, parameters, count);
  global_rename(emitter->target, function, "%s%s", emitter->prefix, name);
  function_adopt_fewest_features(function);
  LLVMPositionBuilderAtEnd(emitter->builder, LLVMGetEntryBasicBlock(function));
  LLVMSetCurrentDebugLocation2(emitter->builder, NULL);
  LLVMBuildRetVoid(emitter->builder);
  return function;
}

// In a function with debug info, a call that can be inlined must have a location.
static void set_location(Emitter *emitter, LLVMMetadataRef location, unsigned fallback_line) {
  LLVMMetadataRef subprogram = location ? NULL : LLVMGetSubprogram(emitter->body.function);
  if (subprogram)
    location =
        LLVMDIBuilderCreateDebugLocation(emitter->context, fallback_line, 0, subprogram, NULL);
  LLVMSetCurrentDebugLocation2(emitter->builder, location);
}

void emitter_go_before(Emitter *emitter, LLVMValueRef instruction) {
  LLVMPositionBuilderBefore(emitter->builder, instruction);
  emitter->mark = LLVMGetPreviousInstruction(instruction);
  emitter->next = instruction;
  set_location(emitter, LLVMInstructionGetDebugLoc(instruction), 0);
}

// Debug records that stand before `next` may describe the value that is about to be replaced.
static void go_before_records(Emitter *emitter, LLVMValueRef next, LLVMValueRef located_as) {
  LLVMPositionBuilderBeforeInstrAndDbgRecords(emitter->builder, next);
  emitter->mark = LLVMGetPreviousInstruction(next);
  emitter->next = next;
  set_location(emitter, LLVMInstructionGetDebugLoc(located_as), 0);
}

static LLVMBasicBlockRef normal_edge(Emitter *emitter, LLVMValueRef invoke) {
  Body *body = &emitter->body;
  LLVMBasicBlockRef edge = map_get(&body->normal_edges, invoke);
  if (!edge) {
    edge = cfg_split_edge(emitter->builder, invoke, 0);
    map_put(&body->normal_edges, invoke, edge);
    map_put(&body->funclets, edge, map_get(&body->funclets, LLVMGetInstructionParent(invoke)));
  }
  return edge;
}

void emitter_go_after(Emitter *emitter, LLVMValueRef instruction) {
  LLVMValueRef next;
  if (LLVMIsAInvokeInst(instruction))
    next = LLVMGetFirstInstruction(normal_edge(emitter, instruction));
  else if (LLVMIsAPHINode(instruction))
    next = cfg_first_insertion_point(LLVMGetInstructionParent(instruction));
  else
    next = LLVMGetNextInstruction(instruction);
  go_before_records(emitter, next, instruction);
}

// Returns the jump at the end of that edge's block.
static LLVMValueRef split_choice(Emitter *emitter, LLVMValueRef choice, unsigned successor) {
  Body *body = &emitter->body;
  if (!map_get(&body->split_choices, choice)) {
    map_put(&body->split_choices, choice, choice);
    LLVMBasicBlockRef source = LLVMGetInstructionParent(choice),
                      next = LLVMGetNextBasicBlock(source);
    cfg_split_edges(emitter->builder, choice);
    for (LLVMBasicBlockRef added = LLVMGetNextBasicBlock(source); added != next;
         added = LLVMGetNextBasicBlock(added)) {
      mark_edge(emitter->ours, added);
      map_put(&body->funclets, added, map_get(&body->funclets, source));
    }
  }
  return LLVMGetBasicBlockTerminator(LLVMGetSuccessor(choice, successor));
}

void emitter_go_to_edge(Emitter *emitter, LLVMValueRef terminator, unsigned successor) {
  if (LLVMIsAInvokeInst(terminator))
    terminator = LLVMGetBasicBlockTerminator(normal_edge(emitter, terminator));
  else if (instruction_is_choice(terminator))
    terminator = split_choice(emitter, terminator, successor);
  emitter_go_before(emitter, terminator);
}

void emitter_go_to_entry(Emitter *emitter) {
  emitter_go_before(emitter, emitter->body.anchor);
  LLVMMetadataRef subprogram = LLVMGetSubprogram(emitter->body.function);
  set_location(emitter, NULL, subprogram ? LLVMDISubprogramGetLine(subprogram) : 0);
}

void emitter_go_to_block(Emitter *emitter, LLVMBasicBlockRef block) {
  LLVMValueRef anchor = emitter->body.anchor;
  LLVMValueRef next = block == LLVMGetInstructionParent(anchor) ? LLVMGetNextInstruction(anchor)
                                                                : cfg_first_insertion_point(block);
  go_before_records(emitter, next, next);
}

void emitter_branch_aside(Emitter *emitter, LLVMValueRef instruction, LLVMValueRef condition,
                          bool is_likely) {
  LLVMBuilderRef builder = emitter->builder;
  condition = is_likely ? condition : LLVMBuildNot(builder, condition, "");
  emitter_mark_emitted(emitter);
  LLVMBasicBlockRef rest = cfg_split_before(builder, instruction),
                    aside = LLVMInsertBasicBlockInContext(emitter->context, rest, "");
  LLVMValueRef test =
      LLVMBuildCondBr(builder, condition, is_likely ? aside : rest, is_likely ? rest : aside);
  branch_expect_first(test);
  mark_instruction(emitter->ours, test);
  LLVMPositionBuilderAtEnd(builder, aside);
}

LLVMValueRef emitter_last_instruction(const Emitter *emitter) {
  return LLVMGetPreviousInstruction(emitter->next);
}

// No hook sees a freeze, and a call of a hook is known by its callee. Those are most of what we
// add.
void emitter_mark_emitted(const Emitter *emitter) {
  for (LLVMValueRef ours = emitter_last_instruction(emitter); ours && ours != emitter->mark;
       ours = LLVMGetPreviousInstruction(ours))
    if (!LLVMIsAFreezeInst(ours) &&
        !(LLVMIsACallInst(ours) && map_get(&emitter->hook_functions, LLVMGetCalledValue(ours))))
      mark_instruction(emitter->ours, ours);
}

LLVMValueRef emitter_add_variable(Emitter *emitter, LLVMTypeRef type) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(emitter->context);
  LLVMPositionBuilderBefore(builder, first_instruction(emitter->body.function));
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMValueRef alloca = LLVMBuildAlloca(builder, type, "instrumentor.slot");
  LLVMDisposeBuilder(builder);
  mark_instruction(emitter->ours, alloca);
  if (LLVMGetAlignment(alloca) < sizeof(int64_t))
    LLVMSetAlignment(alloca, sizeof(int64_t));
  // AArch64 can give a scalable object no more.
  if (LLVMGetAlignment(alloca) > LARGEST_SCALABLE_ALIGNMENT &&
      type_shape(emitter->target, type) == SHAPE_SCALABLE)
    LLVMSetAlignment(alloca, LARGEST_SCALABLE_ALIGNMENT);
  return alloca;
}

// In a coroutine a slot gets its own short lifetime, which keeps it out of the frame: that may be
// freed before the last hooks run.
LLVMValueRef emitter_take_slot(Emitter *emitter, LLVMTypeRef type) {
  Body *body = &emitter->body;
  FOR_EACH (slot, &body->slots)
    if (!slot->is_taken && slot->type == type) {
      slot->is_taken = true;
      return slot->alloca;
    }
  LLVMValueRef alloca = emitter_add_variable(emitter, type);
  vector_push(&body->slots, (ScratchSlot){alloca, type, true});
  if (body->is_coroutine)
    build_intrinsic(emitter->builder, "llvm.lifetime.start", LLVMTypeOf(alloca), &alloca, 1);
  return alloca;
}

void emitter_release_slots(Emitter *emitter) {
  Body *body = &emitter->body;
  FOR_EACH (slot, &body->slots) {
    slot->is_taken = false;
    if (body->is_coroutine)
      build_intrinsic(emitter->builder, "llvm.lifetime.end", LLVMTypeOf(slot->alloca),
                      &slot->alloca, 1);
  }
  if (body->is_coroutine)
    body->slots.count = 0;
}

LLVMValueRef emitter_current(const Emitter *emitter, LLVMValueRef original) {
  LLVMValueRef replacement = map_get(&emitter->body.replacements, original);
  return replacement ? replacement : original;
}

// Replacing every use and then restoring ours also moves the debug records.
void emitter_replace_uses(Emitter *emitter, LLVMValueRef original, LLVMValueRef value,
                          LLVMValueRef replacement) {
  LLVMReplaceAllUsesWith(value, replacement);
  for (LLVMValueRef ours = emitter_last_instruction(emitter); ours && ours != emitter->mark;
       ours = LLVMGetPreviousInstruction(ours)) {
    for (unsigned i = 0; i < ir_operand_count(ours); i++)
      if (LLVMGetOperand(ours, i) == replacement)
        LLVMSetOperand(ours, i, value);
  }
  // A later run's post hook stands before an earlier one's, which so has the last word.
  if (emitter_current(emitter, original) == value)
    map_put(&emitter->body.replacements, original, replacement);
}

LLVMValueRef emit_helper(Emitter *emitter, const char *name, LLVMTypeRef type, LLVMValueRef model) {
  LLVMValueRef helper = function_add_internal_of_type(emitter->module, type);
  global_rename(emitter->target, helper, "%s%s", emitter->prefix, name);
  attributes_copy_target(model, helper);
  return helper;
}

LLVMValueRef emit_function_call(Emitter *emitter, LLVMValueRef function, LLVMValueRef *arguments,
                                unsigned count) {
  LLVMValueRef pad = map_get(&emitter->body.funclets, LLVMGetInsertBlock(emitter->builder));
  LLVMOperandBundleRef bundle =
      pad ? LLVMCreateOperandBundle("funclet", strlen("funclet"), &pad, 1) : NULL;
  LLVMValueRef call =
      LLVMBuildCallWithOperandBundles(emitter->builder, LLVMGlobalGetValueType(function), function,
                                      arguments, count, &bundle, bundle ? 1 : 0, "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
  if (bundle)
    LLVMDisposeOperandBundle(bundle);
  return call;
}

LLVMValueRef emit_size(Emitter *emitter, TypeSize size) {
  LLVMValueRef bytes = LLVMConstInt(emitter->i64, size.bytes, false);
  if (!size.is_scalable)
    return bytes;
  LLVMValueRef vscale = build_intrinsic(emitter->builder, "llvm.vscale", emitter->i64, NULL, 0);
  return LLVMBuildMul(emitter->builder, vscale, bytes, "");
}

LLVMValueRef emit_string(Emitter *emitter, const char *string) {
  if (!string)
    return LLVMConstNull(emitter->pointer);
  LLVMValueRef pointer = string_map_get(&emitter->strings, string);
  if (pointer)
    return pointer;
  LLVMValueRef variable = variable_add_private(
      emitter->module, LLVMConstStringInContext2(emitter->context, string, strlen(string), false),
      true);
  global_rename(emitter->target, variable, "%sstring.%zu", emitter->prefix,
                emitter->strings.table.count);
  LLVMSetUnnamedAddress(variable, LLVMGlobalUnnamedAddr);
  LLVMSetAlignment(variable, 1);
  pointer = LLVMConstPointerCast(variable, emitter->pointer);
  string_map_put(&emitter->strings, string, pointer);
  return pointer;
}
