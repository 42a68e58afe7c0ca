// Finds the functions and lines of sampled addresses, with llvm-symbolizer.
#ifndef REPORT_PASSES_SYMBOLS_H
#define REPORT_PASSES_SYMBOLS_H

#include "report/model/results.h"

// Gives the time of each waiting sample to its line, and to the function that was really running.
void symbols_place_samples(Results *results);

#endif
