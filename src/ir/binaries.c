#include "ir/binaries.h"

#include "abi/result_format.h"
#include "support/file.h"

#include <elf.h>
#include <inttypes.h>
#include <llvm-c/Core.h>
#include <llvm-c/Object.h>
#include <sys/stat.h>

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

// The bytes belong to the binary, and are empty if there is no such section.
static Text find_section(const Binary *binary, const char *name) {
  Text found = {0};
  if (!binary->file)
    return found;
  LLVMSectionIteratorRef each = LLVMObjectFileCopySectionIterator(binary->file);
  for (; !found.length && !LLVMObjectFileIsSectionIteratorAtEnd(binary->file, each);
       LLVMMoveToNextSection(each))
    if (LLVMGetSectionName(each) && string_equals(LLVMGetSectionName(each), name) &&
        LLVMGetSectionSize(each) < binary->bytes.length)
      found = (Text){(char *)LLVMGetSectionContents(each), LLVMGetSectionSize(each), 0};
  LLVMDisposeSectionIterator(each);
  return found;
}

char *binary_identity(const char *path, bool ignores_build_id) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return NULL;
  Binary binary = binary_open(path);
  Text note = ignores_build_id ? (Text){0} : find_section(&binary, ".note.gnu.build-id");
  char *id = read_note(note.data, note.length);
  binary_close(&binary);
  return id ? id
            : string_format(RESULT_NO_BUILD_ID "%" PRIx64 "-%" PRIx64 "-%lx",
                            (uint64_t)status.st_size, (uint64_t)status.st_mtime,
                            status.st_mtim.tv_nsec);
}

char *binary_interpreter(const char *path) {
  Binary binary = binary_open(path);
  Text section = find_section(&binary, ".interp");
  char *interpreter = section.length ? string_copy_bytes(section.data, section.length) : NULL;
  binary_close(&binary);
  return interpreter;
}

// LLVM-C gives neither a symbol's type nor a section's flags.
static bool holds_data(LLVMSectionIteratorRef section) {
  const char *name = LLVMGetSectionName(section);
  return !name || strstr(name, "data") || strstr(name, "bss");
}

void binary_visit_functions(const char *path, FunctionVisitor *visit, void *context) {
  Binary binary = binary_open(path);
  LLVMBinaryRef file = binary.file;
  if (!file) {
    binary_close(&binary);
    return;
  }
  LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(file);
  LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(file);
  for (; symbol && !LLVMObjectFileIsSymbolIteratorAtEnd(file, symbol);
       LLVMMoveToNextSymbol(symbol)) {
    LLVMMoveToContainingSection(section, symbol);
    if (!LLVMObjectFileIsSectionIteratorAtEnd(file, section) && !holds_data(section) &&
        LLVMGetSymbolName(symbol))
      visit(LLVMGetSymbolName(symbol), LLVMGetSymbolAddress(symbol), context);
  }
  LLVMDisposeSymbolIterator(symbol);
  LLVMDisposeSectionIterator(section);
  binary_close(&binary);
}

static void add_name(const char *symbol, uint64_t address, void *names) {
  (void)address;
  string_map_put(names, symbol, map_number(1));
}

StringMap binary_defined_functions(const char *path) {
  StringMap names = {0};
  binary_visit_functions(path, add_name, &names);
  return names;
}
