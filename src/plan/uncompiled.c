// The formats are those of LLVM's "Code Coverage Mapping Format", with compression turned off.
#include "plan/uncompiled.h"

#include "abi/leb128.h"
#include "ir/instructions.h"
#include "plan/marks.h"
#include "support/file.h"

#include <llvm-c/DebugInfo.h>

// The contents of the array that ends the variable.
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

// Clang lists variables, and puts a static function's file before its name.
static Strings read_listed_names(LLVMValueRef list) {
  Strings names = {0};
  for (unsigned i = 0; i < ir_operand_count(list); i++) {
    Bytes bytes = bytes_of(LLVMGetOperand(list, i));
    const unsigned char *colon = memrchr(bytes.next, ':', (size_t)(bytes.end - bytes.next)),
                        *start = colon ? colon + 1 : bytes.next;
    vector_push(&names, string_copy_bytes((const char *)start, (size_t)(bytes.end - start)));
  }
  return names;
}

static Strings read_names(LLVMModuleRef map) {
  LLVMValueRef list = LLVMGetNamedGlobal(map, "__llvm_coverage_names");
  if (list)
    return read_listed_names(LLVMGetInitializer(list));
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
  // The lines of each of those, once they are needed.
  VECTOR(Strings) sources;
} StandIns;

// Without its indentation. A line that cannot be read is taken for code.
static const char *source_line(StandIns *stand_ins, size_t file, unsigned number) {
  while (stand_ins->sources.count <= file)
    vector_push(&stand_ins->sources, (Strings){0});
  Strings *source = &stand_ins->sources.items[file];
  if (!source->count) {
    char *path = path_join(stand_ins->files.items[0], stand_ins->files.items[file]);
    *source = file_numbered_lines(path);
    free(path);
  }
  const char *line = number < source->count ? source->items[number] : ";";
  return line + strspn(line, " \t");
}

// A macro's code counts at the line that uses it, of which the map says nothing.
static bool is_in_macro(StandIns *stand_ins, size_t file, unsigned number) {
  return *source_line(stand_ins, file, number) == '#' ||
         string_ends_with(source_line(stand_ins, file, number - 1), "\\");
}

// Clang gives one region for the whole body.
static bool has_code(const char *line) {
  return line[strspn(line, "{} ")] && *line != '#' && !string_starts_with(line, "//") &&
         !string_starts_with(line, "/*") && !string_starts_with(line, "* ") &&
         !string_is_one_of(line, "* */");
}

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
static void add_stand_in(StandIns *stand_ins, const char *name, Bytes mapping) {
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
    if (is_in_macro(stand_ins, file, first))
      break;
    scope = scope ? scope : begin_stand_in(stand_ins, name, stand_ins->files.items[file], first);
    for (unsigned line = first; line <= last; line++) {
      if (line != first && line != last && !has_code(source_line(stand_ins, file, line)))
        continue;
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

static Values unused_records(LLVMModuleRef map) {
  Values unused = {0};
  FOR_EACH_GLOBAL (record, map)
    if (string_starts_with(ir_name(record), "__covrec_") && !string_ends_with(ir_name(record), "u"))
      vector_push(&unused, record);
  return unused;
}

static void finish(StandIns *stand_ins) {
  FOR_EACH (lines, &stand_ins->sources)
    strings_finish(lines);
  vector_finish(&stand_ins->sources);
  strings_finish(&stand_ins->files);
  LLVMDisposeBuilder(stand_ins->builder);
  LLVMDisposeDIBuilder(stand_ins->debug);
}

bool uncompiled_add_stand_ins(LLVMModuleRef module, LLVMModuleRef map) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  Values unused = unused_records(map);
  Strings names = read_names(map);
  bool has_names = names.count >= unused.count;
  if (has_names && unused.count) {
    StandIns stand_ins = {module, context, LLVMCreateDIBuilder(module),
                          LLVMCreateBuilderInContext(context), .files = read_files(map)};
    LLVMDIBuilderCreateCompileUnit(
        stand_ins.debug, LLVMDWARFSourceLanguageC, file_named(&stand_ins, "uncompiled"), "", 0,
        false, "", 0, 0, "", 0, LLVMDWARFEmissionLineTablesOnly, 0, false, false, "", 0, "", 0);
    // The names of the unused functions come last, in the order of their records.
    for (size_t i = 0; i < unused.count; i++)
      add_stand_in(&stand_ins, names.items[names.count - unused.count + i],
                   bytes_of(unused.items[i]));
    LLVMDIBuilderFinalize(stand_ins.debug);
    finish(&stand_ins);
  }
  strings_finish(&names);
  vector_finish(&unused);
  return has_names;
}
