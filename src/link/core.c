#include "link/core.h"

#include "abi/kit.h"
#include "catalog/options.h"
#include "ir/globals.h"
#include "link/image.h"
#include "link/shipped.h"
#include "support/diagnostic.h"

#define CORE_GROUP CORE_SYMBOL_PREFIX "core"
#define PAGES_ENDING ".pages"

static char *symbol_for(const char *function) {
  bool is_entry = string_starts_with(function, CORE_PREFIX);
  return string_format(CORE_SYMBOL_PREFIX "%s", function + (is_entry ? strlen(DEFAULT_PREFIX) : 0));
}

static LLVMValueRef packed(const Image *core, LLVMValueRef *members, size_t count) {
  return LLVMConstStructInContext(LLVMGetModuleContext(core->module), members, (unsigned)count,
                                  true);
}

static LLVMValueRef import(LLVMModuleRef program, const char *name, bool is_weak,
                           bool is_function) {
  LLVMValueRef found = global_find(program, name);
  if (found && global_is_local(found)) {
    // The program's own needs no particular name.
    Target target = target_of(program);
    global_rename(&target, found, "%s.own", name);
  } else if (found) {
    return found;
  }
  LLVMContextRef context = LLVMGetModuleContext(program);
  LLVMTypeRef any = LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false);
  LLVMValueRef added = is_function ? LLVMAddFunction(program, name, any)
                                   : LLVMAddGlobal(program, LLVMInt8TypeInContext(context), name);
  if (is_weak)
    LLVMSetLinkage(added, LLVMExternalWeakLinkage);
  if (string_equals(name, "__dso_handle"))
    LLVMSetVisibility(added, LLVMHiddenVisibility);
  return added;
}

// With no section, the large code model would put them out of the core's reach.
static LLVMValueRef add_imports(const Image *core) {
#define IMPORT_FUNCTION(name, is_weak) import(core->module, #name, is_weak, true),
#define IMPORT_VARIABLE(name, is_weak) import(core->module, #name, is_weak, false),
  LLVMValueRef members[] = {KIT_IMPORTS(IMPORT_FUNCTION, IMPORT_VARIABLE)};
  return image_define_piece(core, NULL, ".imports", packed(core, members, COUNT_OF(members)),
                            ".data.rel.ro.instrumentor", sizeof(void *));
}

// The kernel wipes a page at a fork only if no file is behind it, hence the section.
static LLVMValueRef add_pages(const Image *core) {
  Target target = target_of(core->module);
  unsigned page_size = target_is_x86(&target) ? KIT_SMALL_PAGE_SIZE : KIT_LARGE_PAGE_SIZE;
  LLVMTypeRef type = LLVMArrayType2(LLVMInt8TypeInContext(LLVMGetModuleContext(core->module)),
                                    2 * (size_t)page_size + KIT_LAST_PAGE_USE);
  LLVMValueRef pages = image_define_piece(core, NULL, PAGES_ENDING, LLVMConstNull(type),
                                          ".bss.instrumentor", page_size);
  LLVMSetGlobalConstant(pages, false);
  return pages;
}

static void add_code(const Image *core, LLVMValueRef pages) {
  LLVMValueRef self = image_declare_piece(core);
  LLVMValueRef anchor[] = {image_distance(core, self, pages),
                           image_distance(core, self, add_imports(core))};
  _Static_assert(COUNT_OF(anchor) * sizeof(int32_t) == sizeof(KitAnchor), "KitAnchor has changed");
  image_define_code(core, self, packed(core, anchor, COUNT_OF(anchor)), symbol_for);
}

static void add_note(const Image *core, LLVMValueRef pages) {
  static const char name[(sizeof KIT_NOTE_NAME + 3) / 4 * 4] = KIT_NOTE_NAME;
  LLVMContextRef context = LLVMGetModuleContext(core->module);
  LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
  LLVMValueRef self = image_declare_piece(core);
  LLVMValueRef members[] = {LLVMConstInt(i32, sizeof KIT_NOTE_NAME, false),
                            LLVMConstInt(i32, sizeof(int32_t), false),
                            LLVMConstInt(i32, KIT_VERSION, false),
                            LLVMConstStringInContext2(context, name, sizeof name, true),
                            image_distance(core, self, pages)};
  LLVMValueRef note =
      image_define_piece(core, self, ".note", packed(core, members, COUNT_OF(members)),
                         ".note.instrumentor", sizeof(int32_t));
  globals_keep(&note, 1);
}

static void add_core(LLVMModuleRef program, const char *path) {
  Image core = image_open(program, CORE_GROUP, path);
  LLVMValueRef pages = add_pages(&core);
  add_code(&core, pages);
  add_note(&core, pages);
  image_close(&core);
}

static void resolve_mentions(LLVMModuleRef program) {
  LLVMValueRef mention = LLVMGetNamedGlobal(program, CORE_PAGES);
  if (mention) {
    LLVMReplaceAllUsesWith(mention, LLVMGetNamedGlobal(program, CORE_GROUP PAGES_ENDING));
    LLVMDeleteGlobal(mention);
  }
  FOR_EACH_FUNCTION (function, program) {
    if (!string_starts_with(ir_name(function), CORE_PREFIX))
      continue;
    char *symbol = symbol_for(ir_name(function));
    if (!global_find(program, symbol))
      fatal("%s: the core has no '%s'\nCompile the tool with this instrumentor's "
            "<instrumentor/tool.h>.",
            ir_source_name(program), ir_name(function));
    LLVMReplaceAllUsesWith(function, global_find(program, symbol));
    LLVMDeleteFunction(function);
    free(symbol);
  }
}

bool core_is_mentioned(LLVMModuleRef module) {
  FOR_EACH_FUNCTION (function, module)
    if (string_starts_with(ir_name(function), CORE_PREFIX))
      return true;
  return false;
}

void core_link(LLVMModuleRef program, Strings *dependencies) {
  if (!core_is_mentioned(program))
    return;
  char *path = shipped_core_path(program);
  // An earlier rewrite may have put it there.
  if (!LLVMGetNamedGlobal(program, CORE_GROUP PAGES_ENDING))
    add_core(program, path);
  resolve_mentions(program);
  vector_push(dependencies, path);
}
