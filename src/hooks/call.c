#include "hooks/families.h"

#include "emit/pack.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "plan/launches.h"

static bool is_visible_call(LLVMValueRef instruction) {
  return instruction_is_call(instruction) && !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) &&
         !call_is_marker(instruction);
}

// A function that is always inlined need not exist anywhere, and PTX's system calls can only be
// called.
static bool has_address(const Site *site, LLVMValueRef callee) {
  if (!LLVMIsAFunction(callee) || global_is_defined_here(callee))
    return true;
  if (LLVMIsDeclaration(callee))
    return !site->plan->target.is_nvptx ||
           !string_is_one_of(ir_name(callee), "vprintf malloc free __assertfail");
  return !attribute_is_set(site->subject, ON_FUNCTION, "alwaysinline");
}

static bool passes_memory(LLVMValueRef call) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    if (attribute_is_set(call, ON_PARAMETER(i), "sret") ||
        attribute_is_set(call, ON_PARAMETER(i), "byval") ||
        attribute_is_set(call, ON_PARAMETER(i), "inreg"))
      return true;
  return false;
}

// It takes what the call passes in just that way, but makes none of the callee's promises.
static LLVMValueRef idle_function_for(Emitter *emitter, LLVMValueRef call) {
  LLVMTypeRef type = LLVMGetCalledFunctionType(call), result = LLVMGetReturnType(type);
  LLVMValueRef function = passes_memory(call) ? NULL : map_get(&emitter->idle_functions, type);
  if (function)
    return function;
  function = emit_helper(emitter, "skip", type, ir_function_of(call));
  static const char *const conventions[] = {"sret", "byval", "inreg", "align"};
  for (unsigned i = 0; passes_memory(call) && i < LLVMCountParams(function); i++)
    FOR_EACH_IN_ARRAY (name, conventions) {
      LLVMAttributeRef attribute =
          LLVMGetCallSiteEnumAttribute(call, ON_PARAMETER(i), attribute_kind(*name));
      if (attribute)
        attributes_attach(function, ON_PARAMETER(i), attribute);
    }
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(emitter->context);
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(function));
  LLVMBuildRet(builder, type_is(result, LLVMVoidTypeKind) ? NULL : LLVMConstNull(result));
  LLVMDisposeBuilder(builder);
  if (!passes_memory(call))
    map_put(&emitter->idle_functions, type, function);
  return function;
}

static LLVMValueRef build_callee(Emitter *emitter, const Site *site, const Fact *fact) {
  LLVMValueRef replacement = map_get(&emitter->body.callees, site->subject);
  return replacement ? replacement : fact->value;
}

// A call through a null pointer that the hook leaves alone must still fail.
static void replace_callee(Emitter *emitter, const Site *site, const Fact *fact,
                           LLVMValueRef replacement) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMValueRef is_skipped =
      LLVMBuildAnd(builder, LLVMBuildIsNull(builder, replacement, ""),
                   LLVMBuildIsNotNull(builder, build_callee(emitter, site, fact), ""), "");
  map_put(&emitter->body.callees, site->subject,
          LLVMBuildSelect(builder, is_skipped, idle_function_for(emitter, site->subject),
                          replacement, ""));
}

static const char *reason_callee_pinned(const Site *site) {
  LLVMValueRef call = site->subject;
  if (site->plan->target.is_gpu || LLVMGetInstructionCallConv(call) != LLVMCCallConv ||
      ir_address_space(LLVMGetCalledValue(call)))
    return "its callee is not replaced: it is not called as a C function on the host is";
  bool is_special = call_must_precede_return(call) || LLVMGetNumOperandBundles(call) ||
                    attribute_is_set(call, ON_FUNCTION, "alwaysinline") ||
                    attribute_is_set(call, ON_FUNCTION, "returns_twice") ||
                    (!type_is(LLVMTypeOf(call), LLVMVoidTypeKind) &&
                     type_shape(&site->plan->target, LLVMTypeOf(call)) > SHAPE_WIDE);
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    is_special |= !parameter_is_packed(&site->plan->target, call, i) ||
                  attribute_is_set(call, ON_PARAMETER(i), "inalloca");
  return is_special ? "its callee is not replaced: the compiler must see which function it is"
                    : NULL;
}

