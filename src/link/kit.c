#include "link/kit.h"

#include "abi/allocators.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "link/shape.h"
#include "link/unwindable.h"
#include "support/installation.h"

#include <ctype.h>

#define THIS_GUARD DEFAULT_PREFIX "this_guard"

LLVMValueRef kit_find(LLVMModuleRef module, const char *name, const char *suffix) {
  char *full_name = string_format("%s%s", name, suffix);
  LLVMValueRef found = global_find(module, full_name);
  free(full_name);
  return found;
}

bool kit_is_counter(LLVMValueRef function) {
  return string_starts_with(ir_name(function), COUNT_SITE) ||
         string_starts_with(ir_name(function), COUNT_LINES);
}

static bool does_more_than_count(LLVMValueRef instruction) {
  if (instruction_is_call(instruction)) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(instruction));
    return !callee ||
           (LLVMIsDeclaration(callee) && !kit_is_counter(callee) &&
            !attribute_is_set(callee, ON_FUNCTION, "speculatable") && !call_is_marker(instruction));
  }
  if (LLVMIsAStoreInst(instruction))
    return !LLVMIsAAllocaInst(LLVMGetOperand(instruction, 1));
  return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
}

bool kit_only_counts(LLVMModuleRef runtime) {
  FOR_EACH_GLOBAL (variable, runtime)
    if (!LLVMIsGlobalConstant(variable))
      return false;
  FOR_EACH_FUNCTION (function, runtime)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        if (does_more_than_count(instruction))
          return false;
  return true;
}

void kit_rename_mentions(LLVMModuleRef module, const char *suffix) {
  static const char *const names[] = {THIS_TOOL, THIS_THREAD, COUNT_SITE, COUNT_LINES};
  Target target = target_of(module);
  FOR_EACH_IN_ARRAY (name, names)
    if (global_find(module, *name))
      global_rename(&target, global_find(module, *name), "%s%s", *name, suffix);
}

static LLVMTypeRef word_type(LLVMModuleRef module) {
  return LLVMIntPtrTypeInContext(LLVMGetModuleContext(module), LLVMGetModuleDataLayout(module));
}

static LLVMValueRef word(LLVMModuleRef module, uint64_t value) {
  return LLVMConstInt(word_type(module), value, false);
}

static LLVMValueRef or_null(LLVMModuleRef module, LLVMValueRef pointer) {
  return pointer ? pointer
                 : LLVMConstNull(LLVMPointerTypeInContext(LLVMGetModuleContext(module), 0));
}

static LLVMValueRef add_literal(LLVMModuleRef module, const char *name, LLVMValueRef value) {
  LLVMValueRef variable = variable_add_private(module, value, true);
  LLVMSetUnnamedAddress(variable, LLVMGlobalUnnamedAddr);
  ir_set_name(variable, name);
  return variable;
}

static LLVMValueRef add_bytes(LLVMModuleRef module, const char *name, const char *bytes,
                              size_t size) {
  return add_literal(module, name,
                     LLVMConstStringInContext2(LLVMGetModuleContext(module), bytes, size, true));
}

// Takes over `members`, and ends them with null.
static LLVMValueRef add_list(LLVMModuleRef module, const char *name, Values *members) {
  vector_push(members, or_null(module, NULL));
  LLVMValueRef list = LLVMConstStructInContext(LLVMGetModuleContext(module), members->items,
                                               (unsigned)members->count, false);
  vector_finish(members);
  return add_literal(module, name, list);
}

// Each executable or library gets one of these. It takes the place of a declaration of its name.
static LLVMValueRef define_hidden(LLVMModuleRef module, const char *name, const char *suffix,
                                  LLVMValueRef value) {
  Target target = target_of(module);
  LLVMValueRef declaration = kit_find(module, name, suffix),
               variable = LLVMAddGlobal(module, LLVMTypeOf(value), "");
  if (declaration) {
    LLVMReplaceAllUsesWith(declaration, variable);
    LLVMDeleteGlobal(declaration);
  }
  global_rename(&target, variable, "%s%s", name, suffix);
  LLVMSetInitializer(variable, value);
  LLVMSetVisibility(variable, LLVMHiddenVisibility);
  return variable;
}

static LLVMValueRef add_settings(LLVMModuleRef module, const Declarations *tool) {
  Values members = {0};
  FOR_EACH (setting, &tool->settings) {
    char *name = string_format("%s_%s", tool->name, setting->name);
    for (char *letter = name; *letter; letter++)
      *letter = (char)toupper((unsigned char)*letter);
    vector_push(&members, add_bytes(module, DEFAULT_PREFIX "setting", name, strlen(name) + 1));
    vector_push(&members, word(module, setting->type));
    vector_push(&members, setting->variable);
    free(name);
  }
  return members.count ? add_list(module, DEFAULT_PREFIX "settings", &members) : NULL;
}

