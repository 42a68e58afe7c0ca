// Where things come from in the source, and what they are called there.
#ifndef IR_LOCATIONS_H
#define IR_LOCATIONS_H

#include "ir/llvm.h"
#include "support/map.h"
#include "support/text.h"

// The strings belong to the locator, and equal strings are the same pointer.
typedef struct {
  const char *file, *function;
  unsigned line, column;
} SourcePlace;

// Start with only `module` set.
typedef struct {
  LLVMModuleRef module;
  StringMap strings;
  Map file_paths, scope_names, demangled_names;
  // From files to their lines, once those are needed.
  Map sources;
  VECTOR(Strings *) all_sources;
} Locator;

// `value` is an instruction, a function, a variable, or null for the module itself. After
// inlining, an instruction's location is in the function that it came from.
SourcePlace locate(Locator *locator, LLVMValueRef value);
// Of a DILocation and a DILocalVariable in the code of `function`.
SourcePlace locate_place(Locator *locator, LLVMMetadataRef place, LLVMValueRef function);
SourcePlace locate_local_variable(Locator *locator, LLVMMetadataRef variable,
                                  LLVMValueRef function);
// The variable's DIGlobalVariable, or null.
LLVMMetadataRef global_debug_variable(LLVMValueRef variable);
// The function's symbol name, as a string of the locator.
const char *locator_symbol(Locator *locator, LLVMValueRef function);
// `symbol` is a string of the locator, and so is the result.
const char *locator_demangle(Locator *locator, const char *symbol);
// The text of the place's line, or "" if that cannot be read.
const char *locator_source_line(Locator *locator, SourcePlace place);
// The source's character at the instruction's column, or 0 if that cannot be read.
char locator_character_at(Locator *locator, LLVMValueRef instruction);
// Whether the source has one of the words, which spaces separate, at the instruction's column.
bool locator_finds_word(Locator *locator, LLVMValueRef instruction, const char *words);
void locator_finish(Locator *locator);

// The operand of a metadata node, as a value; null if absent.
LLVMValueRef metadata_operand(LLVMValueRef node, unsigned index);
// A field that is no operand, as LLVM prints it, for the caller to free; null if absent.
char *metadata_field(LLVMContextRef context, LLVMMetadataRef node, const char *name);
// Of a lexical block; null for any other scope.
LLVMMetadataRef scope_parent(LLVMContextRef context, LLVMMetadataRef scope);
// The name that the debug info gives the function, without its scope, for the caller to free; null
// if it has none.
char *function_debug_name(LLVMValueRef function);
bool function_debug_name_starts_with(LLVMValueRef function, const char *start);
// 0 if it never returns.
unsigned function_line_of_return(LLVMValueRef function);
// A copy of a string operand, for the caller to free; null if absent or empty.
char *metadata_string_operand(LLVMValueRef node, unsigned index);

#endif
