// What a module needs around the tools that it has: a KitTool for each, and a KitModule.
#ifndef LINK_KIT_H
#define LINK_KIT_H

#include "link/declarations.h"

// Each tool has its own of these names from <instrumentor/tool.h>.
#define THIS_TOOL DEFAULT_PREFIX "this_tool"
#define THIS_THREAD DEFAULT_PREFIX "this_thread"
#define COUNT_SITE DEFAULT_PREFIX "count_site"
#define COUNT_LINES DEFAULT_PREFIX "count_lines"

// Gives a module's mentions of those names the tool's suffix.
void kit_rename_mentions(LLVMModuleRef module, const char *suffix);
// Defines what the tool's runtime mentions, in that runtime's module. A null `tool` has only a
// guard.
void kit_define_tool(LLVMModuleRef runtime, const Declarations *tool, const char *suffix);
// Whether this is some tool's COUNT_SITE or COUNT_LINES.
bool kit_is_counter(LLVMValueRef function);
// Whether the runtime has no state, and calls nothing but those.
bool kit_only_counts(LLVMModuleRef runtime);
// The symbol that has such a name and suffix, or null.
LLVMValueRef kit_find(LLVMModuleRef module, const char *name, const char *suffix);

// See KitModule.
typedef struct {
  Values tools;
  // `before_table` is put just before the count table, and makes a listing of it.
  Text before_table, table;
  size_t counter_count;
  LLVMValueRef cache;
  bool is_mixed, is_early;
} ModuleContents;

// A KitModule, which is made before its table is known.
LLVMValueRef kit_declare_module(LLVMModuleRef program);
// Fills it in, and has it announced to the core. `table` may be empty.
void kit_define_module(LLVMValueRef variable, const ModuleContents *contents);
void kit_set_cache(LLVMValueRef variable, LLVMValueRef cache);

#endif
