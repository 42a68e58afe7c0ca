// Each OpenMP thread decodes the same PNG, as many times as the argument says.
#define main round_trip
#include "../../examples/png_round_trip.c" // NOLINT(bugprone-suspicious-include)
#undef main

int main(int argc, char **argv) {
  int status = round_trip(1, argv);
#pragma omp parallel reduction(| : status)
  for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds > 0; rounds--)
    status |= !decodes_to_picture();
  return status;
}
