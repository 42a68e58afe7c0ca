#include "support/process.h"

#include "support/diagnostic.h"
#include "support/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STATUS_BASE = 128 };

static pid_t spawn(const Strings *command, const posix_spawn_file_actions_t *actions) {
  const char *program = command->items[0];
  char **arguments = allocate(command->count + 1, sizeof *arguments);
  memcpy(arguments, command->items, command->count * sizeof *arguments);
  pid_t child;
  int error = posix_spawnp(&child, program, actions, NULL, arguments, environ);
  free(arguments);
  if (error)
    fatal("%s: cannot run: %s\nInstall it, or check its path.", program, strerror(error));
  guard_watch_child(child);
  return child;
}

static pid_t spawn_captured(const Strings *command, Text *captured) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    fatal("cannot create a pipe: %s", strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = spawn(command, &actions);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  char chunk[4096];
  for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(ends[0], chunk, sizeof chunk))) > 0;)
    text_append_bytes(captured, chunk, (size_t)size);
  close(ends[0]);
  return child;
}

int process_run(const Strings *command, Text *captured) {
  pid_t child = captured ? spawn_captured(command, captured) : spawn(command, NULL);
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
    fatal("%s: cannot wait for it: %s", command->items[0], strerror(errno));
  guard_watch_child(0);
  if (WIFEXITED(status))
    return WEXITSTATUS(status);
  diagnose(SEVERITY_ERROR, "%s was stopped by a signal: %s", command->items[0],
           strsignal(WTERMSIG(status)));
  return SIGNAL_STATUS_BASE + WTERMSIG(status);
}
