#include "ir/module.h"

#include "ir/attributes.h"
#include "ir/compat.h"
#include "ir/instructions.h"
#include "ir/locations.h"
#include "ir/sniff.h"
#include "support/diagnostic.h"
#include "support/encoding.h"
#include "support/guard.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>

#define MAKE_BITCODE "Make bitcode with: clang-%u -c -emit-llvm FILE.c -o FILE.bc"
#define DAMAGED "the file is damaged, or is not valid LLVM IR"

static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *unused) {
  (void)unused;
  LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(diagnostic);
  if (severity != LLVMDSError && severity != LLVMDSWarning)
    return;
  char *description = LLVMGetDiagInfoDescription(diagnostic);
  diagnose(severity == LLVMDSError ? SEVERITY_ERROR : SEVERITY_WARNING, "%s", description);
  LLVMDisposeMessage(description);
}

LLVMContextRef ir_context_create(void) {
  static bool is_initialised;
  if (!is_initialised) {
    is_initialised = true;
    LLVMInstallFatalErrorHandler(guard_fail);
    // The upgrade hides a verifier run inside the parser, which aborts on invalid IR.
    const char *const arguments[] = {"instrumentor", "-disable-auto-upgrade-debug-info"};
    LLVMParseCommandLineOptions(COUNT_OF(arguments), arguments, NULL);
  }
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, on_diagnostic, NULL);
  return context;
}

LLVMModuleRef ir_module_create_empty(const char *triple) {
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("the program", ir_context_create());
  LLVMSetTarget(module, triple);
  return module;
}

static bool has_flag(LLVMModuleRef module, const char *key) {
  return LLVMGetModuleFlag(module, key, strlen(key));
}

bool ir_module_is_for_library(LLVMModuleRef module) {
  return has_flag(module, "PIC Level") && !has_flag(module, "PIE Level");
}

bool ir_module_flag_is_on(LLVMModuleRef module, const char *key) {
  LLVMMetadataRef flag = LLVMGetModuleFlag(module, key, strlen(key));
  LLVMValueRef value =
      flag ? metadata_operand(LLVMMetadataAsValue(LLVMGetModuleContext(module), flag), 0) : NULL;
  return value && LLVMIsAConstantInt(value) && !LLVMIsNull(value);
}

void ir_module_allow_debug_info(LLVMModuleRef module) {
  static const char key[] = "Debug Info Version";
  LLVMValueRef version = LLVMConstInt(LLVMInt32TypeInContext(LLVMGetModuleContext(module)),
                                      LLVMDebugMetadataVersion(), false);
  if (!has_flag(module, key))
    LLVMAddModuleFlag(module, LLVMModuleFlagBehaviorWarning, key, strlen(key),
                      LLVMValueAsMetadata(version));
}

static _Noreturn void reject(const char *name, const Text *contents, char *message) {
  unsigned version = ir_llvm_major_version();
  // LLVM writes "NAME:LINE:COLUMN: error: what".
  char *label = strstr(message, " error: ");
  if (label)
    memmove(label, label + strlen(" error:"), strlen(label + strlen(" error:")) + 1);
  if (sniff_is_bitcode(contents))
    fatal("%sThe bitcode is truncated or damaged. Generate it again.", message);
  const char *kind = sniff_foreign_kind(name, contents);
  if (kind || strlen(contents->data) != contents->length)
    fatal("%s: this is %s, not LLVM bitcode or IR\n" MAKE_BITCODE, name,
          kind ? kind : "a binary file", version);
  fatal("%sThis is not valid IR for LLVM %u. " MAKE_BITCODE, message, version, version);
}

LLVMModuleRef ir_module_parse(LLVMContextRef context, const char *name, Text *contents) {
  unsigned version = ir_llvm_major_version();
  if (!sniff_is_bitcode(contents))
    encoding_to_utf8(contents);
  else if (sniff_producer_version(contents) > version)
    fatal("%s: this bitcode is from LLVM %u, which is newer than the LLVM %u that instrumentor "
          "was built with\n" MAKE_BITCODE,
          name, sniff_producer_version(contents), version, version);
  // LLVM would take this for a module with nothing in it.
  if (strspn(contents->data, " \t\r\n") == contents->length)
    fatal("%s: the file is empty\n" MAKE_BITCODE, name, version);
  if (!contents->data[0])
    fatal("%s: this is a binary file, not LLVM bitcode or IR\n" MAKE_BITCODE, name, version);

  guard_describe(name, "LLVM's reader gave up: " DAMAGED "\n  Generate it again.");
  guard_limit_resources(contents->length);
  char *message = NULL;
  LLVMModuleRef module = ir_parse(context, name, contents->data, contents->length, &message);
  guard_lift_limits();
  if (!module)
    reject(name, contents, message);
  // The identifier is the input's path, which must not show in the output.
  char *source = string_copy(ir_source_name(module));
  LLVMSetModuleIdentifier(module, source, strlen(source));
  free(source);
  return module;
}

