#include "hooks/families.h"

#include "emit/call.h"
#include "emit/marshal.h"
#include "ir/attributes.h"
#include "ir/instructions.h"
#include "plan/select.h"

static bool is_alloca(LLVMValueRef instruction) {
  return LLVMIsAAllocaInst(instruction);
}

// Why this must stay the very alloca that it is, or null.
static const char *reason_pinned(const Site *site) {
  LLVMValueRef alloca = site->subject;
  if (site_is_swifterror(site, alloca) || alloca_is_inalloca(alloca))
    return "it is not replaced: it is a swifterror or inalloca argument";
  FOR_EACH_USE (use, alloca)
    if (string_is_one_of(called_intrinsic(LLVMGetUser(use)),
                         "llvm.localescape llvm.stackprotector llvm.gcroot llvm.x86.seh.ehregnode "
                         "llvm.x86.seh.ehguard") ||
        LLVMIsACatchPadInst(LLVMGetUser(use)))
      return "it is not replaced: the code generator needs its place in the frame";
  return NULL;
}

// Lifetime markers must name an alloca, so they keep the original.
static void replace_address(Emitter *emitter, const Site *site, const Fact *fact,
                            LLVMValueRef replacement) {
  emitter_replace_uses(emitter, site->subject, fact->value, replacement);
  FOR_EACH_USE (use, replacement) {
    LLVMValueRef user = LLVMGetUser(use);
    if (is_lifetime_marker(user))
      LLVMSetOperand(user, LLVMGetNumArgOperands(user) - 1, site->subject);
  }
}

static Fact describe_address(const Site *site) {
  Fact fact = fact_value(site->subject);
  fact.replace = replace_address;
  return fact_pinned(fact, reason_pinned(site));
}

static TypeSize element_size(const Site *site) {
  return type_allocation_size(&site->plan->target, LLVMGetAllocatedType(site->subject));
}

static LLVMValueRef build_size(Emitter *emitter, const Site *site, const Fact *fact) {
  (void)fact;
  LLVMValueRef replaced = map_get(&emitter->body.alloca_sizes, site->subject);
  if (replaced)
    return replaced;
  Fact count = fact_operand(site, 0);
  LLVMValueRef elements =
      marshal_to_bits(emitter, marshal_value(emitter, site, &count), emitter->i64);
  return LLVMBuildMul(emitter->builder, elements, emit_size(emitter, element_size(site)), "");
}

static void replace_size(Emitter *emitter, const Site *site, const Fact *fact,
                         LLVMValueRef replacement) {
  (void)fact;
  Body *body = &emitter->body;
  if (!map_get(&body->alloca_sizes, site->subject))
    vector_push(&body->resized_allocas, site->subject);
  map_put(&body->alloca_sizes, site->subject, replacement);
}

static const char *reason_size_pinned(const Site *site) {
  const char *reason = reason_pinned(site);
  if (reason)
    return reason;
  if (!element_size(site).bytes &&
      type_is(LLVMGetAllocatedType(site->subject), LLVMTargetExtTypeKind))
    return "its size is not replaced: the size of its type is unknown";
  if (ir_address_space(site->subject) != site->plan->target.stack_space)
    return "its size is not replaced: it is not in the stack's address space";
  // A coroutine's frame cannot hold an alloca of computed size.
  if (attribute_is_set(site->function, ON_FUNCTION, "alwaysinline") &&
      LLVMGetNamedFunction(site->plan->module, "llvm.coro.begin"))
    return "its size is not replaced: it may be inlined into a coroutine";
  if (map_get(&site->plan->allocas_after_stack_save, site->subject))
    return "its size is not replaced: a stackrestore would then free it";
  return NULL;
}

static Fact describe_size(const Site *site) {
  Fact fact = fact_built(site_integer_type(site, 64), build_size);
  TypeSize element = element_size(site);
  LLVMValueRef count = LLVMGetOperand(site->subject, 0);
  if (LLVMIsAConstantInt(count) && !element.is_scalable &&
      LLVMGetIntTypeWidth(LLVMTypeOf(count)) <= 64)
    fact.value = LLVMConstInt(fact.type, element.bytes * LLVMConstIntGetZExtValue(count), false);
  if (site->phase == PHASE_POST)
    return fact;
  fact.replace = replace_size;
  return fact_pinned(fact, reason_size_pinned(site));
}

static LLVMValueRef build_alignment(Emitter *emitter, const Site *site, const Fact *fact) {
  LLVMValueRef replaced = map_get(&emitter->body.alloca_alignments, site->subject);
  return replaced ? replaced : fact->value;
}

static void replace_alignment(Emitter *emitter, const Site *site, const Fact *fact,
                              LLVMValueRef replacement) {
  replace_size(emitter, site, fact, build_size(emitter, site, fact));
  map_put(&emitter->body.alloca_alignments, site->subject, replacement);
}

static Fact describe_alignment(const Site *site) {
  Fact fact = fact_built(site_integer_type(site, 64), build_alignment);
  fact.value = LLVMConstInt(fact.type, LLVMGetAlignment(site->subject), false);
  if (site->phase == PHASE_POST)
    return fact;
  fact.replace = replace_alignment;
  return fact_pinned(fact, reason_size_pinned(site));
}

static Fact describe_alloca(const Site *site, Role role) {
  if (role == ROLE_ADDRESS)
    return describe_address(site);
  return role == ROLE_SIZE ? describe_size(site) : describe_alignment(site);
}

static void emit_alloca(Emitter *emitter, const Site *site) {
  if (site->phase == PHASE_POST && choice_has_role(&site_config(site)->choice, ROLE_ADDRESS) &&
      !site->run->config->only_notes_locals)
    vector_push(&emitter->body.exposed_allocas, site->subject);
  emit_call(emitter, site, NULL, 0);
}

static const char *alloca_obstacle(const Site *site) {
  if (function_is_unsplit_coroutine(site->function))
    return "it may move into a coroutine's frame";
  return NULL;
}

const Family alloca_family = {.matches = is_alloca,
                              .describe = describe_alloca,
                              .obstacle = alloca_obstacle,
                              .emit = emit_alloca};
