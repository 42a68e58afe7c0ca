#include "link/image.h"

#include "ir/attributes.h"
#include "ir/globals.h"
#include "support/diagnostic.h"
#include "support/file.h"

#include <llvm-c/Comdat.h>

// The loop must run to its end, which frees the iterator.
#define FOR_EACH_SYMBOL(each, image)                                                               \
  for (LLVMSymbolIteratorRef each = LLVMObjectFileCopySymbolIterator((image)->file);               \
       !LLVMObjectFileIsSymbolIteratorAtEnd((image)->file, each) ||                                \
       (LLVMDisposeSymbolIterator(each), false);                                                   \
       LLVMMoveToNextSymbol(each))

static ImageSection find_section(const Image *image, const char *name) {
  ImageSection found = {0};
  LLVMSectionIteratorRef each = LLVMObjectFileCopySectionIterator(image->file);
  for (; !LLVMObjectFileIsSectionIteratorAtEnd(image->file, each); LLVMMoveToNextSection(each))
    if (LLVMGetSectionName(each) && string_equals(LLVMGetSectionName(each), name))
      found = (ImageSection){LLVMGetSectionContents(each), LLVMGetSectionAddress(each),
                             LLVMGetSectionSize(each)};
  LLVMDisposeSectionIterator(each);
  if (!found.contents)
    fatal("%s: has no section %s\nInstall instrumentor again.", image->path, name);
  return found;
}

Image image_open(LLVMModuleRef module, const char *name, const char *path) {
  Image image = {module, name, path, .bytes = file_read(path)};
  image.buffer =
      LLVMCreateMemoryBufferWithMemoryRange(image.bytes.data, image.bytes.length, "", false);
  char *problem;
  if (!(image.file = LLVMCreateBinary(image.buffer, LLVMGetModuleContext(module), &problem)))
    fatal("%s: the file is damaged: %s\nInstall instrumentor again.", path, problem);
  image.text = find_section(&image, ".text");
  return image;
}

void image_close(Image *image) {
  LLVMDisposeBinary(image->file);
  LLVMDisposeMemoryBuffer(image->buffer);
  text_finish(&image->bytes);
}

static LLVMContextRef context_of(const Image *image) {
  return LLVMGetModuleContext(image->module);
}

static LLVMTypeRef byte_type(const Image *image) {
  return LLVMInt8TypeInContext(context_of(image));
}

// Without `inbounds`, LLVM takes a distance for a relocation, and makes its section writable.
static LLVMValueRef at_offset(const Image *image, LLVMValueRef base, uint64_t offset) {
  LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(context_of(image)), offset, true);
  return LLVMConstInBoundsGEP2(byte_type(image), base, &index, 1);
}

static LLVMValueRef bytes(const Image *image, const char *start, size_t size) {
  return LLVMConstStringInContext2(context_of(image), start, size, true);
}

static LLVMValueRef packed(const Image *image, LLVMValueRef *members, size_t count) {
  return LLVMConstStructInContext(context_of(image), members, (unsigned)count, true);
}

LLVMValueRef image_distance(const Image *image, LLVMValueRef from, LLVMValueRef to) {
  LLVMContextRef context = context_of(image);
  LLVMTypeRef word = LLVMIntPtrTypeInContext(context, LLVMGetModuleDataLayout(image->module));
  return LLVMConstTruncOrBitCast(
      LLVMConstSub(LLVMConstPtrToInt(to, word), LLVMConstPtrToInt(from, word)),
      LLVMInt32TypeInContext(context));
}

LLVMValueRef image_declare_piece(const Image *image) {
  return LLVMAddGlobal(image->module, byte_type(image), "");
}

static void make_mergeable(LLVMValueRef global) {
  LLVMSetLinkage(global, LLVMLinkOnceODRLinkage);
  LLVMSetVisibility(global, LLVMHiddenVisibility);
}

// The linker keeps or drops all the pieces of a group together.
static void join_group(const Image *image, LLVMValueRef piece, const char *section,
                       unsigned alignment) {
  LLVMSetComdat(piece, LLVMGetOrInsertComdat(image->module, image->name));
  LLVMSetAlignment(piece, alignment);
  if (section)
    LLVMSetSection(piece, section);
}

static void replace_declaration(LLVMValueRef declaration, LLVMValueRef piece) {
  LLVMReplaceAllUsesWith(declaration, piece);
  LLVMDeleteGlobal(declaration);
}

LLVMValueRef image_define_piece(const Image *image, LLVMValueRef declaration, const char *ending,
                                LLVMValueRef contents, const char *section, unsigned alignment) {
  Target target = target_of(image->module);
  LLVMValueRef variable = LLVMAddGlobal(image->module, LLVMTypeOf(contents), "");
  global_rename(&target, variable, "%s%s", image->name, ending);
  LLVMSetInitializer(variable, contents);
  LLVMSetGlobalConstant(variable, true);
  make_mergeable(variable);
  join_group(image, variable, section, alignment);
  if (declaration)
    replace_declaration(declaration, variable);
  return variable;
}

