#ifndef SUPPORT_HEAP_H
#define SUPPORT_HEAP_H

#include <stddef.h>

// Prepares malloc for a module whose file has this many bytes. It changes only the speed.
void heap_expect_module(size_t file_size);

#endif
