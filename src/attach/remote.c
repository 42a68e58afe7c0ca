// A program that waits for `attach` has its store mapped, and its hooks test a flag there.
#include "attach/remote.h"

#include "abi/clock.h"
#include "abi/result_writer.h"
#include "report/read/stores.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

typedef struct {
  // As we can reach it, and as the program knows it.
  char *path, *own_path;
  int descriptor;
  StoreHeader *header;
} Remote;

static Text read_process_file(pid_t pid, const char *name) {
  char *path = string_format("/proc/%d/%s", pid, name);
  Text contents = {0};
  int error = file_try_read(path, NO_SIZE_LIMIT, &contents);
  if (error == ENOENT || error == ESRCH)
    fatal("there is no process %d\nCheck the number with ps.", pid);
  if (error)
    fatal("process %d belongs to another user\nAttach as that user, or as root.", pid);
  free(path);
  return contents;
}

// In a container, the process knows itself by another number.
static uint64_t own_pid(pid_t pid) {
  Text status = read_process_file(pid, "status");
  const char *line = strstr(text_string(&status), "\nNSpid:");
  const char *number = line ? memrchr(line, '\t', strcspn(line + 1, "\n")) : NULL;
  uint64_t own = number ? strtoull(number, NULL, 10) : (uint64_t)pid;
  text_finish(&status);
  return own;
}

static void remote_close(Remote *remote) {
  if (remote->header)
    munmap(remote->header, sizeof *remote->header);
  if (remote->descriptor >= 0)
    close(remote->descriptor);
  free(remote->path);
  free(remote->own_path);
}