static void ignore_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context) {
  (void)diagnostic, (void)context;
}

LLVMContextRef ir_context_create_silent(void) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, ignore_diagnostic, NULL);
  return context;
}

char *ir_bitcode_triple(const char *bytes, size_t length) {
  LLVMContextRef context = ir_context_create_silent();
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bytes, length, "", false);
  LLVMModuleRef module;
  char *triple = NULL;
  // The module takes the buffer over.
  if (LLVMGetBitcodeModuleInContext2(context, buffer, &module))
    LLVMDisposeMemoryBuffer(buffer);
  else
    triple = string_copy(LLVMGetTarget(module));
  LLVMContextDispose(context);
  return triple;
}

char *ir_module_find_defect(LLVMModuleRef module) {
  enum { LONGEST_REPORT = 1500 };
  char *message = NULL;
  Text defect = {0};
  if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message)) {
    FOR_EACH_FUNCTION (function, module)
      if (!LLVMIsDeclaration(function) && LLVMVerifyFunction(function, LLVMReturnStatusAction)) {
        text_printf(&defect, "in function '%s': ", ir_name(function));
        break;
      }
    text_printf(&defect, "%.*s", LONGEST_REPORT, message);
    if (!string_ends_with(defect.data, "\n"))
      text_append(&defect, "\n");
  }
  LLVMDisposeMessage(message);
  return defect.data;
}

void ir_module_verify_input(LLVMModuleRef module, const char *name) {
  guard_describe(name, "LLVM's verifier gave up: " DAMAGED "\n  Generate it again.");
  char *defect = ir_module_find_defect(module);
  if (defect)
    fatal("%s: the input is not valid IR; it does not verify: %s"
          "Mend it, or the program that produced it.",
          name, defect);
}

void ir_module_run_passes(LLVMModuleRef module, const char *pipeline) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(module, pipeline, NULL, options);
  if (error)
    guard_fail(LLVMGetErrorMessage(error));
  LLVMDisposePassBuilderOptions(options);
}

static void withhold_inlining(LLVMValueRef holder, Values *withheld) {
  if (!attribute_is_set(holder, ON_FUNCTION, "alwaysinline"))
    return;
  attribute_remove(holder, ON_FUNCTION, "alwaysinline");
  vector_push(withheld, holder);
}

void ir_module_inline_some(LLVMModuleRef module, bool (*is_chosen)(LLVMValueRef function)) {
  Values withheld = {0};
  FOR_EACH_FUNCTION (function, module) {
    if (LLVMIsDeclaration(function) || is_chosen(function))
      continue;
    withhold_inlining(function, &withheld);
    // A function with the attribute `flatten` has it on its calls.
    FOR_EACH_USE (use, function)
      if (use_is_callee(use) && !is_chosen(ir_function_of(LLVMGetUser(use))))
        withhold_inlining(LLVMGetUser(use), &withheld);
  }
  ir_module_run_passes(module, "always-inline");
  FOR_EACH (function, &withheld)
    attribute_add(*function, ON_FUNCTION, "alwaysinline");
  vector_finish(&withheld);
}

void ir_module_link(LLVMModuleRef destination, LLVMModuleRef source, const char *source_name) {
  if (LLVMLinkModules2(destination, source))
    fatal("%s: cannot be linked in\nMend the conflict that is named above.", source_name);
}

// LLVM-C cannot remove named metadata, but in text each is one line.
LLVMModuleRef ir_module_copy_without_flags(LLVMModuleRef module, LLVMContextRef context) {
  static const char *const dropped[] = {"\n!llvm.module.flags = ", "\n!llvm.ident = "};
  char *text = LLVMPrintModuleToString(module), *message = NULL;
  FOR_EACH_IN_ARRAY (start, dropped) {
    char *line = strstr(text, *start);
    if (line)
      line[1] = ';';
  }
  LLVMModuleRef copy = ir_parse(context, ir_source_name(module), text, strlen(text), &message);
  if (!copy)
    guard_fail(message);
  LLVMDisposeMessage(text);
  return copy;
}

Text ir_module_serialize(LLVMModuleRef module, bool as_text) {
  Text result = {0};
  if (as_text) {
    char *text = LLVMPrintModuleToString(module);
    text_append(&result, text);
    LLVMDisposeMessage(text);
  } else {
    LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(module);
    text_append_bytes(&result, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
  }
  return result;
}