static LLVMValueRef add_interceptors(LLVMModuleRef module, const Declarations *tool) {
  Values members = {0};
  FOR_EACH (interceptor, &tool->interceptors)
    vector_push(&members, *interceptor);
  return members.count ? add_list(module, DEFAULT_PREFIX "interceptors", &members) : NULL;
}

static LLVMValueRef add_symbolizer_path(LLVMModuleRef module) {
  char *path = installation_llvm_program("llvm-symbolizer");
  LLVMValueRef added = add_bytes(module, DEFAULT_PREFIX "symbolizer", path, strlen(path) + 1);
  free(path);
  return added;
}

// The column's position plus 1, or 0 for a null key.
static LLVMValueRef column_number(LLVMModuleRef module, const Declarations *tool, const char *key) {
  size_t number = key ? tool->columns.count : 0;
  while (number && !string_equals(tool->columns.items[number - 1], key))
    number--;
  return word(module, number);
}

static void list_for_early_start(LLVMValueRef tool, const char *suffix) {
  LLVMValueRef entry =
      define_hidden(LLVMGetGlobalParent(tool), DEFAULT_PREFIX "early", suffix, tool);
  LLVMSetSection(entry, KIT_EARLY_SECTION);
  global_keep_in_link(entry);
}

void kit_define_tool(LLVMModuleRef runtime, const Declarations *tool, const char *suffix) {
  LLVMValueRef guard = LLVMGetNamedGlobal(runtime, THIS_GUARD);
  if (guard) {
    LLVMSetInitializer(guard, LLVMConstNull(LLVMGlobalGetValueType(guard)));
    LLVMSetLinkage(guard, LLVMInternalLinkage);
  }
  if (!tool)
    return;
  // Like the tool's own static variables, this is shared where the dynamic linker can bind it.
  LLVMValueRef users = variable_add_private(runtime, word(runtime, 0), false);
  ir_set_name(users, "kit.users");
  Text shape = shape_build(tool);
  bool reads_stack = tool->services & USES_STACK;
  if (reads_stack)
    unwindable_gather_tool(runtime);
  LLVMValueRef members[] = {
      add_bytes(runtime, DEFAULT_PREFIX "shape", shape.data, shape.length),
      word(runtime, shape.length),
      word(runtime, tool->thread_state_size),
      or_null(runtime, tool->callbacks[ON_PROCESS_START]),
      or_null(runtime, tool->callbacks[ON_PROCESS_END]),
      or_null(runtime, tool->callbacks[ON_THREAD_START]),
      or_null(runtime, tool->callbacks[ON_THREAD_END]),
      or_null(runtime, tool->callbacks[ON_SAMPLE]),
      or_null(runtime, tool->callbacks[ON_ALLOCATE]),
      or_null(runtime, tool->callbacks[ON_FREE]),
      or_null(runtime, tool->callbacks[ON_LOST]),
      or_null(runtime, tool->callbacks[ON_ACQUIRE]),
      or_null(runtime, tool->callbacks[ON_RELEASE]),
      or_null(runtime, add_settings(runtime, tool)),
      users,
      define_hidden(runtime, DEFAULT_PREFIX "handle", suffix, or_null(runtime, NULL)),
      or_null(runtime, reads_stack ? unwindable_bound(runtime, "start") : NULL),
      or_null(runtime, reads_stack ? unwindable_bound(runtime, "stop") : NULL),
      or_null(runtime, reads_stack ? add_symbolizer_path(runtime) : NULL),
      column_number(runtime, tool, tool->level),
      column_number(runtime, tool, tool->peak),
      column_number(runtime, tool, tool->lost),
      word(runtime, tool->has_hooks),
      word(runtime, tool->traits),
      or_null(runtime, add_interceptors(runtime, tool)),
  };
  _Static_assert(sizeof members / sizeof *members == sizeof(KitTool) / sizeof(void *),
                 "KitTool has changed");
  text_finish(&shape);
  LLVMValueRef value =
      LLVMConstStructInContext(LLVMGetModuleContext(runtime), members, COUNT_OF(members), false);
  LLVMValueRef variable = define_hidden(runtime, THIS_TOOL, suffix, value);
  LLVMSetGlobalConstant(variable, true);
  if (tool->services & WATCHES_ALLOCATIONS)
    list_for_early_start(variable, suffix);
  LLVMSetThreadLocal(define_hidden(runtime, THIS_THREAD, suffix, word(runtime, 0)), true);
}

