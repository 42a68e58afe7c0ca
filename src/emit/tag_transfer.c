#include "emit/tag_transfer.h"

#include "emit/tag_parts.h"
#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/globals.h"
#include "ir/instructions.h"

// The mailbox's words. A result has as many as it has parts.
enum { ADDRESSEE, SENDER, RESULT, FIRST_ARGUMENT, WORDS = FIRST_ARGUMENT + 28 };

// Runs of one module that are alike must not share one, while those of different modules must.
static LLVMValueRef add_mailbox(Emitter *emitter, const Run *run) {
  LLVMTypeRef type = LLVMArrayType2(emitter->i64, WORDS);
  LLVMValueRef mailbox = LLVMAddGlobal(emitter->module, type, "");
  const char *suffix = run->config->hook_suffix;
  global_rename(emitter->target, mailbox, "%stags%s", config_prefix(run->config),
                suffix ? suffix : "");
  LLVMSetInitializer(mailbox, LLVMConstNull(type));
  // Microcontrollers have neither threads nor storage for them.
  LLVMSetThreadLocal(mailbox, LLVMPointerSize(emitter->target->layout) >= sizeof(uint32_t));
  global_make_mergeable(emitter->target, mailbox, LLVMLinkOnceODRLinkage);
  return mailbox;
}

static LLVMValueRef open_mailbox(Emitter *emitter, const Run *run) {
  LLVMValueRef *mailbox = &emitter_output(emitter, run)->mailbox;
  if (!*mailbox)
    *mailbox = add_mailbox(emitter, run);
  if (!LLVMIsThreadLocal(*mailbox))
    return *mailbox;
  return build_intrinsic(emitter->builder, "llvm.threadlocal.address", LLVMTypeOf(*mailbox),
                         mailbox, 1);
}

static LLVMValueRef word_of(Emitter *emitter, LLVMValueRef mailbox, unsigned word) {
  LLVMValueRef index = LLVMConstInt(emitter->i32, word, false);
  return LLVMBuildInBoundsGEP2(emitter->builder, emitter->i64, mailbox, &index, 1, "");
}

static void put(Emitter *emitter, LLVMValueRef mailbox, unsigned word, LLVMValueRef value) {
  LLVMBuildStore(emitter->builder, value, word_of(emitter, mailbox, word));
}

static LLVMValueRef get(Emitter *emitter, LLVMValueRef mailbox, unsigned word) {
  return LLVMBuildLoad2(emitter->builder, emitter->i64, word_of(emitter, mailbox, word), "");
}

static LLVMValueRef name_of(Emitter *emitter, LLVMValueRef function) {
  return LLVMBuildPtrToInt(emitter->builder, function, emitter->i64, "");
}

// The name is then cleared, so that no later call can take the tags for its own.
static LLVMValueRef claim(Emitter *emitter, LLVMValueRef mailbox, unsigned word,
                          LLVMValueRef name) {
  LLVMValueRef named = get(emitter, mailbox, word);
  put(emitter, mailbox, word, LLVMConstNull(emitter->i64));
  return LLVMBuildICmp(emitter->builder, LLVMIntEQ, named, name, "");
}

static void put_tag(Emitter *emitter, LLVMValueRef mailbox, unsigned word, LLVMValueRef tag) {
  for (unsigned i = 0; i < tag_part_count(LLVMTypeOf(tag)); i++)
    put(emitter, mailbox, word + i, tag_part(emitter, tag, i));
}

static LLVMValueRef get_tag_if(Emitter *emitter, LLVMValueRef mailbox, unsigned word,
                               LLVMValueRef is_ours, LLVMValueRef value) {
  LLVMValueRef none = LLVMConstNull(tag_type(emitter, LLVMTypeOf(value))), tag = none;
  for (unsigned i = 0; i < tag_part_count(LLVMTypeOf(value)); i++)
    tag = tag_with_part(emitter, tag, i, get(emitter, mailbox, word + i));
  return LLVMBuildSelect(emitter->builder, is_ours, tag, none, "");
}

// A GPU has no thread-local storage. And a function that is only ever inlined has no address.
static bool can_receive(const Emitter *emitter, LLVMValueRef callee) {
  return !emitter->target->is_gpu && !LLVMIsAInlineAsm(callee) &&
         !(LLVMIsAFunction(callee) &&
           (LLVMGetIntrinsicID(callee) || function_is_compile_time_query(callee) ||
            (attribute_is_set(callee, ON_FUNCTION, "alwaysinline") &&
             !global_is_defined_here(callee))));
}

// Moves on past the words of a value, and is false if the mailbox ends before they do.
static bool has_room(unsigned *word, LLVMValueRef value) {
  *word += tag_part_count(LLVMTypeOf(value));
  return *word <= WORDS;
}

static LLVMValueRef heir_name_of(Emitter *emitter, LLVMValueRef function) {
  return LLVMBuildNot(emitter->builder, name_of(emitter, function), "");
}

