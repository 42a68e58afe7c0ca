#include "emit/call.h"

#include "abi/result_format.h"
#include "emit/marshal.h"
#include "emit/tags.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "support/diagnostic.h"

static LLVMTypeRef lowered(LLVMContextRef context, AbiType type) {
  switch (type) {
  case ABI_VOID:
    return LLVMVoidTypeInContext(context);
  case ABI_I8:
    return LLVMInt8TypeInContext(context);
  case ABI_I32:
    return LLVMInt32TypeInContext(context);
  case ABI_I64:
    return LLVMInt64TypeInContext(context);
  default:
    return LLVMPointerTypeInContext(context, 0);
  }
}

static LLVMTypeRef hook_type(LLVMContextRef context, const Signature *signature) {
  LLVMTypeRef parameters[MOST_ARGUMENTS];
  for (size_t i = 0; i < signature->count; i++)
    parameters[i] = lowered(context, signature->items[i].type);
  return LLVMFunctionType(lowered(context, signature->result), parameters,
                          (unsigned)signature->count, false);
}

static _Noreturn void reject_clash(const Emitter *emitter, const Config *config,
                                   const Signature *signature, const char *name) {
  Text prototype = {0};
  signature_append(&prototype, signature, config_prefix(config));
  fatal("%s: '%s' is already declared with another signature, by the module or an earlier config\n"
        "%s needs: %s\nMake them agree, or give the config another runtime_prefix.",
        ir_source_name(emitter->module), name, config->path, prototype.data);
}

// A hook does not unwind. It may do anything else, even exit, so it promises no more.
static LLVMValueRef declare(Emitter *emitter, const Config *config, const Signature *signature) {
  char *name = config_hook_symbol(config, signature);
  LLVMTypeRef type = hook_type(emitter->context, signature);
  LLVMValueRef function = global_find(emitter->module, name);
  if (!function)
    function = LLVMAddFunction(emitter->module, name, type);
  else if (!LLVMIsAFunction(function) || LLVMGlobalGetValueType(function) != type)
    reject_clash(emitter, config, signature, name);
  free(name);
  map_put(&emitter->hook_functions, function, function);
  if (config->only_counts)
    map_put(&emitter->counting_hooks, function, function);
  attribute_add(function, ON_FUNCTION, "nounwind");
  mark_hook(function);
  for (size_t i = 0; i < signature->count; i++) {
    AbiType parameter = signature->items[i].type;
    bool is_extended = (parameter == ABI_I8 && emitter->target->extends_i8) ||
                       (parameter == ABI_I32 && emitter->target->extends_i32) ||
                       (parameter == ABI_I64 && emitter->target->extends_i64);
    if (is_extended && !attribute_is_set(function, ON_PARAMETER(i), "zeroext"))
      attribute_add(function, ON_PARAMETER(i), "signext");
  }
  return function;
}

static LLVMValueRef pass_in_slot(Emitter *emitter, const Site *site, AbiType type, const Fact *fact,
                                 LLVMValueRef *memory) {
  if (fact->kind == FACT_CONTENTS)
    return marshal_to_pointer(emitter, fact->value);
  LLVMValueRef value = fact->kind == FACT_VALUE ? marshal_value(emitter, site, fact) : NULL;
  if (type == ABI_POINTER_SLOT) {
    *memory = emitter_take_slot(emitter, emitter->pointer);
    LLVMBuildStore(emitter->builder,
                   value ? marshal_to_pointer(emitter, value) : LLVMConstNull(emitter->pointer),
                   *memory);
  } else {
    *memory = marshal_to_slot(
        emitter, value ? value : LLVMConstInt(emitter->i64, (uint64_t)fact->integer, true));
  }
  return marshal_to_pointer(emitter, *memory);
}

static LLVMValueRef pass_integer(Emitter *emitter, AbiType abi, int64_t integer) {
  if (abi > ABI_I64)
    return LLVMConstNull(emitter->pointer);
  LLVMValueRef uncached = NULL;
  LLVMValueRef *constant =
      (uint64_t)integer < SMALL_INTEGERS ? &emitter->small_integers[abi][integer] : &uncached;
  if (!*constant)
    *constant = LLVMConstInt(lowered(emitter->context, abi), (uint64_t)integer, true);
  return *constant;
}

// Hooks get a copy, so that the variable itself never escapes into a coroutine's frame. A
// function's calls follow one another, and so share a variable: putting each in registers takes a
// walk over the whole function. Only a call that can return twice needs its own, and a loop.
static LLVMValueRef memo_variable(Emitter *emitter, const Site *site) {
  Map *memos = &emitter_output(emitter, site->run)->memos;
  // hooks/loop.c has made a loop's.
  if (site_loop(site))
    return map_get(memos, site->subject);
  bool has_own = site->event->hook == HOOK_CALL &&
                 attribute_is_set(site->subject, ON_FUNCTION, "returns_twice");
  const void *owner = has_own ? (void *)site->subject : &hooks[site->event->hook];
  LLVMValueRef variable = map_get(memos, owner);
  if (variable)
    return variable;
  variable = emitter_add_variable(emitter, emitter->i64);
  map_put(memos, owner, variable);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(emitter->context);
  LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(variable));
  LLVMSetCurrentDebugLocation2(builder, NULL);
  mark_instruction(emitter->ours, LLVMBuildStore(builder, LLVMConstNull(emitter->i64), variable));
  LLVMDisposeBuilder(builder);
  return variable;
}

