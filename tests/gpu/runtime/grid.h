// Runs a kernel's work-items on the calling thread.
#ifndef TESTS_GPU_GRID_H
#define TESTS_GPU_GRID_H

typedef void Kernel(void **arguments);

// Work-groups run one after the other, so one copy of each LDS variable serves them all.
void grid_run(Kernel *kernel, void **arguments, unsigned groups, unsigned group_size);

#endif
