#include "cargo/uncompiled.h"

#include "ir/module.h"
#include "plan/uncompiled.h"
#include "support/file.h"
#include "support/output.h"
#include "support/process.h"

static bool chooses_output(const char *word) {
  static const char *const starts[] = {"--emit", "--json", "--error-format", "--out-dir",
                                       "-Clinker-plugin-lto"};
  FOR_EACH_IN_ARRAY (start, starts)
    if (string_starts_with(word, *start))
      return true;
  return false;
}

static Strings mapping_command(const Strings *rustc, const char *path) {
  Strings command = {0};
  for (size_t i = 0; i < rustc->count; i++)
    if (string_equals(rustc->items[i], "--out-dir"))
      i++;
    else if (!chooses_output(rustc->items[i]))
      strings_add(&command, rustc->items[i]);
  strings_add_words(&command,
                    "-Cinstrument-coverage -Cllvm-args=-enable-name-compression=false --out-dir");
  strings_add(&command, folder_for_temporaries());
  vector_push(&command, string_format("--emit=llvm-bc=%s", path));
  return command;
}

static bool write_stand_ins(LLVMModuleRef map, const char *path) {
  LLVMModuleRef module = ir_module_create_empty(LLVMGetTarget(map));
  LLVMSetDataLayout(module, LLVMGetDataLayoutStr(map));
  ir_module_allow_debug_info(module);
  bool is_whole = uncompiled_add_stand_ins(module, map);
  Text bitcode = ir_module_serialize(module, false);
  output_write(path, &bitcode);
  text_finish(&bitcode);
  LLVMContextDispose(LLVMGetModuleContext(module));
  return is_whole;
}

char *uncompiled_write(const Strings *rustc, const char *path) {
  char *map_path = path_join(folder_for_temporaries(), "map.bc"), *problem = NULL;
  Strings command = mapping_command(rustc, map_path);
  Text output = {0};
  if (process_run(&command, &output)) {
    problem = string_format("rustc -Cinstrument-coverage has failed:\n%s", text_string(&output));
  } else {
    Text bitcode = file_read(map_path);
    LLVMContextRef context = ir_context_create();
    if (!write_stand_ins(ir_module_parse(context, "rustc's coverage map", &bitcode), path))
      problem = string_copy("this rustc's coverage map has a form that is not known");
    LLVMContextDispose(context);
    text_finish(&bitcode);
  }
  text_finish(&output);
  strings_finish(&command);
  free(map_path);
  return problem;
}