static LLVMValueRef read_memo(Emitter *emitter, const Site *site) {
  // A function's entry is an event of its own.
  bool is_set = site->event->hook == HOOK_FUNCTION || event_has_phase(site->event, PHASE_PRE);
  return site_loop(site) || (site->phase == PHASE_POST && is_set)
             ? LLVMBuildLoad2(emitter->builder, emitter->i64, memo_variable(emitter, site), "")
             : LLVMConstNull(emitter->i64);
}

// Sets `*memory` to the slot or pack that the hook may write to, if there is one.
static LLVMValueRef pass(Emitter *emitter, const Site *site, AbiType abi, const Fact *fact,
                         LLVMValueRef *memory) {
  if (abi == ABI_TAG_SLOT || abi == ABI_MEMO_SLOT) {
    *memory = marshal_to_slot(emitter, abi == ABI_TAG_SLOT ? tags_of_result(emitter, site)
                                                           : read_memo(emitter, site));
    return marshal_to_pointer(emitter, *memory);
  }
  if (abi == ABI_VALUE_SLOT || abi == ABI_POINTER_SLOT)
    return pass_in_slot(emitter, site, abi, fact, memory);
  if (fact->kind == FACT_TEXT)
    return emit_string(emitter, fact->text);
  if (fact->kind == FACT_INTEGER)
    return pass_integer(emitter, abi, fact->integer);
  LLVMTypeRef type = lowered(emitter->context, abi);
  LLVMValueRef value = marshal_value(emitter, site, fact);
  if (abi == ABI_PACK)
    *memory = value;
  return type == emitter->pointer ? marshal_to_pointer(emitter, value)
                                  : marshal_to_bits(emitter, value, type);
}

// An argument that the hook replaces.
typedef struct {
  Fact fact;
  AbiType abi;
  LLVMValueRef memory;
} Awaited;

static LLVMValueRef receive(Emitter *emitter, const Awaited *awaited, LLVMValueRef result) {
  LLVMTypeRef type = awaited->fact.type;
  if (awaited->abi == ABI_PACK)
    return awaited->memory;
  if (awaited->abi == ABI_VALUE_SLOT)
    return marshal_from_slot(emitter, awaited->memory, type);
  if (awaited->abi == ABI_I64)
    return marshal_from_bits(emitter, result, type);
  if (awaited->abi == ABI_POINTER_SLOT)
    result = LLVMBuildLoad2(emitter->builder, emitter->pointer, awaited->memory, "");
  return LLVMBuildPointerCast(emitter->builder, result, type, "");
}

static Fact fact_for(const Site *site, Role role, const Override *overrides, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (overrides[i].role == role)
      return fact_value(overrides[i].value);
  return site_describe(site, role);
}

// The hook's instructions take the call's location when it is inlined.
static void mark_as_hook(const Emitter *emitter, LLVMValueRef call) {
  LLVMMetadataRef place = LLVMInstructionGetDebugLoc(call);
  if (place)
    LLVMInstructionSetDebugLoc(
        call, LLVMDIBuilderCreateDebugLocation(emitter->context, LLVMDILocationGetLine(place),
                                               RESULT_HOOK_COLUMN, LLVMDILocationGetScope(place),
                                               LLVMDILocationGetInlinedAt(place)));
}

LLVMValueRef emit_call(Emitter *emitter, const Site *site, const Override *overrides,
                       size_t count) {
  HookId hook = site->event->hook;
  Form form = site_form(site);
  const Signature *signature = &site->run->signatures[hook][site->phase][form];
  LLVMValueRef *function = &emitter_output(emitter, site->run)->hooks[hook][site->phase][form];
  if (!*function)
    *function = declare(emitter, site->run->config, signature);

  ArgumentSet replaced = hook_replaced_arguments(site_config(site));
  LLVMValueRef arguments[MOST_ARGUMENTS], tag_slot = NULL, memo_slot = NULL;
  Awaited awaited[MOST_ARGUMENTS], *awaited_end = awaited;
  for (size_t i = 0; i < signature->count; i++) {
    const Parameter *parameter = &signature->items[i];
    Fact fact = fact_for(site, parameter->argument->role, overrides, count);
    LLVMValueRef memory = NULL;
    arguments[i] = pass(emitter, site, parameter->type, &fact, &memory);
    tag_slot = parameter->type == ABI_TAG_SLOT ? memory : tag_slot;
    memo_slot = parameter->type == ABI_MEMO_SLOT ? memory : memo_slot;
    if ((fact.replace || fact.replaces_uses) &&
        replaced & argument_bit(signature->hook, parameter->argument))
      *awaited_end++ = (Awaited){fact, parameter->type, memory};
  }
  LLVMValueRef call = emit_function_call(emitter, *function, arguments, (unsigned)signature->count);
  if (site->run->config->marks_its_code)
    mark_as_hook(emitter, call);
  for (const Awaited *each = awaited; each < awaited_end; each++) {
    LLVMValueRef replacement = receive(emitter, each, call);
    if (each->fact.replaces_uses)
      emitter_replace_uses(emitter, site->subject, each->fact.value, replacement);
    else
      each->fact.replace(emitter, site, &each->fact, replacement);
  }
  if (memo_slot && site->phase == PHASE_PRE)
    LLVMBuildStore(emitter->builder, marshal_from_slot(emitter, memo_slot, emitter->i64),
                   memo_variable(emitter, site));
  if (tag_slot)
    tags_set_result(emitter, site, marshal_from_slot(emitter, tag_slot, emitter->i64));
  emitter_release_slots(emitter);
  return call;
}
