// Which modules, functions and globals a config applies to. Each answer is the reason for passing
// something over, or null.
#ifndef PLAN_SELECT_H
#define PLAN_SELECT_H

#include "ir/llvm.h"
#include "plan/plan.h"

// Fills in what the module's annotations say about its functions.
void select_scan_annotations(Plan *plan);

const char *select_module(const Config *config, LLVMModuleRef module);
const char *select_function(Plan *plan, const Config *config, LLVMValueRef function);
// Whether the variable belongs to the program, rather than to the compiler or the runtime.
bool select_is_program_variable(const Config *config, LLVMValueRef variable);
// Whether a sanitizer or a coverage pass added the symbol.
bool select_is_from_other_instrumentation(LLVMValueRef global);

bool function_is_unsplit_coroutine(LLVMValueRef function);

#endif
