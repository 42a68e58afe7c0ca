#include "hooks/families.h"

#include "emit/call.h"
#include "emit/moved_globals.h"
#include "ir/globals.h"

#include <llvm-c/Comdat.h>

// Whether the object file will refer to the constant even without our hooks.
static bool is_really_used(LLVMValueRef constant) {
  FOR_EACH_USE (use, constant) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMValueRef owner = LLVMIsAInstruction(user) ? ir_function_of(user) : user;
    if (LLVMIsAGlobalValue(owner) ? global_is_defined_here(owner) : is_really_used(owner))
      return true;
  }
  return false;
}

// Such a variable need not exist anywhere, so mentioning it could make the link fail.
static bool is_idle_declaration(LLVMValueRef variable) {
  return !global_is_defined_here(variable) && LLVMGetLinkage(variable) != LLVMExternalWeakLinkage &&
         !is_really_used(variable);
}

static bool can_be_weak(const Target *target, LLVMValueRef variable) {
  return target->is_elf && !target->is_gpu && LLVMIsDeclaration(variable) &&
         !LLVMGetFirstUse(variable) && !LLVMIsThreadLocal(variable) &&
         LLVMGetVisibility(variable) == LLVMDefaultVisibility;
}

// Work-group memory has no address in a constructor.
static bool has_address(const Site *site) {
  const Target *target = &site->plan->target;
  if (target_is_workgroup_space(target, ir_address_space(site->subject)))
    return false;
  return !is_idle_declaration(site->subject) || can_be_weak(target, site->subject);
}

// Another module that defines the same variable may have replaced it already.
static LLVMValueRef build_current_address(Emitter *emitter, const Site *site, const Fact *fact) {
  return LLVMBuildLoad2(emitter->builder, fact->type, moved_global_holder(emitter, site->subject),
                        "");
}

// Code may not refer to a dso_local symbol that turns out not to exist, but data may.
static LLVMValueRef build_weak_address(Emitter *emitter, const Site *site, const Fact *fact) {
  LLVMValueRef holder = variable_add_private(emitter->module, site->subject, false);
  global_rename(emitter->target, holder, "%saddress", emitter->prefix);
  LLVMValueRef address = LLVMBuildLoad2(emitter->builder, fact->type, holder, "");
  LLVMSetVolatile(address, true);
  return address;
}

static void replace_address(Emitter *emitter, const Site *site, const Fact *fact,
                            LLVMValueRef replacement) {
  (void)fact;
  LLVMValueRef shadow = moved_global_holder(emitter, site->subject);
  if (global_is_defined_here(site->subject))
    LLVMBuildStore(emitter->builder, replacement, shadow);
}

static Fact describe_address(const Site *site) {
  LLVMValueRef variable = site->subject;
  const Choice *choice = &site_config(site)->choice;
  if (!has_address(site))
    return (Fact){0};
  Fact fact = fact_value(variable);
  if (LLVMGetLinkage(variable) == LLVMExternalWeakLinkage && !LLVMIsThreadLocal(variable))
    fact.build = build_weak_address;
  const char *obstacle = moved_global_obstacle(&site->plan->target, variable);
  if (obstacle || !choice->replaced)
    return fact_pinned(fact, obstacle);
  fact.replace = replace_address;
  if (global_is_defined_here(variable) && !global_is_local(variable)) {
    fact.build = build_current_address;
    fact.is_well_defined = true;
  }
  return fact;
}

static Fact describe_initial_value(const Site *site) {
  LLVMValueRef variable = site->subject;
  if (!global_is_defined_here(variable) || !has_address(site))
    return (Fact){0};
  Fact fact = fact_value(LLVMGetInitializer(variable));
  if (type_shape(&site->plan->target, fact.type) != SHAPE_SCALAR)
    return (Fact){.kind = FACT_CONTENTS, .value = variable};
  return fact;
}

static Fact describe_global(const Site *site, Role role) {
  LLVMValueRef variable = site->subject;
  switch (role) {
  case ROLE_ADDRESS:
    return describe_address(site);
  case ROLE_POINTER:
    return fact_value(variable);
  case ROLE_SIZE:
    return fact_size(site,
                     type_allocation_size(&site->plan->target, LLVMGlobalGetValueType(variable)));
  case ROLE_ALIGNMENT:
    return fact_integer(LLVMGetAlignment(variable));
  case ROLE_NAME:
    return fact_text(locator_symbol(&site->plan->locator, variable));
  case ROLE_VALUE:
    return describe_initial_value(site);
  case ROLE_IS_CONSTANT:
    return fact_integer(LLVMIsGlobalConstant(variable));
  case ROLE_IS_DEFINITION:
    return fact_integer(global_is_defined_here(variable));
  default:
    site_lacks_role(site, role);
  }
}

static const char *global_obstacle(const Site *site) {
  LLVMValueRef variable = site->subject;
  if (global_is_local(variable) && LLVMGetComdat(variable))
    return "it is local to a comdat that the linker may discard";
  if (!target_is_ordinary_space(&site->plan->target, ir_address_space(variable)))
    return "it is in an address space that cannot be converted";
  return NULL;
}

static void emit_global(Emitter *emitter, const Site *site) {
  if (is_idle_declaration(site->subject) && can_be_weak(emitter->target, site->subject))
    LLVMSetLinkage(site->subject, LLVMExternalWeakLinkage);
  emit_call(emitter, site, NULL, 0);
}

const Family global_family = {
    .describe = describe_global, .obstacle = global_obstacle, .emit = emit_global};
