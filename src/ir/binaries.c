#include "ir/binaries.h"

#include "support/file.h"

#include <elf.h>
#include <llvm-c/Core.h>
#include <llvm-c/Object.h>

static char *read_note(const char *bytes, uint64_t size) {
  enum { START = sizeof(Elf32_Nhdr) + sizeof "GNU" };
  Elf32_Nhdr note;
  if (size < START)
    return NULL;
  memcpy(&note, bytes, sizeof note);
  Text id = {0};
  for (uint64_t at = START; at < size && at - START < note.n_descsz; at++)
    text_printf(&id, "%02x", (unsigned char)bytes[at]);
  return id.data;
}

static char *find_note(LLVMBinaryRef file, const Text *bytes) {
  char *id = NULL;
  LLVMSectionIteratorRef each = LLVMObjectFileCopySectionIterator(file);
  for (; !id && !LLVMObjectFileIsSectionIteratorAtEnd(file, each); LLVMMoveToNextSection(each))
    if (LLVMGetSectionName(each) && string_equals(LLVMGetSectionName(each), ".note.gnu.build-id") &&
        LLVMGetSectionSize(each) < bytes->length)
      id = read_note(LLVMGetSectionContents(each), LLVMGetSectionSize(each));
  LLVMDisposeSectionIterator(each);
  return id;
}

typedef struct {
  Text bytes;
  LLVMMemoryBufferRef buffer;
  // Null if it is no ELF file.
  LLVMBinaryRef file;
} Binary;

static Binary binary_open(const char *path) {
  Binary binary = {.bytes = file_map(path)};
  if (binary.bytes.length < SELFMAG || memcmp(binary.bytes.data, ELFMAG, SELFMAG) != 0)
    return binary;
  binary.buffer =
      LLVMCreateMemoryBufferWithMemoryRange(binary.bytes.data, binary.bytes.length, "", false);
  char *problem = NULL;
  binary.file = LLVMCreateBinary(binary.buffer, NULL, &problem);
  LLVMDisposeMessage(problem);
  return binary;
}

static void binary_close(Binary *binary) {
  if (binary->file)
    LLVMDisposeBinary(binary->file);
  if (binary->buffer)
    LLVMDisposeMemoryBuffer(binary->buffer);
  file_unmap(&binary->bytes);
}

char *binary_build_id(const char *path) {
  Binary binary = binary_open(path);
  char *id = binary.file ? find_note(binary.file, &binary.bytes) : NULL;
  binary_close(&binary);
  return id;
}

// LLVM-C gives neither a symbol's type nor a section's flags.
static bool holds_data(LLVMSectionIteratorRef section) {
  const char *name = LLVMGetSectionName(section);
  return !name || strstr(name, "data") || strstr(name, "bss");
}

static void list_definitions(LLVMBinaryRef file, StringMap *names) {
  LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(file);
  LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(file);
  for (; symbol && !LLVMObjectFileIsSymbolIteratorAtEnd(file, symbol);
       LLVMMoveToNextSymbol(symbol)) {
    LLVMMoveToContainingSection(section, symbol);
    if (!LLVMObjectFileIsSectionIteratorAtEnd(file, section) && !holds_data(section) &&
        LLVMGetSymbolName(symbol))
      string_map_put(names, LLVMGetSymbolName(symbol), map_number(1));
  }
  LLVMDisposeSymbolIterator(symbol);
  LLVMDisposeSectionIterator(section);
}

StringMap binary_defined_functions(const char *path) {
  Binary binary = binary_open(path);
  StringMap names = {0};
  if (binary.file)
    list_definitions(binary.file, &names);
  binary_close(&binary);
  return names;
}