// Only a function gets an executable section, and its prefix data goes there as it is, outside its
// own unwind table. Inline assembly would do too, but flang cannot parse any.
static LLVMValueRef add_carrier(const Image *image, LLVMValueRef contents, unsigned alignment) {
  Target target = target_of(image->module);
  LLVMValueRef carrier = function_add_internal(image->module, NULL, 0);
  global_rename(&target, carrier, "%s.end", image->name);
  LLVMSetLinkage(carrier, LLVMPrivateLinkage);
  attribute_add(carrier, ON_FUNCTION, "noinline");
  attribute_add(carrier, ON_FUNCTION, "noprofile");
  LLVMSetPrefixData(carrier, contents);
  join_group(image, carrier, ".text.instrumentor", alignment);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context_of(image));
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(carrier));
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  return carrier;
}

static LLVMValueRef in_prefix(const Image *image, LLVMValueRef carrier, uint64_t offset) {
  uint64_t length = LLVMStoreSizeOfType(LLVMGetModuleDataLayout(image->module),
                                        LLVMTypeOf(LLVMGetPrefixData(carrier)));
  return at_offset(image, carrier, offset - length);
}

// An alias that is based on a function is a function's symbol, and an array type gives it a size.
static LLVMValueRef add_symbol(const Image *image, const char *name, LLVMValueRef carrier,
                               uint64_t offset, uint64_t size) {
  LLVMValueRef alias = LLVMAddAlias2(image->module, LLVMArrayType2(byte_type(image), size), 0,
                                     in_prefix(image, carrier, offset), name);
  make_mergeable(alias);
  return alias;
}

// The constants follow the code, from the symbol that the linker script puts between them.
static uint64_t find_end_of_code(const Image *image) {
  uint64_t end = 0;
  FOR_EACH_SYMBOL (each, image)
    if (string_equals(LLVMGetSymbolName(each), "end_of_code"))
      end = LLVMGetSymbolAddress(each) - image->text.address;
  return end;
}

static void add_function_symbols(const Image *image, LLVMValueRef carrier,
                                 char *(*symbol_for)(const char *), Values *added) {
  uint64_t end = find_end_of_code(image);
  FOR_EACH_SYMBOL (each, image) {
    uint64_t offset = LLVMGetSymbolAddress(each) - image->text.address;
    if (!offset || offset >= end || !LLVMGetSymbolSize(each))
      continue;
    Text name = {0};
    char *plain = symbol_for(LLVMGetSymbolName(each));
    // Static functions of different files may have one name.
    for (text_append(&name, plain); global_find(image->module, name.data);)
      text_append(&name, "_");
    vector_push(added, add_symbol(image, name.data, carrier, offset, LLVMGetSymbolSize(each)));
    free(plain);
    text_finish(&name);
  }
}

// Each record is a length and a link to its header, or 0 in a header. The others go on with the
// distance to their function.
//
// Like a compiler's own records, these stay outside the group, and the linker drops those whose
// code it has dropped. In the group they would be a second .eh_frame, which mold refuses.
static LLVMValueRef add_unwind_tables(const Image *image, LLVMValueRef carrier) {
  ImageSection section = find_section(image, ".eh_frame");
  const char *start = section.contents;
  LLVMValueRef self = image_declare_piece(image);
  Values members = {0};
  uint64_t copied = 0, at = 0;
  // A length of 0 ends the section, and would hide the compiler's records, which follow ours.
  while (at < section.size && *(const int32_t *)(start + at)) {
    const int32_t *record = (const int32_t *)(start + at);
    uint64_t field = at + 2 * sizeof *record;
    if (record[1]) {
      uint64_t function =
          section.address + field + (uint64_t)(int64_t)record[2] - image->text.address;
      vector_push(&members, bytes(image, start + copied, field - copied));
      vector_push(&members, image_distance(image, at_offset(image, self, field),
                                           in_prefix(image, carrier, function)));
      copied = field + sizeof *record;
    }
    at += sizeof *record + (uint32_t)record[0];
  }
  vector_push(&members, bytes(image, start + copied, at - copied));
  LLVMValueRef tables =
      image_define_piece(image, self, ".frames", packed(image, members.items, members.count),
                         ".eh_frame", sizeof(int32_t));
  LLVMSetComdat(tables, NULL);
  vector_finish(&members);
  return tables;
}

void image_define_code(const Image *image, LLVMValueRef declaration, LLVMValueRef head,
                       char *(*symbol_for)(const char *function)) {
  // AArch64 finds its constants by their places within a page.
  enum { CACHE_LINE = 64, ADDRESSED_PAGE = 1 << 12 };
  Target target = target_of(image->module);
  unsigned alignment = target.processor == PROCESSOR_AARCH64 ? ADDRESSED_PAGE : CACHE_LINE;
  uint64_t head_size = LLVMStoreSizeOfType(target.layout, LLVMTypeOf(head));
  LLVMValueRef members[] = {
      head, bytes(image, image->text.contents + head_size, image->text.size - head_size),
      LLVMConstNull(LLVMArrayType2(byte_type(image), -image->text.size % alignment))};
  LLVMValueRef carrier = add_carrier(image, packed(image, members, COUNT_OF(members)), alignment);
  LLVMValueRef start = add_symbol(image, "", carrier, 0, head_size);
  global_rename(&target, start, "%s.start", image->name);
  replace_declaration(declaration, start);
  Values kept = {0};
  add_function_symbols(image, carrier, symbol_for, &kept);
  vector_push(&kept, add_unwind_tables(image, carrier));
  globals_keep(kept.items, kept.count);
  vector_finish(&kept);
}
