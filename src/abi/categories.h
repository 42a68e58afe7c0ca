// The kinds of call that tools tell apart. Runtimes and stores hold these numbers: append only.
#ifndef ABI_CATEGORIES_H
#define ABI_CATEGORIES_H

// The categories that are frames of a call path, and that the settings can turn off.
#define FRAME_CATEGORIES(ROW)                                                                      \
  ROW(mpi, 1)                                                                                      \
  ROW(lock, 2)                                                                                     \
  ROW(openmp, 3)                                                                                   \
  ROW(kokkos, 4)                                                                                   \
  ROW(gpu, 5)                                                                                      \
  ROW(comm, 6)                                                                                     \
  ROW(io, 7)                                                                                       \
  ROW(region, 8)                                                                                   \
  ROW(library, 9)

// Calls after which other calls are open than before: setjmp, swapcontext, and the start of a
// catch.
#define CONTROL_CATEGORIES(ROW) ROW(jump, 16) ROW(switch, 17) ROW(catch, 18)

enum { FRAME_CATEGORY_LIMIT = 16 };

// "" if it is not that of a frame.
static inline const char *category_name(unsigned category) {
#define CATEGORY_NAME(name, number) [number] = #name,
  static const char names[FRAME_CATEGORY_LIMIT][8] = {FRAME_CATEGORIES(CATEGORY_NAME)};
#undef CATEGORY_NAME
  return names[category < FRAME_CATEGORY_LIMIT ? category : 0];
}

#endif
