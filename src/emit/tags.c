#include "emit/tags.h"

#include "emit/tag_parts.h"
#include "emit/tag_transfer.h"
#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/instructions.h"

static Tags *tags_of(Emitter *emitter, const Run *run) {
  return &emitter_output(emitter, run)->tags;
}

static LLVMValueRef or_zero(const Emitter *emitter, LLVMValueRef tag, LLVMValueRef value) {
  return tag ? tag : LLVMConstNull(tag_type(emitter, LLVMTypeOf(value)));
}

static LLVMValueRef of_value(const Emitter *emitter, const Tags *tags, LLVMValueRef value) {
  return or_zero(emitter, map_get(&tags->by_value, value), value);
}

// A use stays where it is when a hook replaces the value in it.
static LLVMValueRef of_operand(const Emitter *emitter, const Tags *tags, LLVMValueRef instruction,
                               unsigned operand) {
  return or_zero(emitter, map_get(&tags->by_use, LLVMGetOperandUse(instruction, operand)),
                 LLVMGetOperand(instruction, operand));
}

static LLVMValueRef as_word(Emitter *emitter, LLVMValueRef tag) {
  return tag_convert(emitter, tag, emitter->i64);
}

static LLVMValueRef first_set(Emitter *emitter, const Tags *tags, LLVMValueRef instruction,
                              unsigned first) {
  LLVMValueRef tag = LLVMConstNull(emitter->i64);
  for (unsigned i = ir_operand_count(instruction); i-- > first;)
    tag = tag_either(emitter, as_word(emitter, of_operand(emitter, tags, instruction, i)), tag);
  return tag;
}

static LLVMValueRef of_selection(Emitter *emitter, const Tags *tags, LLVMValueRef select) {
  LLVMValueRef condition = LLVMGetOperand(select, 0), left = of_operand(emitter, tags, select, 1),
               right = of_operand(emitter, tags, select, 2);
  if (left == right)
    return left;
  if (!type_is(LLVMTypeOf(condition), LLVMIntegerTypeKind))
    return first_set(emitter, tags, select, 1);
  return LLVMBuildSelect(emitter->builder, LLVMBuildFreeze(emitter->builder, condition, ""), left,
                         right, "");
}

static LLVMValueRef of_insertion(Emitter *emitter, const Tags *tags, LLVMValueRef insertion) {
  if (tag_part_count(LLVMTypeOf(insertion)) == 1)
    return first_set(emitter, tags, insertion, 0);
  unsigned part = *LLVMGetIndices(insertion);
  LLVMValueRef tag = of_operand(emitter, tags, insertion, 0),
               word = as_word(emitter, of_operand(emitter, tags, insertion, 1));
  // The member is a struct itself, and keeps its other parts.
  if (LLVMGetNumIndices(insertion) > 1)
    word = tag_either(emitter, tag_part(emitter, tag, part), word);
  return tag_with_part(emitter, tag, part, word);
}

// The tag that the result has unless a hook sets another. It is built before the instruction.
static LLVMValueRef inherited(Emitter *emitter, Tags *tags, LLVMValueRef instruction) {
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMSelect:
    return of_selection(emitter, tags, instruction);
  case LLVMGetElementPtr:
  case LLVMFreeze:
  case LLVMExtractElement:
    return of_operand(emitter, tags, instruction, 0);
  case LLVMExtractValue:
    return tag_part(emitter, of_operand(emitter, tags, instruction, 0),
                    *LLVMGetIndices(instruction));
  case LLVMInsertValue:
    return of_insertion(emitter, tags, instruction);
  case LLVMInsertElement:
  case LLVMShuffleVector:
    return first_set(emitter, tags, instruction, 0);
  default:
    break;
  }
  bool is_same_value = LLVMIsACastInst(instruction) ||
                       string_starts_with(called_intrinsic(instruction), "llvm.expect.");
  return is_same_value ? of_operand(emitter, tags, instruction, 0) : LLVMConstNull(emitter->i64);
}

// The builder would fold a freeze of a constant if it could.
static LLVMValueRef add_placeholder(Emitter *emitter, Tags *tags, LLVMValueRef tag) {
  vector_push(&tags->placeholders, LLVMBuildFreeze(emitter->builder, tag, ""));
  return *vector_last(&tags->placeholders);
}

