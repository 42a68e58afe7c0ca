// Machine code that was linked ahead of time, put into a module as it is. The module then links
// with nothing else, and no compiler spends time on that code again. In the object file it is
// ordinary code: an executable section with symbols and unwind tables, in a comdat group.
#ifndef LINK_IMAGE_H
#define LINK_IMAGE_H

#include "ir/llvm.h"

#include <llvm-c/Object.h>

typedef struct {
  const char *contents;
  uint64_t address, size;
} ImageSection;

typedef struct {
  LLVMModuleRef module;
  // Names the comdat group, and starts the names of its pieces. No piece has just this name, or
  // ThinLTO would turn the aliases of a dropped group into a kind that does not verify.
  const char *name;
  const char *path;
  Text bytes;
  LLVMMemoryBufferRef buffer;
  LLVMBinaryRef file;
  ImageSection text;
} Image;

// Reads an ELF file that has no relocations, and all of its code and constants in .text.
Image image_open(LLVMModuleRef module, const char *name, const char *path);
void image_close(Image *image);

// A stand-in for the address of a piece whose contents mention that address.
LLVMValueRef image_declare_piece(const Image *image);
// A constant in the image's group. It replaces `declaration`, unless that is null.
LLVMValueRef image_define_piece(const Image *image, LLVMValueRef declaration, const char *ending,
                                LLVMValueRef contents, const char *section, unsigned alignment);
// A 32-bit constant that the linker works out, so that nothing is left for the loader.
LLVMValueRef image_distance(const Image *image, LLVMValueRef from, LLVMValueRef to);

// Adds the code in the place of `declaration`, with `head` over its first bytes. Each function gets
// a hidden symbol, named by `symbol_for`, whose result is freed.
void image_define_code(const Image *image, LLVMValueRef declaration, LLVMValueRef head,
                       char *(*symbol_for)(const char *function));

#endif
