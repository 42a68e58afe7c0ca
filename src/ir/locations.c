#include "ir/locations.h"

#include "ir/demangle.h"
#include "support/file.h"

// The positions of operands, which LLVM-C has no getters for.
enum { SCOPE_PARENT = 1, SUBPROGRAM_NAME = 2, SUBPROGRAM_LINKAGE_NAME = 3 };

LLVMValueRef metadata_operand(LLVMValueRef node, unsigned index) {
  return node && index < LLVMGetMDNodeNumOperands(node) ? LLVMGetOperand(node, index) : NULL;
}

char *metadata_string_operand(LLVMValueRef node, unsigned index) {
  LLVMValueRef operand = metadata_operand(node, index);
  unsigned length = 0;
  const char *bytes = operand ? LLVMGetMDString(operand, &length) : NULL;
  return length ? string_copy_bytes(bytes, length) : NULL;
}

char *function_debug_name(LLVMValueRef function) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  return subprogram ? metadata_string_operand(
                          LLVMMetadataAsValue(ir_context_of(function), subprogram), SUBPROGRAM_NAME)
                    : NULL;
}

bool function_debug_name_starts_with(LLVMValueRef function, const char *start) {
  char *name = function_debug_name(function);
  bool does = name && string_starts_with(name, start);
  free(name);
  return does;
}

unsigned function_line_of_return(LLVMValueRef function) {
  FOR_EACH_BLOCK (block, function)
    if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
      return LLVMGetDebugLocLine(LLVMGetBasicBlockTerminator(block));
  return 0;
}

// LLVM-C has getters for only a few.
char *metadata_field(LLVMContextRef context, LLVMMetadataRef node, const char *name) {
  char *text = LLVMPrintValueToString(LLVMMetadataAsValue(context, node)),
       *key = string_format(", %s: ", name);
  const char *value = strstr(text, key);
  char *field =
      value ? string_copy_bytes(value + strlen(key), strcspn(value + strlen(key), ",)")) : NULL;
  free(key);
  LLVMDisposeMessage(text);
  return field;
}

LLVMMetadataRef scope_parent(LLVMContextRef context, LLVMMetadataRef scope) {
  return LLVMGetMetadataKind(scope) == LLVMDILexicalBlockMetadataKind
             ? LLVMValueAsMetadata(
                   metadata_operand(LLVMMetadataAsValue(context, scope), SCOPE_PARENT))
             : NULL;
}

static const char *intern_owned(Locator *locator, char *string) {
  const char *interned = string_map_intern(&locator->strings, string);
  free(string);
  return interned;
}

static const char *file_path(Locator *locator, LLVMMetadataRef file) {
  if (!file)
    return string_map_intern(&locator->strings, ir_source_name(locator->module));
  const char *path = map_get(&locator->file_paths, file);
  if (path)
    return path;
  unsigned length;
  const char *bytes = LLVMDIFileGetFilename(file, &length);
  char *name = string_copy_bytes(bytes, length);
  bytes = LLVMDIFileGetDirectory(file, &length);
  char *folder = string_copy_bytes(bytes, length);
  bool has_drive = name[0] && name[1] == ':';
  char *joined = path_join(has_drive ? "" : folder, name);
  // A header is then one file, by whichever way each source reached it.
  path = intern_owned(locator, path_simplify(joined));
  map_put(&locator->file_paths, file, (void *)path);
  free(name);
  free(folder);
  free(joined);
  return path;
}

const char *locator_symbol(Locator *locator, LLVMValueRef function) {
  const char *name = ir_name(function);
  // This byte only tells the assembler not to decorate the name.
  name += *name == '\1';
  // OpenMP's optimiser works on a copy of each function of a device, with this ending.
  const char *ending = strstr(name, ".internalized");
  return ending ? intern_owned(locator, string_copy_bytes(name, (size_t)(ending - name)))
                : string_map_intern(&locator->strings, name);
}

// The name of the function that holds `scope`, which is somewhere in the code of `function`.
static const char *scope_name(Locator *locator, LLVMMetadataRef scope, LLVMValueRef function) {
  const char *name = map_get(&locator->scope_names, scope);
  if (name)
    return name;
  LLVMValueRef node = LLVMMetadataAsValue(ir_context_of(function), scope);
  while (node && LLVMGetMetadataKind(LLVMValueAsMetadata(node)) != LLVMDISubprogramMetadataKind)
    node = metadata_operand(node, SCOPE_PARENT);
  char *inlined = NULL;
  if (node && LLVMValueAsMetadata(node) != LLVMGetSubprogram(function)) {
    inlined = metadata_string_operand(node, SUBPROGRAM_LINKAGE_NAME);
    inlined = inlined ? inlined : metadata_string_operand(node, SUBPROGRAM_NAME);
  }
  name = inlined ? intern_owned(locator, inlined) : locator_symbol(locator, function);
  map_put(&locator->scope_names, scope, (void *)name);
  return name;
}