static bool try_store(Remote *remote, pid_t pid, const char *own_path) {
  *remote =
      (Remote){string_format("/proc/%d/root%s", pid, own_path), string_copy(own_path), -1, NULL};
  // The program may have changed its root since.
  if (!file_exists(remote->path))
    memmove(remote->path, own_path, strlen(own_path) + 1);
  remote->descriptor = open(remote->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  StoreHeader header;
  if (remote->descriptor >= 0 &&
      read(remote->descriptor, &header, sizeof header) == sizeof header &&
      store_has_magic(header.magic, sizeof header.magic) &&
      header.version <= STORE_FORMAT_VERSION && header.awaits_attach &&
      header.process.pid == own_pid(pid)) {
    void *mapped =
        mmap(NULL, sizeof header, PROT_READ | PROT_WRITE, MAP_SHARED, remote->descriptor, 0);
    remote->header = mapped == MAP_FAILED ? NULL : mapped;
  }
  if (!remote->header)
    remote_close(remote);
  return remote->header;
}

static bool find_store(Remote *remote, pid_t pid) {
  Text maps = read_process_file(pid, "maps");
  Strings lines = strings_split(text_string(&maps), "\n");
  bool is_found = false;
  FOR_EACH (line, &lines)
    is_found = is_found || (string_ends_with(*line, STORE_EXTENSION) && strchr(*line, '/') &&
                            try_store(remote, pid, strchr(*line, '/')));
  strings_finish(&lines);
  text_finish(&maps);
  return is_found;
}

// The store names the files that we write, so root writes them as its owner.
static void act_as_owner(const Remote *remote) {
  struct stat status;
  if (geteuid() == 0 && (fstat(remote->descriptor, &status) != 0 || setegid(status.st_gid) != 0 ||
                         seteuid(status.st_uid) != 0))
    fatal("%s: cannot act as its owner: %s", remote->own_path, strerror(errno));
}

// A program that was started a moment ago may have no store yet.
static Remote remote_open(pid_t pid) {
  enum { MOST_ATTEMPTS = 100, PAUSE_IN_MICROSECONDS = 20000 };
  Remote remote;
  for (int attempt = 0; !find_store(&remote, pid); attempt++) {
    if (attempt == MOST_ATTEMPTS)
      fatal("process %d was not prepared for attaching\nBuild it with --tool time, sample, profile "
            "or "
            "trace, and start it with INSTRUMENTOR_ATTACH=1,\nwith an output folder that it can "
            "write to.",
            pid);
    usleep(PAUSE_IN_MICROSECONDS);
  }
  // The usual way to the folder needs no rights over the process.
  struct stat ours, theirs;
  if (stat(remote.own_path, &ours) == 0 && fstat(remote.descriptor, &theirs) == 0 &&
      ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
    memmove(remote.path, remote.own_path, strlen(remote.own_path) + 1);
  return remote;
}

static char *window_name(const StoredTool *tool, uint32_t window) {
  return string_format("%s.%u.json", path_base_name(tool->stem), window);
}

static Text read_store(const Remote *remote) {
  Text contents = {0};
  int error = lseek(remote->descriptor, 0, SEEK_SET)
                  ? errno
                  : descriptor_read_all(remote->descriptor, NO_SIZE_LIMIT, &contents);
  if (error)
    fatal("%s: cannot read: %s", remote->own_path, strerror(error));
  return contents;
}

// Before an exec, the process may have had windows of the same numbers.
static uint32_t next_free_window(const Remote *remote, const OpenStore *store) {
  uint32_t window = remote->header->window;
  for (bool is_taken = true; is_taken;) {
    window++;
    is_taken = false;
    FOR_EACH (tool, &store->tools) {
      char *name = window_name(tool, window), *path = path_beside(remote->path, name);
      is_taken |= file_exists(path);
      free(name);
      free(path);
    }
  }
  return window;
}

// Counters cannot be stopped, nor cleared under a running thread. A window has what they gain.
static void note_baselines(const Remote *remote, const OpenStore *store) {
  Walk walk = store_walk(store);
  WALK_LIST (StoreModule, module, &walk, store_header(&store->view)->tables) {
    size_t size = module->counter_count * sizeof(uint64_t);
    for (const StoreBlock *block = walk_look_up(&walk, module->blocks, sizeof *block + size); block;
         block = walk_look_up(&walk, block->next, sizeof *block + size))
      if (walk_look_up(&walk, block->baseline, sizeof *block + size) &&
          pwrite(remote->descriptor, block->counters, size,
                 (off_t)block->baseline * STORE_WORD + (off_t)sizeof *block) != (ssize_t)size)
        fatal("%s: cannot write: %s", remote->own_path, strerror(errno));
  }
}

// Hooks that are inlined then go to the core, which sees what else has changed.
static void change_salt(StoreHeader *header) {
  __atomic_store_n(&header->salt, hash_number(header->salt, clock_ticks()), __ATOMIC_RELEASE);
}

void remote_start(pid_t pid) {
  Remote remote = remote_open(pid);
  StoreHeader *header = remote.header;
  if (!header->is_dormant)
    fatal("process %d is already recording\nDetach first.", pid);
  Text contents = read_store(&remote);
  OpenStore store = store_open(remote.own_path, &contents);
  uint32_t window = next_free_window(&remote, &store);
  note_baselines(&remote, &store);
  store_close(&store);
  header->window_start = clock_ticks();
  __atomic_store_n(&header->window, window, __ATOMIC_RELEASE);
  change_salt(header);
  __atomic_store_n(&header->is_dormant, false, __ATOMIC_RELEASE);
  remote_close(&remote);
}

static void flush(ResultWriter *writer) {
  text_append_bytes(writer->context, writer->buffer, writer->length);
  writer->length = 0;
}

static Text result_of(const OpenStore *store, const StoredTool *tool, uint64_t now) {
  const StoreHeader *header = store_header(&store->view);
  Text json = {0};
  char buffer[1 << 14];
  ResultWriter writer = {buffer, 0, sizeof buffer, flush, .context = &json};
  Walk walk = store_walk(store);
  walk.now = now;
  result_write_head(&writer, &header->process, header->processes, tool->shape);
  result_write_rest(&writer, &walk, tool->record);
  store_check_walk(store, tool, &walk);
  return json;
}

static void save_window(const Remote *remote, uint64_t now, Text *paths) {
  Text contents = read_store(remote);
  OpenStore store = store_open(remote->own_path, &contents);
  act_as_owner(remote);
  FOR_EACH (tool, &store.tools) {
    if (!shape_has(tool->shape, MEASURES_TIME))
      continue;
    char *name = window_name(tool, remote->header->window), *path = path_beside(remote->path, name),
         *own_path = path_beside(remote->own_path, name);
    Text json = result_of(&store, tool, now);
    output_write(path, &json);
    text_printf(paths, "%s\n", own_path);
    text_finish(&json);
    free(name);
    free(path);
    free(own_path);
  }
  store_close(&store);
}

void remote_stop(pid_t pid, Text *paths) {
  Remote remote = remote_open(pid);
  StoreHeader *header = remote.header;
  if (__atomic_exchange_n(&header->is_dormant, true, __ATOMIC_SEQ_CST))
    fatal("process %d is not recording\nAttach first.", pid);
  change_salt(header);
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  uint64_t now = clock_ticks();
  clock_calibrate(header,
                  (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec - header->origin_ns,
                  now - header->origin_ticks);
  save_window(&remote, now, paths);
  header->saved_window = header->window;
  remote_close(&remote);
}
