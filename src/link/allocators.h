// What a tool that watches allocations needs of the program's code, and of its link.
#ifndef LINK_ALLOCATORS_H
#define LINK_ALLOCATORS_H

#include "ir/llvm.h"

// Keeps each call of an allocator a call of its own, so that a path has its function and its line.
void allocators_keep_calls(LLVMModuleRef module);

typedef struct {
  // A linker and its arguments, or a compiler that runs one.
  const Strings *command;
  bool is_compiler;
  const char *triple;
} LinkCommand;

// Runs the link, and returns its status. An executable gets rt/companions/early.c.
//
// Calls of an allocator that is in the executable itself go through no table that the core could
// change. If the link turns out to have one, it is run again with --wrap for those functions.
int allocators_link(const LinkCommand *link);

#endif
