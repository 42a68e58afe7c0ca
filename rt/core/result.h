// The process's result file. Everything here runs under the process's lock.
#ifndef RT_CORE_RESULT_H
#define RT_CORE_RESULT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Forgets any records, and names the file after this process.
void result_start(bool is_forked);
// What is written from now on goes to a file of its own.
void result_next_window(void);

// A record is its fields between these two.
void record_begin(void);
void record_end(void);
void record_place(const char *function, const char *file, uint32_t line);
void record_string(const char *key, const char *value);
void record_number(const char *key, uint64_t value);
// Writes `value` / 1000, with three decimals.
void record_thousandths(const char *key, uint64_t value);

void result_count_dropped(uint64_t count);
size_t result_pending_bytes(void);
// Adds the records to the file. Returns its path, or null after logging the failure.
const char *result_write(void);

#endif
