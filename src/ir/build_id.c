#include "ir/build_id.h"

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

char *build_id_of(const char *path) {
  Text bytes = file_map(path);
  if (bytes.length < SELFMAG || memcmp(bytes.data, ELFMAG, SELFMAG) != 0) {
    file_unmap(&bytes);
    return NULL;
  }
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRange(bytes.data, bytes.length, "", false);
  char *problem = NULL;
  LLVMBinaryRef file = LLVMCreateBinary(buffer, NULL, &problem);
  char *id = file ? find_note(file, &bytes) : NULL;
  if (file)
    LLVMDisposeBinary(file);
  LLVMDisposeMessage(problem);
  LLVMDisposeMemoryBuffer(buffer);
  file_unmap(&bytes);
  return id;
}
