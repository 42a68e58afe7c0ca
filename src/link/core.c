#include "link/core.h"

#include "abi/kit.h"
#include "catalog/options.h"
#include "ir/globals.h"
#include "link/shipped.h"
#include "support/diagnostic.h"
#include "support/file.h"

#include <inttypes.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Object.h>

typedef struct {
  const char *contents;
  uint64_t address, size;
} Section;

typedef struct {
  LLVMModuleRef program;
  LLVMContextRef context;
  LLVMTypeRef i8, i32;
  char *path;
  LLVMBinaryRef file;
  Section code_section;
  // Names this build of the core, and its comdat.
  uint32_t version;
  char *name;
  LLVMValueRef code;
} Core;

static Section find_section(const Core *core, const char *name) {
  Section found = {0};
  LLVMSectionIteratorRef each = LLVMObjectFileCopySectionIterator(core->file);
  for (; !LLVMObjectFileIsSectionIteratorAtEnd(core->file, each); LLVMMoveToNextSection(each))
    if (LLVMGetSectionName(each) && string_equals(LLVMGetSectionName(each), name))
      found = (Section){LLVMGetSectionContents(each), LLVMGetSectionAddress(each),
                        LLVMGetSectionSize(each)};
  LLVMDisposeSectionIterator(each);
  if (!found.contents)
    fatal("%s: has no section %s\nInstall instrumentor again.", core->path, name);
  return found;
}

static uint64_t find_entry(const Core *core, const char *name) {
  uint64_t address = 0;
  LLVMSymbolIteratorRef each = LLVMObjectFileCopySymbolIterator(core->file);
  for (; !LLVMObjectFileIsSymbolIteratorAtEnd(core->file, each); LLVMMoveToNextSymbol(each))
    if (string_equals(LLVMGetSymbolName(each), name))
      address = LLVMGetSymbolAddress(each);
  LLVMDisposeSymbolIterator(each);
  if (!address)
    fatal("%s: the core has no '%s'\nCompile the tool with this instrumentor's "
          "<instrumentor/tool.h>.",
          ir_source_name(core->program), name);
  return address - core->code_section.address;
}

static LLVMValueRef at_offset(const Core *core, LLVMValueRef base, uint64_t offset) {
  LLVMValueRef index = LLVMConstInt(core->i32, offset, false);
  return LLVMConstGEP2(core->i8, base, &index, 1);
}

// The linker works this out, so that nothing is left for the loader.
static LLVMValueRef distance(const Core *core, LLVMValueRef from, LLVMValueRef to) {
  LLVMTypeRef word = LLVMIntPtrTypeInContext(core->context, LLVMGetModuleDataLayout(core->program));
  return LLVMConstTruncOrBitCast(
      LLVMConstSub(LLVMConstPtrToInt(to, word), LLVMConstPtrToInt(from, word)), core->i32);
}

static LLVMValueRef bytes(const Core *core, const char *start, size_t size) {
  return LLVMConstStringInContext2(core->context, start, size, true);
}

// A part may mention itself, so it is declared before its contents, and so their type, are known.
static LLVMValueRef declare_part(const Core *core) {
  return LLVMAddGlobal(core->program, core->i8, "");
}

// All parts are in one comdat, so the linker keeps or drops them together.
static LLVMValueRef define_part(const Core *core, LLVMValueRef declaration, const char *ending,
                                LLVMValueRef contents, const char *section, unsigned alignment) {
  Target target = target_of(core->program);
  LLVMValueRef variable = LLVMAddGlobal(core->program, LLVMTypeOf(contents), "");
  global_rename(&target, variable, "%s%s", core->name, ending);
  LLVMSetInitializer(variable, contents);
  LLVMSetGlobalConstant(variable, true);
  LLVMSetLinkage(variable, LLVMLinkOnceODRLinkage);
  LLVMSetVisibility(variable, LLVMHiddenVisibility);
  LLVMSetComdat(variable, LLVMGetOrInsertComdat(core->program, core->name));
  LLVMSetAlignment(variable, alignment);
  if (section)
    LLVMSetSection(variable, section);
  if (declaration) {
    LLVMReplaceAllUsesWith(declaration, variable);
    LLVMDeleteGlobal(declaration);
  }
  return variable;
}