static void note_operands(Tags *tags, LLVMValueRef instruction) {
  for (unsigned i = 0; i < ir_operand_count(instruction); i++) {
    LLVMValueRef tag = map_get(&tags->by_value, LLVMGetOperand(instruction, i));
    if (tag)
      map_put(&tags->by_use, LLVMGetOperandUse(instruction, i), tag);
  }
}

static void lay_out(Emitter *emitter, Tags *tags, LLVMValueRef instruction, const Map *settable) {
  if (LLVMIsAPHINode(instruction)) {
    LLVMPositionBuilderBefore(emitter->builder, instruction);
    map_put(&tags->by_value, instruction,
            LLVMBuildPhi(emitter->builder, tag_type(emitter, LLVMTypeOf(instruction)), ""));
    return;
  }
  note_operands(tags, instruction);
  if (type_is(LLVMTypeOf(instruction), LLVMVoidTypeKind))
    return;
  emitter_go_before(emitter, instruction);
  LLVMValueRef tag =
      tag_convert(emitter, inherited(emitter, tags, instruction), LLVMTypeOf(instruction));
  if (tag_transfer_has_result(emitter, instruction)) {
    tag = add_placeholder(emitter, tags, tag);
    map_put(&tags->returned, instruction, tag);
  }
  emitter_mark_emitted(emitter);
  if (map_get(settable, instruction)) {
    emitter_go_after(emitter, instruction);
    tag = add_placeholder(emitter, tags, tag);
  }
  if (!LLVMIsNull(tag))
    map_put(&tags->by_value, instruction, tag);
}

static void complete_phi(const Emitter *emitter, const Tags *tags, LLVMValueRef phi) {
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMValueRef tag = of_value(emitter, tags, LLVMGetIncomingValue(phi, i));
    LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, i);
    LLVMAddIncoming(map_get(&tags->by_value, phi), &tag, &block, 1);
  }
}

static Map find_settable(const Emitter *emitter, const Run *run) {
  Map settable = {0};
  Range range = run->functions.items[emitter->body.index].events;
  for (const Event *event = run->events.items + range.first;
       event != run->events.items + range.first + range.count; event++) {
    const Choice *choice = &run_hook(run, event->hook, PHASE_POST)->choice;
    FOR_EACH (argument, choice->hook)
      if (argument->type == ABI_TAG_SLOT &&
          choice->enabled & argument_bit(choice->hook, argument) &&
          event_has_phase(event, PHASE_POST))
        map_put(&settable, event->subject, event->subject);
  }
  return settable;
}

static Map programs_own(const Emitter *emitter, const Values *originals) {
  Map is_original = {0};
  FOR_EACH (instruction, originals)
    if (!instruction_is_ours(emitter->plan->earlier_code, *instruction))
      map_put(&is_original, *instruction, *instruction);
  return is_original;
}

void tags_begin(Emitter *emitter, const Run *run, const Values *originals) {
  Tags *tags = tags_of(emitter, run);
  tag_transfer_enter(emitter, run, &tags->by_value);
  Map settable = find_settable(emitter, run), is_original = programs_own(emitter, originals);
  Blocks order = cfg_reverse_post_order(emitter->body.function);
  FOR_EACH (block, &order)
    FOR_EACH_INSTRUCTION (instruction, *block)
      if (map_get(&is_original, instruction))
        lay_out(emitter, tags, instruction, &settable);
  FOR_EACH (instruction, originals)
    if (LLVMIsAPHINode(*instruction) && map_get(&tags->by_value, *instruction))
      complete_phi(emitter, tags, *instruction);
  vector_finish(&order);
  map_finish(&settable);
  map_finish(&is_original);
}

static void transfer(Emitter *emitter, const Run *run, LLVMValueRef instruction) {
  Tags *tags = tags_of(emitter, run);
  if (LLVMIsAReturnInst(instruction) && ir_operand_count(instruction))
    tag_transfer_send_result(emitter, run, instruction, of_operand(emitter, tags, instruction, 0));
  if (!instruction_is_call(instruction))
    return;
  Values sent = {0};
  for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++)
    vector_push(&sent, of_operand(emitter, tags, instruction, i));
  tag_transfer_send_arguments(emitter, run, instruction, &sent);
  vector_finish(&sent);
  LLVMValueRef placeholder = map_get(&tags->returned, instruction);
  if (placeholder)
    LLVMReplaceAllUsesWith(placeholder, tag_transfer_receive_result(emitter, run, instruction));
}

