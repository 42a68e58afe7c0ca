// What a runtime's source declares with the macros of <instrumentor/tool.h>.
#ifndef LINK_DECLARATIONS_H
#define LINK_DECLARATIONS_H

#include "abi/kit.h"
#include "link/own_tables.h"
#include "link/runtime.h"

typedef enum { STAGE_ANY, STAGE_EARLY, STAGE_MID, STAGE_LATE, STAGE_COUNT } Stage;
#define STAGE_NAMES "early mid late"

// STAGE_ANY for null, or any other name.
Stage stage_named(const char *name);

// A macro with a name of its own, as the option in INSTRUMENTOR_OPTION, and its value.
typedef struct {
  char *name;
  // Null if the value is not a string.
  char *string;
  uint64_t number;
} Declared;

typedef VECTOR(Declared) DeclaredList;

typedef struct {
  char *name;
  SettingType type;
  LLVMValueRef variable;
} DeclaredSetting;

typedef struct {
  // Null unless the runtime is a tool.
  char *name;
  Strings columns, weight;
  char *label, *coverage;
  // The columns of INSTRUMENTOR_LEVEL and its name, and that of INSTRUMENTOR_ON_LOST; or null.
  char *level, *peak, *level_name, *lost;
  // As in ToolShape.
  unsigned services;
  // As in KitTool.
  unsigned traits;
  uint64_t thread_state_size;
  Stage stage;
  DeclaredList options, filters, units, mergings, means;
  OwnTables tables;
  // The constants of its interceptors, in the runtime's module.
  Values interceptors;
  bool has_experiments;
  // As in KitTool. Only its configs can say.
  bool has_hooks;
  VECTOR(DeclaredSetting) settings;
  // In the runtime's module.
  LLVMValueRef callbacks[CALLBACK_COUNT];
} Declarations;

bool module_declares_tool(LLVMModuleRef module);
// Takes them out of the runtime's module. Problems are fatal.
Declarations declarations_take(Runtime *runtime);
void declarations_finish(Declarations *declarations);
// For a tool's functions that are named as the C library's are.
void declarations_warn_of_namesakes(const Runtime *runtime);
// Whether the list has the first two of the words, as it must have those of a mean.
bool has_columns(const Strings *columns, const char *words);

#endif