LLVMValueRef kit_declare_module(LLVMModuleRef program) {
  LLVMTypeRef pointer = LLVMPointerTypeInContext(LLVMGetModuleContext(program), 0);
  LLVMTypeRef members[] = {pointer, pointer, word_type(program), word_type(program),
                           pointer, pointer, word_type(program), word_type(program)};
  _Static_assert(sizeof members / sizeof *members == sizeof(KitModule) / sizeof(void *),
                 "KitModule has changed");
  return LLVMAddGlobal(
      program,
      LLVMStructTypeInContext(LLVMGetModuleContext(program), members, COUNT_OF(members), false),
      DEFAULT_PREFIX "module");
}

static LLVMValueRef add_spare_counters(LLVMModuleRef program, size_t count) {
  LLVMTypeRef type =
      LLVMArrayType2(LLVMInt64TypeInContext(LLVMGetModuleContext(program)), count + 1);
  LLVMValueRef spare = variable_add_private(program, LLVMConstNull(type), false);
  ir_set_name(spare, DEFAULT_PREFIX "spare_counters");
  LLVMSetAlignment(spare, 2 * BINDING_BIT);
  return spare;
}

static void announce(LLVMModuleRef program, LLVMValueRef variable) {
  LLVMContextRef context = LLVMGetModuleContext(program);
  LLVMTypeRef nothing = LLVMVoidTypeInContext(context), pointer = LLVMTypeOf(variable);
  LLVMValueRef constructor = function_add_internal(program, NULL, 0);
  ir_set_name(constructor, DEFAULT_PREFIX "add_module");
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(constructor));
  LLVMTypeRef type = LLVMFunctionType(nothing, &pointer, 1, false);
  LLVMBuildCall2(builder, type, function_declare(program, CORE_PREFIX "add_module", type),
                 &variable, 1, "");
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  LLVMValueRef stop =
      function_declare(program, CORE_PREFIX "stop", LLVMFunctionType(nothing, NULL, 0, false));
  structors_append(program, CONSTRUCTORS,
                   &(Structor){.priority = CORE_PRIORITY, .function = constructor}, 1);
  structors_append(program, DESTRUCTORS, &(Structor){.priority = CORE_PRIORITY, .function = stop},
                   1);
}

static LLVMValueRef add_table(LLVMModuleRef program, const ModuleContents *contents) {
  Text all = {0};
  text_append_bytes(&all, text_string(&contents->before_table), contents->before_table.length);
  text_append_bytes(&all, contents->table.data, contents->table.length);
  LLVMValueRef bytes = add_bytes(program, DEFAULT_PREFIX "count_table", all.data, all.length),
               offset = word(program, contents->before_table.length);
  text_finish(&all);
  return LLVMConstInBoundsGEP2(LLVMInt8TypeInContext(LLVMGetModuleContext(program)), bytes, &offset,
                               1);
}

void kit_define_module(LLVMValueRef variable, const ModuleContents *contents) {
  LLVMModuleRef program = LLVMGetGlobalParent(variable);
  const Text *table = &contents->table;
  Values list = {0};
  FOR_EACH (tool, &contents->tools)
    vector_push(&list, *tool);
  LLVMValueRef members[] = {
      add_list(program, DEFAULT_PREFIX "tools", &list),
      or_null(program, table->length ? add_table(program, contents) : NULL),
      word(program, table->length),
      word(program, contents->counter_count),
      or_null(program, table->length ? add_spare_counters(program, contents->counter_count) : NULL),
      or_null(program, contents->cache),
      word(program, contents->is_mixed),
      word(program, contents->is_early),
  };
  LLVMSetInitializer(
      variable, LLVMConstNamedStruct(LLVMGlobalGetValueType(variable), members, COUNT_OF(members)));
  LLVMSetLinkage(variable, LLVMPrivateLinkage);
  LLVMSetGlobalConstant(variable, true);
  announce(program, variable);
}

void kit_set_cache(LLVMValueRef variable, LLVMValueRef cache) {
  LLVMValueRef members[sizeof(KitModule) / sizeof(void *)];
  for (unsigned i = 0; i < COUNT_OF(members); i++)
    members[i] = LLVMGetAggregateElement(LLVMGetInitializer(variable), i);
  members[offsetof(KitModule, cache) / sizeof(void *)] = cache;
  LLVMSetInitializer(
      variable, LLVMConstNamedStruct(LLVMGlobalGetValueType(variable), members, COUNT_OF(members)));
}
