#include "plan/facts.h"

#include "ir/globals.h"
#include "ir/instructions.h"
#include "plan/objects.h"
#include "support/diagnostic.h"
#include "support/file.h"

#include <ctype.h>
#include <instrumentor/runtime.h>

Fact fact_integer(int64_t integer) {
  return (Fact){.kind = FACT_INTEGER, .integer = integer};
}

Fact fact_text(const char *text) {
  return (Fact){.kind = FACT_TEXT, .text = text};
}

Fact fact_value(LLVMValueRef value) {
  return (Fact){.kind = FACT_VALUE, .value = value, .type = LLVMTypeOf(value)};
}

Fact fact_built(LLVMTypeRef type, FactBuilder *build) {
  return (Fact){.kind = FACT_VALUE, .type = type, .build = build, .is_well_defined = true};
}

Fact fact_size(const Site *site, TypeSize size) {
  if (!size.is_scalable)
    return fact_integer((int64_t)size.bytes);
  Fact fact = fact_built(site_integer_type(site, 64), NULL);
  fact.origin = ORIGIN_SCALED_SIZE;
  fact.integer = (int64_t)size.bytes;
  return fact;
}

static void replace_operand(Emitter *emitter, const Site *site, const Fact *fact,
                            LLVMValueRef replacement) {
  (void)emitter;
  LLVMSetOperand(site->subject, fact->operand, replacement);
}

// This and fact_result build their Fact in one piece: amending a copy showed in the profile.
Fact fact_operand(const Site *site, unsigned operand) {
  LLVMValueRef value = LLVMGetOperand(site->subject, operand);
  return (Fact){.kind = FACT_VALUE,
                .value = value,
                .type = LLVMTypeOf(value),
                .operand = operand,
                .is_operand = true,
                .replace = replace_operand};
}

Fact fact_result(const Site *site) {
  LLVMTypeRef type = LLVMTypeOf(site->subject);
  if (type_is(type, LLVMVoidTypeKind))
    return (Fact){0};
  const char *pin = map_get(&site->plan->pins, site->subject);
  return (Fact){.kind = FACT_VALUE,
                .value = site->subject,
                .type = type,
                .replaces_uses = !pin,
                .pinned_because = pin};
}

Fact fact_pinned(Fact fact, const char *reason) {
  if (reason) {
    fact.replace = NULL;
    fact.replaces_uses = false;
    fact.pinned_because = reason;
  }
  return fact;
}

const char *site_shown_name(const Site *site, const char *symbol) {
  bool demangles = config_flag(site->run->config, OPTION_DEMANGLE_FUNCTION_NAMES);
  return demangles ? locator_demangle(&site->plan->locator, symbol) : symbol;
}

Fact fact_function_name(const Site *site, LLVMValueRef function) {
  return fact_text(site_shown_name(site, locator_symbol(&site->plan->locator, function)));
}

static LLVMValueRef first_with_line(LLVMBasicBlockRef block) {
  FOR_EACH_INSTRUCTION (instruction, block)
    if (LLVMGetDebugLocLine(instruction))
      return instruction;
  return LLVMGetFirstInstruction(block);
}

SourcePlace site_locate(const Site *site, LLVMValueRef value) {
  SourcePlace location = locate(&site->plan->locator, value);
  location.function = site_shown_name(site, location.function);
  return location;
}

const Loop *site_loop(const Site *site) {
  bool is_on_loop = site->event->hook == HOOK_LOOP || site->event->hook == HOOK_ITERATION;
  return is_on_loop ? map_get(&site->plan->loops_by_header, site->subject) : NULL;
}

// The instruction, function or variable that stands for the site in the source.
static LLVMValueRef located_subject(const Site *site) {
  if (site->subject && LLVMValueIsBasicBlock(site->subject))
    return first_with_line(LLVMValueAsBasicBlock(site->subject));
  bool is_function =
      site->event->hook == HOOK_FUNCTION || (site->function && !LLVMIsAInstruction(site->subject));
  return is_function ? site->function : site->subject;
}

SourcePlace site_location(const Site *site) {
  const Loop *loop = site_loop(site);
  LLVMValueRef subject = located_subject(site);
  SourcePlace location;
  if (loop && loop->place)
    location = locate_place(&site->plan->locator, loop->place, site->function);
  else if (subject && LLVMIsAAllocaInst(subject) && !LLVMGetDebugLocLine(subject))
    location = variables_locate(&site->plan->variables, subject);
  else
    location = locate(&site->plan->locator, subject);
  location.function = site_shown_name(site, location.function);
  return location;
}

