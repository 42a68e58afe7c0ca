#include "report/model/owners.h"

#include "abi/store.h"

#include <inttypes.h>

static Owner *add_owner(Owners *owners, Owner model) {
  Owner *owner = allocate(1, sizeof *owner);
  *owner = model;
  owner->number = (uint32_t)owners->all.count;
  vector_push(&owners->all, owner);
  return owner;
}

// No real id is as large as the limit, so a later process of the same one gets a multiple added.
static uint64_t take_unique_pid(Owners *owners, uint64_t pid) {
  enum { PID_LIMIT = 1 << 22 };
  const void *key = map_number(pid % PID_LIMIT + 1);
  uint64_t uses = (uintptr_t)map_get(&owners->pid_uses, key);
  uses = uses > pid / PID_LIMIT ? uses : pid / PID_LIMIT;
  map_put(&owners->pid_uses, key, map_number(uses + 1));
  return uses * PID_LIMIT + pid % PID_LIMIT;
}

Process *owners_process(Owners *owners, uint64_t identity, Process model) {
  Process *process = identity ? map_get(&owners->by_identity, map_number(identity)) : NULL;
  if (process && process->pid == model.pid && process->rank == model.rank)
    return process;
  process = allocate(1, sizeof *process);
  *process = model;
  process->identity = identity;
  process->number = (uint32_t)owners->processes.count;
  process->unique_pid = take_unique_pid(owners, model.pid);
  process->as_process = add_owner(owners, (Owner){BY_PROCESS, process, .name = ""});
  const void *rank = map_number((uint64_t)(model.rank - NO_RANK) + 1);
  if (!map_get(&owners->by_rank, rank))
    map_put(&owners->by_rank, rank, add_owner(owners, (Owner){BY_RANK, process, .name = ""}));
  process->as_rank = map_get(&owners->by_rank, rank);
  vector_push(&owners->processes, process);
  if (identity)
    map_put(&owners->by_identity, map_number(identity), process);
  return process;
}

Owner *owners_thread(Owners *owners, Process *process, uint64_t tid) {
  Owner *thread = map_get(&process->threads, map_number(tid + 1));
  if (!thread) {
    thread = add_owner(owners, (Owner){BY_THREAD, process, tid, .name = ""});
    map_put(&process->threads, map_number(tid + 1), thread);
  }
  return thread;
}

const Owner *owners_track(Owners *owners, Process *process, const char *name) {
  for (uint64_t id = FIRST_TRACK_ID;; id++) {
    Owner *track = owners_thread(owners, process, id);
    if (!track->name || !*track->name)
      track->name = name;
    if (track->name == name)
      return track;
  }
}

const Owner *owners_kernel(Owners *owners, const char *name) {
  if (!map_get(&owners->by_kernel, name))
    map_put(&owners->by_kernel, name, add_owner(owners, (Owner){BY_KERNEL, .name = name}));
  return map_get(&owners->by_kernel, name);
}

void owners_finish(Owners *owners) {
  FOR_EACH (process, &owners->processes) {
    map_finish(&(*process)->threads);
    free(*process);
  }
  FOR_EACH (owner, &owners->all)
    free(*owner);
  vector_finish(&owners->processes);
  vector_finish(&owners->all);
  Map *maps[] = {&owners->by_identity, &owners->by_rank, &owners->by_kernel, &owners->pid_uses};
  FOR_EACH_IN_ARRAY (map, maps)
    map_finish(*map);
}

const Owner *owner_widen(const Owner *owner, Division kind) {
  if (kind == BY_RANK)
    return owner->process->as_rank;
  return kind == BY_PROCESS ? owner->process->as_process : owner;
}

const char *division_name(Division division) {
  static const char *const names[] = {"", "process", "rank", "thread", "kernel"};
  return names[division];
}

static void append_rank_and_host(Text *text, const Process *process) {
  if (process->rank != NO_RANK)
    text_printf(text, ", rank %" PRId64, process->rank);
  if (*process->host)
    text_printf(text, " on %s", process->host);
}

char *owner_title(const Owner *owner) {
  const Process *process = owner->process;
  Text label = {0};
  if (owner->kind == BY_KERNEL) {
    text_append(&label, owner->name);
  } else if (owner->kind == BY_RANK) {
    text_printf(&label, process->rank == NO_RANK ? "(no rank)" : "rank %" PRId64, process->rank);
  } else if (owner->kind == BY_PROCESS) {
    text_printf(&label, process->pid ? "pid %" PRIu64 : "(merged)", process->pid);
    append_rank_and_host(&label, process);
  } else {
    text_printf(&label, owner->tid ? "%" PRIu64 : "(other threads)", owner->tid);
    text_printf(&label, "%s%s", *owner->name ? " " : "", owner->name);
    if (process->rank != NO_RANK)
      text_printf(&label, ", rank %" PRId64, process->rank);
  }
  return text_release(&label);
}

char *process_title(const Process *process) {
  Text title = {0};
  text_append(&title, *process->program ? process->program : "process");
  append_rank_and_host(&title, process);
  return text_release(&title);
}

static void write_if_known(JsonWriter *json, const char *key, bool is_known, uint64_t number) {
  if (is_known)
    json_write_count(json, key, number);
  else
    json_write_string(json, key, NULL);
}

void owner_write(JsonWriter *json, const Owner *owner) {
  const Process *process = owner->process;
  if (owner->kind == BY_KERNEL) {
    json_write_string(json, "kernel", owner->name);
    return;
  }
  if (owner->kind == BY_THREAD) {
    json_write_count(json, "thread", owner->tid);
    json_write_string(json, "thread_name", owner->name);
  }
  if (owner->kind != BY_RANK)
    write_if_known(json, "process", process->pid, process->pid);
  if (owner->kind == BY_RANK || process->rank != NO_RANK)
    write_if_known(json, "rank", process->rank != NO_RANK, (uint64_t)process->rank);
  if (*process->host)
    json_write_string(json, "host", process->host);
}

int owner_compare(const Owner *left, const Owner *right) {
  if (left->kind == BY_KERNEL)
    return strcmp(left->name, right->name);
  int orders[] = {ORDER(left->process->rank, right->process->rank),
                  ORDER(left->process->pid, right->process->pid), ORDER(left->tid, right->tid),
                  ORDER(left->number, right->number)};
  return first_order(orders, COUNT_OF(orders));
}
