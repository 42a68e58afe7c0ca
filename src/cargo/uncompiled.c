// The formats are those of LLVM's "Code Coverage Mapping Format", with compression turned off.
#include "cargo/uncompiled.h"

#include "abi/leb128.h"
#include "ir/module.h"
#include "plan/marks.h"
#include "support/file.h"
#include "support/output.h"
#include "support/process.h"

#include <llvm-c/DebugInfo.h>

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

// Those of the array that ends the variable.
static Bytes bytes_of(LLVMValueRef variable) {
  LLVMValueRef value = variable ? LLVMGetInitializer(variable) : NULL;
  if (value && LLVMIsAConstantStruct(value))
    value = LLVMGetOperand(value, (unsigned)LLVMGetNumOperands(value) - 1);
  size_t length = 0;
  const char *bytes =
      value && LLVMIsAConstantDataArray(value) ? LLVMGetAsString(value, &length) : "";
  return (Bytes){(const unsigned char *)bytes, (const unsigned char *)bytes + length};
}

static void skip_numbers(Bytes *bytes, uint64_t count) {
  while (count-- && bytes_remain(bytes))
    bytes_read_number(bytes);
}

// The first is the folder that the others are relative to.
static Strings read_files(LLVMModuleRef map) {
  Bytes bytes = bytes_of(LLVMGetNamedGlobal(map, "__llvm_coverage_mapping"));
  Strings files = {0};
  for (skip_numbers(&bytes, 3); bytes_remain(&bytes);) {
    uint64_t length = bytes_read_number(&bytes);
    if (length > (uint64_t)(bytes.end - bytes.next))
      break;
    vector_push(&files, string_copy_bytes((const char *)bytes.next, length));
    bytes.next += length;
  }
  return files;
}

static Strings read_names(LLVMModuleRef map) {
  Bytes bytes = bytes_of(LLVMGetNamedGlobal(map, "__llvm_prf_nm"));
  skip_numbers(&bytes, 2);
  char *all = string_copy_bytes((const char *)bytes.next, (size_t)(bytes.end - bytes.next));
  Strings names = strings_split(all, "\1");
  free(all);
  return names;
}

typedef struct {
  LLVMModuleRef module;
  LLVMContextRef context;
  LLVMDIBuilderRef debug;
  LLVMBuilderRef builder;
  Strings files;
} StandIns;

static LLVMMetadataRef file_named(const StandIns *stand_ins, const char *name) {
  const char *folder = stand_ins->files.count ? stand_ins->files.items[0] : "";
  return LLVMDIBuilderCreateFile(stand_ins->debug, name, strlen(name), folder, strlen(folder));
}

static LLVMMetadataRef begin_stand_in(const StandIns *stand_ins, const char *name, const char *path,
                                      unsigned line) {
  LLVMValueRef function =
      LLVMAddFunction(stand_ins->module, name,
                      LLVMFunctionType(LLVMVoidTypeInContext(stand_ins->context), NULL, 0, false));
  LLVMSetLinkage(function, LLVMInternalLinkage);
  LLVMAddTargetDependentFunctionAttr(function, UNCOMPILED_ATTRIBUTE, "");
  LLVMMetadataRef file = file_named(stand_ins, path),
                  type = LLVMDIBuilderCreateSubroutineType(stand_ins->debug, file, NULL, 0,
                                                           LLVMDIFlagZero),
                  scope = LLVMDIBuilderCreateFunction(stand_ins->debug, file, name, strlen(name),
                                                      "", 0, file, line, type, true, true, line,
                                                      LLVMDIFlagZero, false);
  LLVMSetSubprogram(function, scope);
  LLVMPositionBuilderAtEnd(stand_ins->builder,
                           LLVMAppendBasicBlockInContext(stand_ins->context, function, ""));
  return scope;
}

// It has one instruction for each line of a region. The regions of an unused function have no
// counters.
static void add_stand_in(const StandIns *stand_ins, const char *name, Bytes mapping) {
  uint64_t file_count = bytes_read_number(&mapping), file = bytes_read_number(&mapping);
  skip_numbers(&mapping, file_count - 1);
  skip_numbers(&mapping, 2 * bytes_read_number(&mapping));
  LLVMMetadataRef scope = NULL;
  unsigned first = 0;
  for (uint64_t regions = file < stand_ins->files.count ? bytes_read_number(&mapping) : 0;
       regions && bytes_remain(&mapping) && !bytes_read_number(&mapping); regions--) {
    first += (unsigned)bytes_read_number(&mapping);
    skip_numbers(&mapping, 1);
    unsigned last = first + (unsigned)bytes_read_number(&mapping);
    skip_numbers(&mapping, 1);
    scope = scope ? scope : begin_stand_in(stand_ins, name, stand_ins->files.items[file], first);
    for (unsigned line = first; line <= last; line++) {
      LLVMSetCurrentDebugLocation2(
          stand_ins->builder,
          LLVMDIBuilderCreateDebugLocation(stand_ins->context, line, 0, scope, NULL));
      LLVMBuildFreeze(stand_ins->builder, LLVMConstNull(LLVMInt8TypeInContext(stand_ins->context)),
                      "");
    }
  }
  if (scope)
    LLVMBuildRetVoid(stand_ins->builder);
}

// The names of the unused functions come last, in the order of their records.
static bool add_stand_ins(const StandIns *stand_ins, LLVMModuleRef map) {
  Values unused = {0};
  FOR_EACH_GLOBAL (record, map)
    if (string_starts_with(ir_name(record), "__covrec_") && !string_ends_with(ir_name(record), "u"))
      vector_push(&unused, record);
  Strings names = read_names(map);
  bool has_names = names.count >= unused.count;
  for (size_t i = 0; has_names && i < unused.count; i++)
    add_stand_in(stand_ins, names.items[names.count - unused.count + i], bytes_of(unused.items[i]));
  strings_finish(&names);
  vector_finish(&unused);
  return has_names;
}

static bool write_stand_ins(LLVMModuleRef map, const char *path) {
  LLVMModuleRef module = ir_module_create_empty(LLVMGetTarget(map));
  LLVMContextRef context = LLVMGetModuleContext(module);
  StandIns stand_ins = {module, context, LLVMCreateDIBuilder(module),
                        LLVMCreateBuilderInContext(context), read_files(map)};
  LLVMSetDataLayout(module, LLVMGetDataLayoutStr(map));
  ir_module_allow_debug_info(module);
  LLVMDIBuilderCreateCompileUnit(stand_ins.debug, LLVMDWARFSourceLanguageRust,
                                 file_named(&stand_ins, "uncompiled"), "", 0, false, "", 0, 0, "",
                                 0, LLVMDWARFEmissionLineTablesOnly, 0, false, false, "", 0, "", 0);
  bool is_whole = add_stand_ins(&stand_ins, map);
  LLVMDIBuilderFinalize(stand_ins.debug);
  Text bitcode = ir_module_serialize(module, false);
  output_write(path, &bitcode);
  text_finish(&bitcode);
  strings_finish(&stand_ins.files);
  LLVMDisposeBuilder(stand_ins.builder);
  LLVMDisposeDIBuilder(stand_ins.debug);
  LLVMContextDispose(context);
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
