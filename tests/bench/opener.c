// Runs the `main` of a shared library, which dlopen loads: opener LIBRARY ARGUMENT...
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  int (*run)(int, char **) = library ? (int (*)(int, char **))dlsym(library, "main") : NULL;
  if (!run)
    fprintf(stderr, "%s\n", dlerror());
  return run ? run(argc - 1, argv + 1) : 1;
}
