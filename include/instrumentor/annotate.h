// Marks in the measured program, for C and C++. Without instrumentation each is a call that does
// nothing, and needs nothing more to link. See instrumentor-tools(7).
#ifndef INSTRUMENTOR_ANNOTATE_H
#define INSTRUMENTOR_ANNOTATE_H

// What the thread does between these two is a frame of that name in its call paths.
#define INSTRUMENTOR_REGION_BEGIN(name) __instrumentor_region_begin(name)
#define INSTRUMENTOR_REGION_END(name) __instrumentor_region_end(name)
// One more piece of the program's work is done. The causal tool measures how fast these come.
#define INSTRUMENTOR_PROGRESS(name) __instrumentor_progress(name)

// The optimiser cannot know what a weak function does, so its calls stay for tools to find.
#define __INSTRUMENTOR_MARK(function)                                                              \
  __attribute__((weak, nothrow, visibility("hidden"))) void function(const char *name);            \
  __attribute__((nothrow)) void function(const char *name) {                                       \
    (void)name;                                                                                    \
  }

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(misc-definitions-in-headers)
__INSTRUMENTOR_MARK(__instrumentor_region_begin)
__INSTRUMENTOR_MARK(__instrumentor_region_end)
__INSTRUMENTOR_MARK(__instrumentor_progress)
// NOLINTEND(misc-definitions-in-headers)

#ifdef __cplusplus
}
#endif

#endif
