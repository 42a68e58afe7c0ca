#include "ir/layout.h"

#include "build.h"
#include "ir/target.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/process.h"

#define LAYOUT_LINE "target datalayout = \""

// Asking LLVM itself would mean linking in every code generator.
static void ask_clang(LLVMModuleRef module, const char *triple) {
  Strings command = {0};
  vector_push(&command, installation_llvm_program("clang"));
  vector_push(&command, string_format("--target=%s", triple));
  strings_add_words(&command, "-w -nogpulib -S -emit-llvm -o - -x c /dev/null");
  Text output = {0};
  if (file_exists(command.items[0]) && process_run(&command, &output) == 0) {
    char *line = output.length ? strstr(output.data, LAYOUT_LINE) : NULL;
    if (line) {
      char *layout = line + strlen(LAYOUT_LINE);
      layout[strcspn(layout, "\"")] = '\0';
      LLVMSetDataLayout(module, layout);
    }
  }
  text_finish(&output);
  strings_finish(&command);
}

void layout_complete(LLVMModuleRef module) {
  const char *triple = target_of(module).triple;
  if (*LLVMGetDataLayoutStr(module))
    return;
  if (triples_are_compatible(triple, BUILD_HOST_TRIPLE))
    LLVMSetDataLayout(module, BUILD_HOST_LAYOUT);
  else
    ask_clang(module, triple);
}
