// Whose a record is: that of a process, a rank, a thread or a kernel.
#ifndef REPORT_MODEL_OWNERS_H
#define REPORT_MODEL_OWNERS_H

#include "report/model/request.h"
#include "support/json_writer.h"
#include "support/map.h"

typedef struct Process {
  // A timeline needs ids that differ, though ranks on two machines may have the same.
  uint64_t pid, unique_pid;
  // As owners_process was given it.
  uint64_t identity;
  int64_t rank;
  // 0 if it is not known.
  uint64_t parent_pid;
  // Nothing says which run it is of.
  bool is_piled;
  // The position of its run among the known ones, plus 1; or 0. See runs.h.
  unsigned run_position;
  const char *program, *host;
  // How many came before it.
  uint32_t number;
  const struct Owner *as_process, *as_rank;
  // From ids plus 1.
  Map threads;
} Process;

typedef struct Owner {
  Division kind;
  // Of a rank, this is its first process.
  const Process *process;
  // The id of a thread, or 0 for those that were not kept apart.
  uint64_t tid;
  // Of a thread or a kernel.
  const char *name;
  // How many came before it.
  uint32_t number;
} Owner;

// A zeroed one is empty. Its strings are the caller's, and must outlive it.
typedef struct {
  VECTOR(Process *) processes;
  VECTOR(Owner *) all;
  Map by_identity, by_rank, by_kernel, pid_uses;
} Owners;

// Finds or adds it. `identity` tells one process from all others, unless it is 0.
Process *owners_process(Owners *owners, uint64_t identity, Process model);
Owner *owners_thread(Owners *owners, Process *process, uint64_t tid);
// A track of a timeline that is no thread, such as a GPU's stream. Its id is one that no thread
// has.
const Owner *owners_track(Owners *owners, Process *process, const char *name);

enum { FIRST_TRACK_ID = 1 << 23 };

const Owner *owners_kernel(Owners *owners, const char *name);
void owners_finish(Owners *owners);

// The process or the rank that a thread or a process is part of, or else itself.
const Owner *owner_widen(const Owner *owner, Division kind);
const char *division_name(Division division);
// As "rank 3". The result is the caller's to free.
char *owner_title(const Owner *owner);
// As a timeline shows it. The result is the caller's to free.
char *process_title(const Process *process);
// Writes the owner's members into an object that is open.
void owner_write(JsonWriter *json, const Owner *owner);
// Ranks and ids in rising order.
int owner_compare(const Owner *left, const Owner *right);

#endif