// Our caller gets the callee's result, so the callee is to send that under our name.
static void bequeath_name(Emitter *emitter, const Run *run, LLVMValueRef call) {
  emitter_go_before(emitter, call);
  LLVMValueRef mailbox = open_mailbox(emitter, run);
  put(emitter, mailbox, SENDER, heir_name_of(emitter, LLVMGetCalledValue(call)));
  put(emitter, mailbox, RESULT, emitter_output(emitter, run)->tags.sender);
  emitter_mark_emitted(emitter);
}

void tag_transfer_send_arguments(Emitter *emitter, const Run *run, LLVMValueRef call,
                                 const Values *tags) {
  if (!can_receive(emitter, LLVMGetCalledValue(call)))
    return;
  if (call_must_precede_return(call) && emitter_output(emitter, run)->tags.sender)
    bequeath_name(emitter, run, call);
  unsigned count = LLVMCountParamTypes(LLVMGetCalledFunctionType(call));
  bool has_tag = false;
  for (unsigned i = 0; i < count; i++)
    has_tag |= !LLVMIsNull(tags->items[i]);
  if (!has_tag)
    return;
  emitter_go_before(emitter, call);
  LLVMValueRef mailbox = open_mailbox(emitter, run);
  put(emitter, mailbox, ADDRESSEE, name_of(emitter, LLVMGetCalledValue(call)));
  for (unsigned i = 0, word = FIRST_ARGUMENT, next = word;
       i < count && has_room(&next, tags->items[i]); i++, word = next)
    put_tag(emitter, mailbox, word, tags->items[i]);
  emitter_mark_emitted(emitter);
}

static void receive_arguments(Emitter *emitter, LLVMValueRef mailbox, Map *tags) {
  LLVMValueRef function = emitter->body.function,
               is_ours = claim(emitter, mailbox, ADDRESSEE, name_of(emitter, function));
  for (unsigned i = 0, word = FIRST_ARGUMENT, next = word;
       i < LLVMCountParams(function) && has_room(&next, LLVMGetParam(function, i));
       i++, word = next)
    map_put(tags, LLVMGetParam(function, i),
            get_tag_if(emitter, mailbox, word, is_ours, LLVMGetParam(function, i)));
}

static LLVMValueRef inherit_name(Emitter *emitter, LLVMValueRef mailbox) {
  LLVMValueRef function = emitter->body.function,
               is_heir = claim(emitter, mailbox, SENDER, heir_name_of(emitter, function));
  return LLVMBuildSelect(emitter->builder, is_heir, get(emitter, mailbox, RESULT),
                         name_of(emitter, function), "");
}

void tag_transfer_enter(Emitter *emitter, const Run *run, Map *tags) {
  LLVMValueRef function = emitter->body.function,
               *sender = &emitter_output(emitter, run)->tags.sender;
  bool has_result = !emitter->body.is_coroutine &&
                    !type_is(LLVMGetReturnType(LLVMGlobalGetValueType(function)), LLVMVoidTypeKind);
  *sender = NULL;
  if (!can_receive(emitter, function) || (!has_result && !LLVMCountParams(function)))
    return;
  emitter_go_to_entry(emitter);
  LLVMValueRef mailbox = open_mailbox(emitter, run);
  if (LLVMCountParams(function))
    receive_arguments(emitter, mailbox, tags);
  if (has_result)
    *sender = inherit_name(emitter, mailbox);
  emitter_mark_emitted(emitter);
}

void tag_transfer_send_result(Emitter *emitter, const Run *run, LLVMValueRef exit,
                              LLVMValueRef tag) {
  LLVMValueRef sender = emitter_output(emitter, run)->tags.sender;
  if (!sender || cfg_last_insertion_point(LLVMGetInstructionParent(exit)) != exit)
    return;
  emitter_go_before(emitter, exit);
  LLVMValueRef mailbox = open_mailbox(emitter, run);
  put(emitter, mailbox, SENDER, sender);
  put_tag(emitter, mailbox, RESULT, tag);
  emitter_mark_emitted(emitter);
}

bool tag_transfer_has_result(const Emitter *emitter, LLVMValueRef instruction) {
  return instruction_is_call(instruction) &&
         can_receive(emitter, LLVMGetCalledValue(instruction)) &&
         !call_must_precede_return(instruction);
}

LLVMValueRef tag_transfer_receive_result(Emitter *emitter, const Run *run, LLVMValueRef call) {
  emitter_go_after(emitter, call);
  LLVMValueRef mailbox = open_mailbox(emitter, run);
  LLVMValueRef is_ours =
                   claim(emitter, mailbox, SENDER, name_of(emitter, LLVMGetCalledValue(call))),
               tag = get_tag_if(emitter, mailbox, RESULT, is_ours, call);
  emitter_mark_emitted(emitter);
  return tag;
}