static SourcePlace locate_function(Locator *locator, LLVMValueRef function) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  return (SourcePlace){
      .file = file_path(locator, subprogram ? LLVMDIScopeGetFile(subprogram) : NULL),
      .function = locator_symbol(locator, function),
      .line = subprogram ? LLVMDISubprogramGetLine(subprogram) : 0,
  };
}

SourcePlace locate_place(Locator *locator, LLVMMetadataRef place, LLVMValueRef function) {
  LLVMMetadataRef scope = LLVMDILocationGetScope(place);
  return (SourcePlace){file_path(locator, LLVMDIScopeGetFile(scope)),
                       scope_name(locator, scope, function), LLVMDILocationGetLine(place),
                       LLVMDILocationGetColumn(place)};
}

SourcePlace locate_local_variable(Locator *locator, LLVMMetadataRef variable,
                                  LLVMValueRef function) {
  LLVMMetadataRef scope = LLVMDIVariableGetScope(variable), file = LLVMDIVariableGetFile(variable);
  return (SourcePlace){file_path(locator, file ? file : LLVMDIScopeGetFile(scope)),
                       scope_name(locator, scope, function), LLVMDIVariableGetLine(variable), 0};
}

static SourcePlace locate_instruction(Locator *locator, LLVMValueRef instruction) {
  LLVMValueRef function = ir_function_of(instruction);
  LLVMMetadataRef place = LLVMInstructionGetDebugLoc(instruction);
  if (!place) {
    SourcePlace location = locate_function(locator, function);
    location.line = 0;
    return location;
  }
  return locate_place(locator, place, function);
}

LLVMMetadataRef global_debug_variable(LLVMValueRef variable) {
  LLVMMetadataRef found = NULL;
  size_t count;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(variable, &count);
  for (unsigned i = 0; i < count && !found; i++) {
    LLVMMetadataRef node = LLVMValueMetadataEntriesGetMetadata(entries, i);
    if (LLVMGetMetadataKind(node) == LLVMDIGlobalVariableExpressionMetadataKind)
      found = LLVMDIGlobalVariableExpressionGetVariable(node);
  }
  LLVMDisposeValueMetadataEntries(entries);
  return found;
}

SourcePlace locate(Locator *locator, LLVMValueRef value) {
  if (value && LLVMIsAInstruction(value))
    return locate_instruction(locator, value);
  if (value && LLVMIsAFunction(value))
    return locate_function(locator, value);
  LLVMMetadataRef variable = value ? global_debug_variable(value) : NULL;
  return (SourcePlace){
      .file = file_path(locator, variable ? LLVMDIVariableGetFile(variable) : NULL),
      .function = string_map_intern(&locator->strings, ""),
      .line = variable ? LLVMDIVariableGetLine(variable) : 0,
  };
}

const char *locator_demangle(Locator *locator, const char *symbol) {
  const char *name = map_get(&locator->demangled_names, symbol);
  if (!name) {
    char *demangled = demangle(symbol);
    name = demangled ? intern_owned(locator, demangled) : symbol;
    map_put(&locator->demangled_names, symbol, (void *)name);
  }
  return name;
}

const char *locator_source_line(Locator *locator, SourcePlace place) {
  Strings *source = map_get(&locator->sources, place.file);
  if (!source) {
    source = allocate(1, sizeof *source);
    *source = file_numbered_lines(place.file);
    map_put(&locator->sources, place.file, source);
    vector_push(&locator->all_sources, source);
  }
  return place.line < source->count ? source->items[place.line] : "";
}

static const char *text_at(Locator *locator, LLVMValueRef instruction) {
  SourcePlace place = locate(locator, instruction);
  const char *line = locator_source_line(locator, place);
  return place.column ? line + strnlen(line, place.column - 1) : "";
}

char locator_character_at(Locator *locator, LLVMValueRef instruction) {
  return *text_at(locator, instruction);
}

bool locator_finds_word(Locator *locator, LLVMValueRef instruction, const char *words) {
  const char *start = text_at(locator, instruction);
  size_t length = 0;
  while (start[length] && is_word_letter(start[length]))
    length++;
  char *word = string_copy_bytes(start, length);
  bool is_one = length && string_is_one_of(word, words);
  free(word);
  return is_one;
}

void locator_finish(Locator *locator) {
  FOR_EACH (source, &locator->all_sources) {
    strings_finish(*source);
    free(*source);
  }
  vector_finish(&locator->all_sources);
  map_finish(&locator->sources);
  string_map_finish(&locator->strings);
  map_finish(&locator->file_paths);
  map_finish(&locator->scope_names);
  map_finish(&locator->demangled_names);
}