static LLVMValueRef packed(const Core *core, LLVMValueRef *members, size_t count) {
  return LLVMConstStructInContext(core->context, members, (unsigned)count, true);
}

static LLVMValueRef import(const Core *core, const char *name, bool is_weak, bool is_function) {
  LLVMValueRef found = global_find(core->program, name);
  if (found && global_is_local(found)) {
    // The program's own needs no particular name.
    Target target = target_of(core->program);
    global_rename(&target, found, "%s.own", name);
  } else if (found) {
    return found;
  }
  LLVMTypeRef any = LLVMFunctionType(LLVMVoidTypeInContext(core->context), NULL, 0, false);
  LLVMValueRef added = is_function ? LLVMAddFunction(core->program, name, any)
                                   : LLVMAddGlobal(core->program, core->i8, name);
  if (is_weak)
    LLVMSetLinkage(added, LLVMExternalWeakLinkage);
  if (string_equals(name, "__dso_handle"))
    LLVMSetVisibility(added, LLVMHiddenVisibility);
  return added;
}

static LLVMValueRef add_imports(const Core *core) {
#define IMPORT_FUNCTION(name, is_weak) import(core, #name, is_weak, true),
#define IMPORT_VARIABLE(name, is_weak) import(core, #name, is_weak, false),
  LLVMValueRef members[] = {KIT_IMPORTS(IMPORT_FUNCTION, IMPORT_VARIABLE)};
  return define_part(core, NULL, ".imports", packed(core, members, COUNT_OF(members)), NULL,
                     sizeof(void *));
}

// The kernel wipes a page at a fork only if no file is behind it, hence the section.
static LLVMValueRef add_pages(const Core *core) {
  Target target = target_of(core->program);
  unsigned page_size = target_is_x86(&target) ? KIT_SMALL_PAGE_SIZE : KIT_LARGE_PAGE_SIZE;
  size_t last_part = offsetof(KitPages, categories) + sizeof(uint16_t) - offsetof(KitPages, copy);
  LLVMValueRef zeros = LLVMConstNull(LLVMArrayType2(core->i8, 2 * (size_t)page_size + last_part));
  LLVMValueRef pages = define_part(core, NULL, ".pages", zeros, ".bss.instrumentor", page_size);
  LLVMSetGlobalConstant(pages, false);
  return pages;
}

static void add_code(Core *core, LLVMValueRef pages) {
  LLVMValueRef self = declare_part(core);
  LLVMValueRef members[] = {distance(core, self, pages), distance(core, self, add_imports(core)),
                            LLVMConstInt(core->i32, core->version, false),
                            bytes(core, core->code_section.contents + sizeof(KitAnchor),
                                  core->code_section.size - sizeof(KitAnchor))};
  // AArch64 finds its constants by their places within a page.
  enum { CACHE_LINE = 64, ADDRESSED_PAGE = 1 << 12 };
  core->code = define_part(
      core, self, "", packed(core, members, COUNT_OF(members)), ".text.instrumentor",
      target_of(core->program).processor == PROCESSOR_AARCH64 ? ADDRESSED_PAGE : CACHE_LINE);
}

