#include "ir/globals.h"

#include "ir/attributes.h"
#include "ir/instructions.h"

#include <llvm-c/Comdat.h>

bool global_is_local(LLVMValueRef global) {
  LLVMLinkage linkage = LLVMGetLinkage(global);
  return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

bool global_is_defined_here(LLVMValueRef global) {
  return !LLVMIsDeclaration(global) && LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage;
}

bool global_is_sole_definition(LLVMValueRef global) {
  return !LLVMIsDeclaration(global) &&
         (global_is_local(global) || LLVMGetLinkage(global) == LLVMExternalLinkage);
}

LLVMValueRef global_find(LLVMModuleRef module, const char *name) {
  LLVMValueRef candidates[] = {
      LLVMGetNamedFunction(module, name),
      LLVMGetNamedGlobal(module, name),
      LLVMGetNamedGlobalAlias(module, name, strlen(name)),
      LLVMGetNamedGlobalIFunc(module, name, strlen(name)),
  };
  FOR_EACH_IN_ARRAY (candidate, candidates)
    if (*candidate)
      return *candidate;
  return NULL;
}

Values module_symbols(LLVMModuleRef module) {
  Values symbols = {0};
  FOR_EACH_FUNCTION (function, module)
    vector_push(&symbols, function);
  FOR_EACH_GLOBAL (variable, module)
    vector_push(&symbols, variable);
  return symbols;
}

LLVMValueRef constant_without_casts(LLVMValueRef constant) {
  while (LLVMIsAConstantExpr(constant) || LLVMIsAGlobalAlias(constant))
    constant = LLVMGetOperand(constant, 0);
  return constant;
}

LLVMValueRef ifunc_resolver(LLVMValueRef ifunc) {
  return LLVMIsAFunction(constant_without_casts(LLVMGetGlobalIFuncResolver(ifunc)));
}

const char *variable_string(LLVMValueRef variable) {
  LLVMValueRef contents = LLVMGetInitializer(variable);
  if (contents && LLVMIsAConstantAggregateZero(contents))
    return "";
  if (!contents || !LLVMIsAConstantDataArray(contents) || !LLVMIsConstantString(contents))
    return NULL;
  size_t length;
  const char *bytes = LLVMGetAsString(contents, &length);
  return bytes[length - 1] == '\0' ? bytes : NULL;
}

LLVMValueRef constant_base(const Target *target, LLVMValueRef address, uint64_t *offset) {
  for (*offset = 0; LLVMIsAConstantExpr(address); address = LLVMGetOperand(address, 0)) {
    LLVMOpcode opcode = LLVMGetConstOpcode(address);
    if (opcode != LLVMAddrSpaceCast &&
        (opcode != LLVMGetElementPtr || !gep_add_offset(target, address, offset)))
      return NULL;
  }
  return LLVMIsAGlobalValue(address);
}

void global_rename(const Target *target, LLVMValueRef global, const char *format, ...) {
  Text name = {0};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&name, format, arguments);
  va_end(arguments);
  for (char *letter = name.data; target->is_nvptx && *letter; letter++)
    if (!is_word_letter(*letter))
      *letter = '$';
  ir_set_name(global, name.data);
  text_finish(&name);
}

void global_make_mergeable(const Target *target, LLVMValueRef global, LLVMLinkage linkage) {
  LLVMSetLinkage(global, linkage);
  if (target->has_comdats)
    LLVMSetComdat(global, LLVMGetOrInsertComdat(LLVMGetGlobalParent(global), ir_name(global)));
}

// LLVM-C cannot clear dso_local, so the variable is made again.
LLVMValueRef variable_make_preemptible(LLVMValueRef variable) {
  LLVMValueRef successor =
      LLVMAddGlobalInAddressSpace(LLVMGetGlobalParent(variable), LLVMGlobalGetValueType(variable),
                                  "", ir_address_space(variable));
  LLVMSetInitializer(successor, LLVMGetInitializer(variable));
  LLVMSetGlobalConstant(successor, LLVMIsGlobalConstant(variable));
  LLVMSetThreadLocalMode(successor, LLVMGetThreadLocalMode(variable));
  LLVMSetExternallyInitialized(successor, LLVMIsExternallyInitialized(variable));
  LLVMSetAlignment(successor, LLVMGetAlignment(variable));
  if (LLVMGetSection(variable))
    LLVMSetSection(successor, LLVMGetSection(variable));
  char *name = string_copy(ir_name(variable));
  LLVMReplaceAllUsesWith(variable, successor);
  LLVMDeleteGlobal(variable);
  ir_set_name(successor, name);
  free(name);
  return successor;
}

// A list's type holds its length, so it grows by being made again.
static LLVMValueRef add_list(LLVMModuleRef module, const char *name, Values *entries) {
  LLVMValueRef array =
      LLVMConstArray2(LLVMTypeOf(entries->items[0]), entries->items, entries->count);
  LLVMValueRef variable = LLVMAddGlobal(module, LLVMTypeOf(array), name);
  LLVMSetInitializer(variable, array);
  LLVMSetLinkage(variable, LLVMAppendingLinkage);
  vector_finish(entries);
  return variable;
}