// A use's tag may be the result's of an earlier call, so the later calls go first.
void tags_end(Emitter *emitter, const Run *run, const Values *originals) {
  Tags *tags = tags_of(emitter, run);
  Map is_original = programs_own(emitter, originals);
  Blocks order = cfg_reverse_post_order(emitter->body.function);
  for (size_t i = order.count; i-- > 0;)
    for (LLVMValueRef instruction = LLVMGetLastInstruction(order.items[i]); instruction;
         instruction = LLVMGetPreviousInstruction(instruction))
      if (map_get(&is_original, instruction))
        transfer(emitter, run, instruction);
  FOR_EACH (placeholder, &tags->placeholders) {
    LLVMReplaceAllUsesWith(*placeholder, LLVMGetOperand(*placeholder, 0));
    LLVMInstructionEraseFromParent(*placeholder);
  }
  vector_finish(&order);
  vector_finish(&tags->placeholders);
  Map *maps[] = {&is_original, &tags->by_value, &tags->by_use, &tags->returned};
  FOR_EACH_IN_ARRAY (map, maps)
    map_finish(*map);
}

static LLVMValueRef build_list(Emitter *emitter, const Site *site, const Tags *tags) {
  bool is_entry = site->event->hook == HOOK_FUNCTION;
  LLVMValueRef holder = is_entry ? site->function : site->subject;
  Values list = {0};
  for (unsigned i = 0; i < attributes_parameter_count(holder); i++)
    if (parameter_is_packed(emitter->target, holder, i))
      vector_push(&list,
                  as_word(emitter, is_entry ? of_value(emitter, tags, LLVMGetParam(holder, i))
                                            : of_operand(emitter, tags, holder, i)));
  LLVMValueRef array = list.count
                           ? emitter_take_slot(emitter, LLVMArrayType2(emitter->i64, list.count))
                           : LLVMConstNull(emitter->pointer);
  FOR_EACH (tag, &list) {
    LLVMValueRef index = LLVMConstInt(emitter->i32, (uint64_t)(tag - list.items), false);
    LLVMBuildStore(emitter->builder, *tag,
                   LLVMBuildInBoundsGEP2(emitter->builder, emitter->i64, array, &index, 1, ""));
  }
  vector_finish(&list);
  return array;
}

LLVMValueRef tags_of_role(Emitter *emitter, const Site *site, Role role) {
  const Tags *tags = tags_of(emitter, site->run);
  if (role == ROLE_PACK)
    return build_list(emitter, site, tags);
  if (role == ROLE_OFFSET)
    return first_set(emitter, tags, site->subject, 1);
  Fact fact = site_describe(site, role);
  return fact.is_operand ? as_word(emitter, of_operand(emitter, tags, site->subject, fact.operand))
                         : LLVMConstNull(emitter->i64);
}

// A call that returns nothing has no placeholder.
LLVMValueRef tags_of_result(Emitter *emitter, const Site *site) {
  LLVMValueRef placeholder = map_get(&tags_of(emitter, site->run)->by_value, site->subject);
  return placeholder ? as_word(emitter, LLVMGetOperand(placeholder, 0))
                     : LLVMConstNull(emitter->i64);
}

void tags_set_result(Emitter *emitter, const Site *site, LLVMValueRef tag) {
  LLVMValueRef placeholder = map_get(&tags_of(emitter, site->run)->by_value, site->subject);
  if (!placeholder)
    return;
  LLVMValueRef old = LLVMGetOperand(placeholder, 0),
               given = tag_convert(emitter, tag, LLVMTypeOf(old));
  // A hook that leaves the tag as it was leaves each part.
  if (given != tag)
    given = LLVMBuildSelect(
        emitter->builder,
        LLVMBuildICmp(emitter->builder, LLVMIntEQ, tag, as_word(emitter, old), ""), old, given, "");
  LLVMSetOperand(placeholder, 0, given);
}
