#include "link/core.h"

#include "abi/kit.h"
#include "catalog/options.h"
#include "ir/globals.h"
#include "link/runtime.h"
#include "support/diagnostic.h"
#include "support/file.h"

#include <elf.h>
#include <inttypes.h>
#include <llvm-c/Comdat.h>

typedef struct {
  LLVMModuleRef program;
  LLVMContextRef context;
  LLVMTypeRef i8, i32;
  char *path;
  Text file;
  const Elf64_Shdr *code_section;
  // Names this build of the core, and its comdat.
  uint32_t version;
  char *name;
  LLVMValueRef code;
} Core;

static const void *file_part(const Core *core, uint64_t offset, uint64_t size) {
  if (offset > core->file.length || size > core->file.length - offset)
    fatal("%s: the file is damaged\nInstall instrumentor again.", core->path);
  return core->file.data + offset;
}

static const char *contents_of(const Core *core, const Elf64_Shdr *section) {
  return file_part(core, section->sh_offset, section->sh_size);
}

static const Elf64_Shdr *find_section(const Core *core, const char *name) {
  const Elf64_Ehdr *header = file_part(core, 0, sizeof *header);
  const Elf64_Shdr *sections = file_part(core, header->e_shoff, header->e_shnum * sizeof *sections);
  for (unsigned i = 0; i < header->e_shnum && header->e_shstrndx < header->e_shnum; i++)
    if (string_equals(contents_of(core, &sections[header->e_shstrndx]) + sections[i].sh_name, name))
      return &sections[i];
  fatal("%s: has no section %s\nInstall instrumentor again.", core->path, name);
}

static uint64_t find_entry(const Core *core, const char *name) {
  const Elf64_Shdr *table = find_section(core, ".symtab");
  const Elf64_Sym *symbols = (const Elf64_Sym *)contents_of(core, table);
  const char *names = contents_of(core, find_section(core, ".strtab"));
  for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
    if (string_equals(names + symbols[i].st_name, name))
      return symbols[i].st_value - core->code_section->sh_addr;
  fatal(
      "%s: the core has no '%s'\nCompile the tool with this instrumentor's <instrumentor/tool.h>.",
      ir_source_name(core->program), name);
}

static LLVMValueRef at_offset(const Core *core, LLVMValueRef base, uint64_t offset) {
  LLVMValueRef index = LLVMConstInt(core->i32, offset, false);
  return LLVMConstGEP2(core->i8, base, &index, 1);
}

// The linker works this out, so that nothing is left for the loader.
static LLVMValueRef distance(const Core *core, LLVMValueRef from, LLVMValueRef to) {
  LLVMTypeRef i64 = LLVMInt64TypeInContext(core->context);
  return LLVMConstTrunc(LLVMConstSub(LLVMConstPtrToInt(to, i64), LLVMConstPtrToInt(from, i64)),
                        core->i32);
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
  LLVMValueRef zeros =
      LLVMConstNull(LLVMArrayType2(core->i8, offsetof(KitPages, categories) + sizeof(uint16_t)));
  LLVMValueRef pages = define_part(core, NULL, ".pages", zeros, ".bss.instrumentor", KIT_PAGE_SIZE);
  LLVMSetGlobalConstant(pages, false);
  return pages;
}

static void add_code(Core *core, LLVMValueRef pages) {
  LLVMValueRef self = declare_part(core);
  LLVMValueRef members[] = {distance(core, self, pages), distance(core, self, add_imports(core)),
                            LLVMConstInt(core->i32, core->version, false),
                            bytes(core, contents_of(core, core->code_section) + sizeof(KitAnchor),
                                  core->code_section->sh_size - sizeof(KitAnchor))};
  enum { CACHE_LINE = 64 };
  core->code = define_part(core, self, "", packed(core, members, COUNT_OF(members)),
                           ".text.instrumentor", CACHE_LINE);
}

// With these, a debugger or a cancellation can unwind through the core. Each record is a length and
// a link to its header, or 0 in a header; the others go on with the distance to their function.
static void add_unwind_tables(const Core *core) {
  const Elf64_Shdr *section = find_section(core, ".eh_frame");
  const char *start = contents_of(core, section);
  LLVMValueRef self = declare_part(core);
  Values members = {0};
  uint64_t copied = 0;
  for (uint64_t at = 0; at < section->sh_size;) {
    const int32_t *record = file_part(core, section->sh_offset + at, 3 * sizeof *record);
    uint64_t field = at + 2 * sizeof *record;
    if (record[0] && record[1]) {
      uint64_t function =
          section->sh_addr + field + (uint64_t)(int64_t)record[2] - core->code_section->sh_addr;
      vector_push(&members, bytes(core, start + copied, field - copied));
      vector_push(&members, distance(core, at_offset(core, self, field),
                                     at_offset(core, core->code, function)));
      copied = field + sizeof *record;
    }
    at += sizeof *record + (uint32_t)record[0];
  }
  vector_push(&members, bytes(core, start + copied, section->sh_size - copied));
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
               .path = runtime_shipped_path("core", "elf", program)};
  core.file = file_read(core.path);
  core.code_section = find_section(&core, ".text");
  core.version = (uint32_t)(hash_bytes(HASH_SEED, contents_of(&core, core.code_section),
                                       core.code_section->sh_size) >>
                            32);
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
  text_finish(&core.file);
  free(core.name);
}
