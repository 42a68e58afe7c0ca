// Reads .eh_frame, to say how a function's frame leads to its caller's.
#ifndef RT_SERVICES_UNWIND_TABLES_H
#define RT_SERVICES_UNWIND_TABLES_H

#include "services/mappings.h"

// What a value is reckoned from. The CFA is the caller's stack pointer.
typedef enum {
  // The register has kept its value.
  BASE_SAME,
  BASE_UNDEFINED,
  // The tables ask for more than the unwinder keeps.
  BASE_UNKNOWN,
  BASE_NONE,
  BASE_SP,
  BASE_FP,
  BASE_CFA,
} Base;

// The base plus the offset; then, if it is loaded, the word that lies there plus the addend.
typedef struct {
  int32_t offset;
  int16_t addend;
  uint8_t base;
  bool is_loaded;
} Formula;

typedef struct {
  Formula cfa, fp, return_address;
  // Where the function starts, in its file.
  uint32_t function;
  // The tables say that a signal's handler returns to it.
  bool is_of_signal;
} UnwindRule;

// False if no table covers the address.
bool unwind_tables_find(const Mapping *mapping, Peeker *peeker, uintptr_t address,
                        UnwindRule *rule);

#endif