static Fact describe_callee(const Site *site) {
  Fact fact = fact_operand(site, ir_operand_count(site->subject) - 1);
  fact.build = build_callee;
  fact.replace = replace_callee;
  bool is_wanted =
      hook_replaced_arguments(site_config(site)) & hook_role_set(&hooks[HOOK_CALL], ROLE_ADDRESS);
  return is_wanted ? fact_pinned(fact, reason_callee_pinned(site)) : fact;
}

static const char *kernel_name_of(const Site *site, Launch launch) {
  char *symbol = launch_kernel_symbol(launch);
  const char *name =
      symbol ? site_shown_name(site, string_map_intern(&site->plan->locator.strings, symbol))
             : NULL;
  free(symbol);
  return name;
}

// Each kernel that a module defines has a stub there, which launches it by a constant handle.
static LLVMValueRef add_kernel_namer(Emitter *emitter, const Site *site) {
  LLVMValueRef namer =
      emit_helper(emitter, "name_kernel",
                  LLVMFunctionType(emitter->pointer, &emitter->pointer, 1, false), site->function);
  attribute_add(namer, ON_FUNCTION, "noinline");
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(emitter->context);
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(namer));
  LLVMValueRef found = LLVMConstNull(emitter->pointer);
  Values calls = launches_in(emitter->module);
  Map seen = {0};
  FOR_EACH (call, &calls) {
    Launch launch = launch_of(*call);
    const char *name = kernel_name_of(site, launch);
    if (!name || map_get(&seen, launch.kernel))
      continue;
    map_put(&seen, launch.kernel, namer);
    found = LLVMBuildSelect(
        builder, LLVMBuildICmp(builder, LLVMIntEQ, LLVMGetParam(namer, 0), launch.kernel, ""),
        emit_string(emitter, name), found, "");
  }
  LLVMBuildRet(builder, found);
  map_finish(&seen);
  vector_finish(&calls);
  LLVMDisposeBuilder(builder);
  mark_body(namer);
  return namer;
}

static LLVMValueRef build_kernel_name(Emitter *emitter, const Site *site, const Fact *fact) {
  (void)fact;
  RunOutput *output = emitter_output(emitter, site->run);
  if (!output->kernel_namer)
    output->kernel_namer = add_kernel_namer(emitter, site);
  return emit_function_call(emitter, output->kernel_namer,
                            &(LLVMValueRef){launch_of(site->subject).kernel}, 1);
}

static Fact describe_kernel(const Site *site) {
  Launch launch = launch_of(site->subject);
  bool varies = launch.kernel && !LLVMIsConstant(launch.kernel) &&
                type_is(LLVMTypeOf(launch.kernel), LLVMPointerTypeKind) &&
                !site->plan->target.is_gpu;
  return varies ? fact_built(NULL, build_kernel_name) : fact_text(kernel_name_of(site, launch));
}

static Fact describe_call(const Site *site, Role role) {
  LLVMValueRef callee = LLVMGetCalledValue(site->subject);
  bool is_intrinsic = *called_intrinsic(site->subject), is_direct = LLVMIsAGlobalValue(callee);
  switch (role) {
  case ROLE_ADDRESS:
    return is_intrinsic || !has_address(site, callee) ? (Fact){0} : describe_callee(site);
  case ROLE_NAME:
    return is_direct ? fact_function_name(site, callee) : fact_text(NULL);
  case ROLE_CATEGORY:
    return fact_integer(libraries_categorize(&site->plan->libraries, site->subject));
  case ROLE_KERNEL_NAME:
    return describe_kernel(site);
  case ROLE_IS_INTRINSIC:
    return fact_integer(is_intrinsic);
  case ROLE_IS_DEFINITION:
    return fact_integer(is_direct && global_is_defined_here(callee));
  case ROLE_VALUE:
    return fact_result(site);
  case ROLE_PACK:
  case ROLE_COUNT:
    return pack_describe(site, role);
  default:
    site_lacks_role(site, role);
  }
}

static const char *call_obstacle(const Site *site) {
  if (site->phase == PHASE_POST && call_must_precede_return(site->subject))
    return "nothing may follow a musttail call";
  return NULL;
}

const Family call_family = {
    .matches = is_visible_call, .describe = describe_call, .obstacle = call_obstacle};