LLVMMetadataRef site_inlined_at(const Site *site) {
  const Loop *loop = site_loop(site);
  LLVMValueRef subject = located_subject(site);
  LLVMMetadataRef place = loop && loop->place ? loop->place
                          : subject && LLVMIsAInstruction(subject)
                              ? LLVMInstructionGetDebugLoc(subject)
                              : NULL;
  return place ? LLVMDILocationGetInlinedAt(place) : NULL;
}

const char *site_container(const Site *site) {
  return site->function ? fact_function_name(site, site->function).text : NULL;
}

// The file's folder differs between checkouts. Two files of one name still export other symbols.
static void hash_module(Plan *plan) {
  uint64_t hash = hash_string(HASH_SEED, path_base_name(ir_source_name(plan->module)));
  plan->module_hash = plan->earlier_module_hash = hash;
  Values symbols = module_symbols(plan->module);
  FOR_EACH (symbol, &symbols)
    if (!LLVMIsDeclaration(*symbol) && LLVMGetLinkage(*symbol) == LLVMExternalLinkage) {
      hash = hash_string(HASH_SEED, ir_name(*symbol));
      plan->earlier_module_hash += hash;
      // Like names have hashes that differ by like amounts, which a plain sum would cancel.
      plan->module_hash += hash_word(HASH_SEED, hash);
    }
  vector_finish(&symbols);
}

static uint64_t hash_in_module(const Site *site, const uint64_t *module_hash) {
  if (!*module_hash)
    hash_module(site->plan);
  uint64_t hash = hash_string(*module_hash, site->function ? ir_name(site->function) : "");
  return hash_number(hash, (uint64_t)site->event->hook << 32 | site->event->ordinal);
}

uint64_t site_hash(const Site *site) {
  return hash_in_module(site, &site->plan->module_hash);
}

Naming site_naming(const Site *site) {
  Variables *variables = &site->plan->variables;
  HookId id = site->event->hook;
  const Hook *hook = &hooks[id];
  if (id == HOOK_GLOBAL || id == HOOK_ALLOCA || id == HOOK_LIFETIME_START ||
      id == HOOK_LIFETIME_END)
    return variables_name_object(
        variables, site->function,
        instruction_is_call(site->subject) ? lifetime_variable(site->subject) : site->subject);
  if (!hook_role_set(hook, ROLE_POINTER))
    return site->function && LLVMIsAInstruction(site->subject) && id != HOOK_FUNCTION
               ? variables_name_value(variables, site->subject)
               : (Naming){0};
  LLVMValueRef pointer = id == HOOK_GEP ? site->subject : site_describe(site, ROLE_POINTER).value;
  if (!pointer && id == HOOK_MEMORY_BLOCK)
    pointer = site_describe(site, ROLE_SOURCE).value;
  Fact size =
      id == HOOK_GEP
          ? (Fact){0}
          : site_describe(site, hook_role_set(hook, ROLE_SIZE) ? ROLE_SIZE : ROLE_VALUE_SIZE);
  uint64_t bytes = size.kind == FACT_INTEGER ? (uint64_t)size.integer
                   : size.value && LLVMIsAConstantInt(size.value)
                       ? LLVMConstIntGetZExtValue(size.value)
                       : UINT32_MAX;
  return pointer ? variables_name_memory(variables, site->function, pointer, bytes) : (Naming){0};
}

void site_lacks_role(const Site *site, Role role) {
  fatal("the %s hook has no answer for role %d\nThis is a bug in instrumentor; please report it.",
        hooks[site->event->hook].name, role);
}

static Fact describe_own(const Site *site, Role role) {
  return site->plan->families[site->event->hook]->describe(site, role);
}

static Fact describe_size(const Site *site, Role of) {
  LLVMTypeRef type = describe_own(site, of).type;
  return type ? fact_size(site, type_store_size(&site->plan->target, type)) : (Fact){0};
}

static Fact describe_type(const Site *site, Role of) {
  LLVMTypeRef type = describe_own(site, of).type;
  return fact_integer(type ? type_id(type) : VoidTyID);
}

static Fact describe_sub_type(const Site *site, Role of) {
  LLVMTypeRef type = describe_own(site, of).type;
  return fact_integer(type ? type_sub_id(type) : INSTRUMENTOR_TYPE_NONE);
}

static Fact describe_space(const Site *site, Role of) {
  LLVMTypeRef type = describe_own(site, of).type;
  return fact_integer(type ? LLVMGetPointerAddressSpace(type) : 0);
}

