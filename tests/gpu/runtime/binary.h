// A source file's bundle of code objects, and the copies of them that the pretend GPUs have loaded.
#ifndef TESTS_GPU_BINARY_H
#define TESTS_GPU_BINARY_H

// GPU 0 runs the bundle's first code object and GPU 1 its last, so they can be different chips.
enum { GPU_COUNT = 2 };

typedef struct Binary Binary;

Binary *binary_open(const char *bundle);
// Loads the GPU's own copy if need be. Ends the program if the symbol is missing, as HIP does.
void *binary_find(Binary *binary, int gpu, const char *name);
// The next use gets a new copy, whose variables have their initial values.
void binary_unload(Binary *binary, int gpu);

#endif