// With these, a debugger or a cancellation can unwind through the core. Each record is a length and
// a link to its header, or 0 in a header; the others go on with the distance to their function.
static void add_unwind_tables(const Core *core) {
  Section section = find_section(core, ".eh_frame");
  const char *start = section.contents;
  LLVMValueRef self = declare_part(core);
  Values members = {0};
  uint64_t copied = 0;
  for (uint64_t at = 0; at < section.size;) {
    const int32_t *record = (const int32_t *)(start + at);
    uint64_t field = at + 2 * sizeof *record;
    if (record[0] && record[1]) {
      uint64_t function =
          section.address + field + (uint64_t)(int64_t)record[2] - core->code_section.address;
      vector_push(&members, bytes(core, start + copied, field - copied));
      vector_push(&members, distance(core, at_offset(core, self, field),
                                     at_offset(core, core->code, function)));
      copied = field + sizeof *record;
    }
    at += sizeof *record + (uint32_t)record[0];
  }
  vector_push(&members, bytes(core, start + copied, section.size - copied));
  global_keep(define_part(core, self, ".frames", packed(core, members.items, members.count),
                          ".eh_frame", sizeof(int32_t)));
  vector_finish(&members);
}

static void add_note(const Core *core, LLVMValueRef pages) {
  static const char name[(sizeof KIT_NOTE_NAME + 3) / 4 * 4] = KIT_NOTE_NAME;
  LLVMValueRef self = declare_part(core);
  LLVMValueRef members[] = {LLVMConstInt(core->i32, sizeof KIT_NOTE_NAME, false),
                            LLVMConstInt(core->i32, sizeof(int32_t), false),
                            LLVMConstInt(core->i32, core->version, false),
                            bytes(core, name, sizeof name), distance(core, self, pages)};
  global_keep(define_part(core, self, ".note", packed(core, members, COUNT_OF(members)),
                          ".note.instrumentor", sizeof(int32_t)));
}

static void resolve_mentions(const Core *core) {
  LLVMValueRef mention = LLVMGetNamedGlobal(core->program, CORE_PAGES);
  if (mention) {
    char *name = string_format("%s.pages", core->name);
    LLVMReplaceAllUsesWith(mention, LLVMGetNamedGlobal(core->program, name));
    LLVMDeleteGlobal(mention);
    free(name);
  }
  FOR_EACH_FUNCTION (function, core->program)
    if (string_starts_with(ir_name(function), CORE_PREFIX)) {
      LLVMReplaceAllUsesWith(function,
                             at_offset(core, core->code, find_entry(core, ir_name(function))));
      LLVMDeleteFunction(function);
    }
}

static bool mentions_core(LLVMModuleRef program) {
  FOR_EACH_FUNCTION (function, program)
    if (string_starts_with(ir_name(function), CORE_PREFIX))
      return true;
  return false;
}

void core_link(LLVMModuleRef program, Strings *dependencies) {
  if (!mentions_core(program))
    return;
  LLVMContextRef context = LLVMGetModuleContext(program);
  Core core = {program, context, LLVMInt8TypeInContext(context), LLVMInt32TypeInContext(context),
               .path = shipped_core_path(program)};
  Text contents = file_read(core.path);
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRange(contents.data, contents.length, "", false);
  char *problem;
  if (!(core.file = LLVMCreateBinary(buffer, context, &problem)))
    fatal("%s: the file is damaged: %s\nInstall instrumentor again.", core.path, problem);
  core.code_section = find_section(&core, ".text");
  core.version =
      (uint32_t)(hash_bytes(HASH_SEED, core.code_section.contents, core.code_section.size) >> 32);
  core.name = string_format(DEFAULT_PREFIX "core.%08" PRIx32, core.version);
  // An earlier rewrite may have put it there.
  core.code = LLVMGetNamedGlobal(program, core.name);
  if (!core.code) {
    LLVMValueRef pages = add_pages(&core);
    add_code(&core, pages);
    add_unwind_tables(&core);
    add_note(&core, pages);
  }
  resolve_mentions(&core);
  vector_push(dependencies, core.path);
  LLVMDisposeBinary(core.file);
  LLVMDisposeMemoryBuffer(buffer);
  text_finish(&contents);
  free(core.name);
}