static Fact describe_pointer(const Site *site, Origin origin, unsigned operand) {
  LLVMContextRef context = LLVMGetModuleContext(site->plan->module);
  Fact fact = fact_built(LLVMPointerTypeInContext(context, 0), NULL);
  fact.origin = origin;
  fact.operand = operand;
  return fact;
}

static Fact describe_tag(const Site *site, Role of) {
  Fact fact = describe_pointer(site, ORIGIN_TAG, of);
  fact.type = of == ROLE_PACK ? fact.type : site_integer_type(site, 64);
  return fact;
}

Fact site_describe(const Site *site, Role role) {
  switch (role) {
  case ROLE_ID:
    return fact_integer(site->phase == PHASE_PRE ? site->event->id : -site->event->id);
  case ROLE_SITE:
    return describe_pointer(site, ORIGIN_SITE_TABLE, 0);
  case ROLE_MEMO:
    return describe_pointer(site, ORIGIN_FAMILY, 0);
  case ROLE_SITE_FILE:
    return fact_text(site_location(site).file);
  case ROLE_SITE_FUNCTION:
    return fact_text(site_location(site).function);
  case ROLE_SITE_LINE:
    return fact_integer(site_location(site).line);
  case ROLE_SITE_OBJECT:
    return fact_text(object_category(site_object(site, OBJECT_OF_POINTER)));
  case ROLE_SITE_CONTAINER:
    return fact_text(site_container(site));
  case ROLE_SITE_INLINED_AT:
    return fact_integer(site_inlined_at(site) != NULL);
  case ROLE_SITE_HASH:
    return fact_integer((int64_t)site_hash(site));
  case ROLE_SITE_VARIABLE:
    return fact_text(site_naming(site).variable);
  case ROLE_SITE_FIELD:
    return fact_text(site_naming(site).field);
  case ROLE_SITE_TYPE_NAME:
    return fact_text(site_naming(site).type_name);
  case ROLE_SITE_IS_SIGNED:
    return fact_integer(site_naming(site).is_signed);
  case ROLE_VALUE_SIZE:
    return describe_size(site, ROLE_VALUE);
  case ROLE_VALUE_TYPE:
    return describe_type(site, ROLE_VALUE);
  case ROLE_VALUE_SUB_TYPE:
    return describe_sub_type(site, ROLE_VALUE);
  case ROLE_OPERAND_SIZE:
    return describe_size(site, ROLE_LEFT);
  case ROLE_OPERAND_TYPE:
    return describe_type(site, ROLE_LEFT);
  case ROLE_OPERAND_SUB_TYPE:
    return describe_sub_type(site, ROLE_LEFT);
  case ROLE_POINTER_SPACE:
    return describe_space(site, ROLE_POINTER);
  case ROLE_SOURCE_SPACE:
    return describe_space(site, ROLE_SOURCE);
  case ROLE_POINTER_BASE:
    return describe_pointer(site, ORIGIN_BASE_INFO, OBJECT_OF_POINTER);
  case ROLE_SOURCE_BASE:
    return describe_pointer(site, ORIGIN_BASE_INFO, OBJECT_OF_SOURCE);
  default:
    return role >= ROLE_TAG_OF ? describe_tag(site, role - ROLE_TAG_OF) : describe_own(site, role);
  }
}

LLVMValueRef site_object(const Site *site, ObjectSlot slot) {
  Fact pointer = site_describe(site, slot == OBJECT_OF_POINTER ? ROLE_POINTER : ROLE_SOURCE);
  if (!pointer.value)
    return NULL;
  LLVMValueRef object = underlying_object(&site->plan->objects, pointer.value);
  return type_is(LLVMTypeOf(object), LLVMPointerTypeKind) ? object : NULL;
}

static FilterValue known_integer(FilterInteger integer) {
  return (FilterValue){.is_known = true, .integer = integer};
}

// LLVM-C reads only 64 bits, so wider constants are read from their text. One that is beyond
// every literal saturates, which compares the same.
static FilterValue integer_constant(LLVMValueRef constant) {
  unsigned width = LLVMGetIntTypeWidth(LLVMTypeOf(constant));
  if (width <= 64)
    return known_integer(width == 1 ? !LLVMIsNull(constant) : LLVMConstIntGetSExtValue(constant));
  char *text = LLVMPrintValueToString(constant);
  const char *digits = strchr(text, ' ') + 1;
  bool is_negative = *digits == '-';
  FilterInteger value = 0;
  for (digits += is_negative; isdigit((unsigned char)*digits); digits++) {
    int digit = *digits - '0';
    value = value > (FILTER_INTEGER_MAX - digit) / 10 ? FILTER_INTEGER_MAX : value * 10 + digit;
  }
  LLVMDisposeMessage(text);
  return known_integer(is_negative ? -value : value);
}

