// The compilers' names for OpenMP's constructs, which the rewriter, the report and the core all
// meet.
#ifndef ABI_OPENMP_NAMES_H
#define ABI_OPENMP_NAMES_H

#define TARGET_REGION_START "__omp_offloading_"

#endif
