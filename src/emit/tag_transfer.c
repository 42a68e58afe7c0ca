#include "emit/tag_transfer.h"

#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/globals.h"
#include "ir/instructions.h"

// The mailbox's words.
enum {
  ADDRESSEE,
  SENDER,
  RESULT,
  FIRST_ARGUMENT,
  MOST_TAGGED_ARGUMENTS = 28,
  WORDS = FIRST_ARGUMENT + MOST_TAGGED_ARGUMENTS
};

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
                          LLVMValueRef function) {
  LLVMValueRef named = get(emitter, mailbox, word);
  put(emitter, mailbox, word, LLVMConstNull(emitter->i64));
  return LLVMBuildICmp(emitter->builder, LLVMIntEQ, named, name_of(emitter, function), "");
}

static LLVMValueRef get_if(Emitter *emitter, LLVMValueRef mailbox, unsigned word,
                           LLVMValueRef is_ours) {
  return LLVMBuildSelect(emitter->builder, is_ours, get(emitter, mailbox, word),
                         LLVMConstNull(emitter->i64), "");
}

// A GPU has no thread-local storage. And a function that is only ever inlined has no address.
static bool can_receive(const Emitter *emitter, LLVMValueRef callee) {
  return !emitter->target->is_gpu && !LLVMIsAInlineAsm(callee) &&
         !(LLVMIsAFunction(callee) &&
           (LLVMGetIntrinsicID(callee) || function_is_compile_time_query(callee) ||
            (attribute_is_set(callee, ON_FUNCTION, "alwaysinline") &&
             !global_is_defined_here(callee))));
}

static unsigned tagged_count(LLVMTypeRef function_type) {
  unsigned count = LLVMCountParamTypes(function_type);
  return count < MOST_TAGGED_ARGUMENTS ? count : MOST_TAGGED_ARGUMENTS;
}

void tag_transfer_send_arguments(Emitter *emitter, const Run *run, LLVMValueRef call,
                                 const Values *tags) {
  unsigned count = tagged_count(LLVMGetCalledFunctionType(call));
  bool has_tag = false;
  for (unsigned i = 0; i < count; i++)
    has_tag |= !LLVMIsNull(tags->items[i]);
  if (!has_tag || !can_receive(emitter, LLVMGetCalledValue(call)))
    return;
  emitter_go_before(emitter, call);
  LLVMValueRef mailbox = open_mailbox(emitter, run);
  put(emitter, mailbox, ADDRESSEE, name_of(emitter, LLVMGetCalledValue(call)));
  for (unsigned i = 0; i < count; i++)
    put(emitter, mailbox, FIRST_ARGUMENT + i, tags->items[i]);
  emitter_mark_emitted(emitter);
}

void tag_transfer_receive_arguments(Emitter *emitter, const Run *run, Map *tags) {
  LLVMValueRef function = emitter->body.function;
  unsigned count = tagged_count(LLVMGlobalGetValueType(function));
  if (!count || !can_receive(emitter, function))
    return;
  emitter_go_to_entry(emitter);
  LLVMValueRef mailbox = open_mailbox(emitter, run),
               is_ours = claim(emitter, mailbox, ADDRESSEE, function);
  for (unsigned i = 0; i < count; i++)
    map_put(tags, LLVMGetParam(function, i), get_if(emitter, mailbox, FIRST_ARGUMENT + i, is_ours));
  emitter_mark_emitted(emitter);
}

void tag_transfer_send_result(Emitter *emitter, const Run *run, LLVMValueRef exit,
                              LLVMValueRef tag) {
  if (!can_receive(emitter, emitter->body.function) || emitter->body.is_coroutine ||
      cfg_last_insertion_point(LLVMGetInstructionParent(exit)) != exit)
    return;
  emitter_go_before(emitter, exit);
  LLVMValueRef mailbox = open_mailbox(emitter, run);
  put(emitter, mailbox, SENDER, name_of(emitter, emitter->body.function));
  put(emitter, mailbox, RESULT, tag);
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
  LLVMValueRef tag =
      get_if(emitter, mailbox, RESULT, claim(emitter, mailbox, SENDER, LLVMGetCalledValue(call)));
  emitter_mark_emitted(emitter);
  return tag;
}