static FilterValue constant_value(const Site *site, LLVMValueRef value, const Argument *name) {
  const Target *target = &site->plan->target;
  LLVMTypeRef type = LLVMTypeOf(value);
  if (LLVMIsAConstantInt(value) && type_is(type, LLVMIntegerTypeKind))
    return integer_constant(value);
  if (LLVMIsAConstantFP(value) && type_shape(target, type) == SHAPE_SCALAR)
    return integer_constant(
        LLVMConstBitCast(value, site_integer_type(site, type_bits(target, type))));
  if (LLVMIsAConstantPointerNull(value))
    return known_integer(0);
  bool exists = LLVMIsAGlobalValue(value) && LLVMGetLinkage(value) != LLVMExternalWeakLinkage &&
                (!LLVMIsDeclaration(value) || LLVMGetFirstUse(value));
  return exists && name->type == ABI_POINTER ? known_integer(1) : (FilterValue){0};
}

FilterValue site_look_up(void *site, const Argument *name) {
  Fact fact = site_describe(site, name->role);
  if (name->role == ROLE_SITE_HASH)
    return (FilterValue){
        true, fact.integer,
        .earlier = (int64_t)hash_in_module(site, &((Site *)site)->plan->earlier_module_hash)};
  if (fact.kind == FACT_INTEGER || fact.kind == FACT_TEXT)
    return (FilterValue){true, fact.integer, .string = fact.text};
  if (fact.kind == FACT_VALUE && fact.value)
    return constant_value(site, fact.value, name);
  return (FilterValue){0};
}

static bool is_enabled(const Site *site, const Argument *argument) {
  const Choice *choice = &site_config(site)->choice;
  return choice->enabled & argument_bit(choice->hook, argument);
}

static Shape fact_shape(const Site *site, const Fact *fact) {
  if (fact->kind == FACT_CONTENTS)
    return SHAPE_WIDE;
  return fact->kind == FACT_VALUE ? type_shape(&site->plan->target, fact->type) : SHAPE_SCALAR;
}

Form site_form(const Site *site) {
  if (site_config(site)->lacks_form[FORM_DIRECT])
    return FORM_INDIRECT;
  FOR_EACH (argument, &hooks[site->event->hook]) {
    if (!argument->may_be_indirect || !is_enabled(site, argument))
      continue;
    Fact fact = describe_own(site, argument->role);
    if (fact_shape(site, &fact) != SHAPE_SCALAR)
      return FORM_INDIRECT;
  }
  return FORM_DIRECT;
}

bool site_is_swifterror(const Site *site, LLVMValueRef value) {
  static char yes, no;
  if (!LLVMIsAAllocaInst(value) && !LLVMIsAArgument(value))
    return false;
  char *answer = map_get(&site->plan->swifterror_values, value);
  if (!answer) {
    answer = value_is_swifterror(value) ? &yes : &no;
    map_put(&site->plan->swifterror_values, value, answer);
  }
  return answer == &yes;
}

static const char *argument_obstacle(const Site *site, const Argument *argument) {
  Fact fact = site_describe(site, argument->role);
  Shape shape = fact_shape(site, &fact);
  if (argument->type == ABI_POINTER && shape == SHAPE_OPAQUE)
    return "its pointer is in an address space that cannot be converted";
  if (shape == SHAPE_OPAQUE)
    return "its value is of a type that cannot be copied";
  if (argument->type == ABI_I64 && !argument->may_be_indirect && shape != SHAPE_SCALAR)
    return "its value is wider than 64 bits";
  if (argument->type == ABI_POINTER && fact.value && site_is_swifterror(site, fact.value))
    return "its pointer is a swifterror slot";
  return NULL;
}

const char *site_obstacle(const Site *site) {
  const Family *family = site->plan->families[site->event->hook];
  const char *obstacle = family->obstacle ? family->obstacle(site) : NULL;
  FOR_EACH (argument, &hooks[site->event->hook]) {
    bool is_from_program = argument->may_be_indirect || argument->role == ROLE_VALUE ||
                           argument->role == ROLE_POINTER || argument->role == ROLE_SOURCE ||
                           argument->role == ROLE_ADDRESS;
    if (!obstacle && is_from_program && is_enabled(site, argument))
      obstacle = argument_obstacle(site, argument);
  }
  return obstacle;
}