static Values take_list(LLVMModuleRef module, const char *name) {
  Values entries = {0};
  LLVMValueRef variable = LLVMGetNamedGlobal(module, name);
  LLVMValueRef array = variable ? LLVMGetInitializer(variable) : NULL;
  for (unsigned i = 0; array && i < LLVMGetArrayLength2(LLVMTypeOf(array)); i++)
    vector_push(&entries, LLVMGetAggregateElement(array, i));
  if (variable)
    LLVMDeleteGlobal(variable);
  return entries;
}

// An entry for another address space is a cast, which knows no module.
static void add_to_used(LLVMModuleRef module, const char *name, const LLVMValueRef *globals,
                        size_t count) {
  Values kept = take_list(module, name);
  LLVMTypeRef type = kept.count ? LLVMTypeOf(kept.items[0])
                                : LLVMPointerTypeInContext(LLVMGetModuleContext(module), 0);
  for (size_t i = 0; i < count; i++)
    vector_push(&kept, LLVMConstPointerCast(globals[i], type));
  LLVMSetSection(add_list(module, name, &kept), "llvm.metadata");
}

void globals_keep(const LLVMValueRef *globals, size_t count) {
  add_to_used(LLVMGetGlobalParent(*globals), "llvm.compiler.used", globals, count);
}

void globals_release(LLVMModuleRef module, const Map *globals) {
  Values kept = take_list(module, "llvm.compiler.used"), left = {0};
  FOR_EACH (global, &kept)
    if (!map_get(globals, *global))
      vector_push(&left, *global);
  if (left.count)
    add_to_used(module, "llvm.compiler.used", left.items, left.count);
  vector_finish(&kept);
  vector_finish(&left);
}

void global_keep_in_link(LLVMValueRef global) {
  add_to_used(LLVMGetGlobalParent(global), "llvm.used", &global, 1);
}

LLVMValueRef variable_add_private(LLVMModuleRef module, LLVMValueRef initializer,
                                  bool is_constant) {
  LLVMValueRef variable = LLVMAddGlobal(module, LLVMTypeOf(initializer), "");
  LLVMSetInitializer(variable, initializer);
  LLVMSetLinkage(variable, LLVMPrivateLinkage);
  LLVMSetGlobalConstant(variable, is_constant);
  return variable;
}

LLVMValueRef function_declare(LLVMModuleRef module, const char *name, LLVMTypeRef type) {
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  if (!function) {
    function = LLVMAddFunction(module, name, type);
    attribute_add(function, ON_FUNCTION, "nounwind");
  }
  return function;
}

LLVMValueRef function_add_internal(LLVMModuleRef module, LLVMTypeRef *parameters, unsigned count) {
  LLVMTypeRef nothing = LLVMVoidTypeInContext(LLVMGetModuleContext(module));
  return function_add_internal_of_type(module, LLVMFunctionType(nothing, parameters, count, false));
}

LLVMValueRef function_add_internal_of_type(LLVMModuleRef module, LLVMTypeRef type) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMValueRef function = LLVMAddFunction(module, "", type);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  attribute_add(function, ON_FUNCTION, "nounwind");
  attribute_add(function, ON_FUNCTION, "disable_sanitizer_instrumentation");
  LLVMAppendBasicBlockInContext(context, function, "");
  return function;
}

LLVMValueRef function_with_fewest_features(LLVMModuleRef module) {
  LLVMValueRef model = NULL;
  size_t shortest = SIZE_MAX;
  FOR_EACH_FUNCTION (function, module) {
    if (LLVMIsDeclaration(function) || !attribute_string(function, "target-cpu"))
      continue;
    const char *features = attribute_string(function, "target-features");
    size_t length = features ? strlen(features) : 0;
    if (length < shortest) {
      shortest = length;
      model = function;
    }
  }
  return model;
}

void function_adopt_fewest_features(LLVMValueRef function) {
  LLVMValueRef model = function_with_fewest_features(LLVMGetGlobalParent(function));
  if (model)
    attributes_copy_target(model, function);
}

Structors structors_take(LLVMModuleRef module, const char *list) {
  Structors structors = {0};
  Values entries = take_list(module, list);
  FOR_EACH (entry, &entries)
    vector_push(&structors,
                (Structor){(unsigned)LLVMConstIntGetZExtValue(LLVMGetAggregateElement(*entry, 0)),
                           LLVMGetAggregateElement(*entry, 1), LLVMGetAggregateElement(*entry, 2)});
  vector_finish(&entries);
  return structors;
}

void structors_append(LLVMModuleRef module, const char *list, const Structor *added, size_t count) {
  if (!count)
    return;
  LLVMContextRef context = LLVMGetModuleContext(module);
  Values entries = take_list(module, list);
  LLVMTypeRef types[] = {LLVMInt32TypeInContext(context), LLVMTypeOf(added->function),
                         LLVMPointerTypeInContext(context, 0)};
  LLVMTypeRef type = entries.count
                         ? LLVMTypeOf(entries.items[0])
                         : LLVMStructTypeInContext(context, types, COUNT_OF(types), false);
  LLVMGetStructElementTypes(type, types);
  for (size_t i = 0; i < count; i++) {
    LLVMValueRef fields[] = {LLVMConstInt(types[0], added[i].priority, false),
                             LLVMConstPointerCast(added[i].function, types[1]),
                             added[i].key ? LLVMConstPointerCast(added[i].key, types[2])
                                          : LLVMConstNull(types[2])};
    vector_push(&entries, LLVMConstNamedStruct(type, fields, COUNT_OF(fields)));
  }
  add_list(module, list, &entries);
}
