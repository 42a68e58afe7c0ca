#include "support/process.h"

#include "support/diagnostic.h"
#include "support/file.h"
#include "support/guard.h"
#include "support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STATUS_BASE = 128 };

static int try_spawn(const Strings *command, const posix_spawn_file_actions_t *actions,
                     pid_t *child) {
  char **arguments = allocate(command->count + 1, sizeof *arguments);
  memcpy(arguments, command->items, command->count * sizeof *arguments);
  int error = posix_spawnp(child, arguments[0], actions, NULL, arguments, environ);
  free(arguments);
  return error;
}

// Compilers and linkers all read further arguments from @FILE.
static Strings with_response_file(const Strings *command) {
  Text words = {0};
  for (size_t i = 1; i < command->count; i++) {
    text_append(&words, "\"");
    for (const char *letter = command->items[i]; *letter; letter++)
      text_printf(&words, strchr("\"\\", *letter) ? "\\%c" : "%c", *letter);
    text_append(&words, "\"\n");
  }
  char *argument = string_format("@%s/arguments", folder_for_temporaries());
  output_write(argument + 1, &words);
  text_finish(&words);
  Strings short_command = {0};
  strings_add(&short_command, command->items[0]);
  vector_push(&short_command, argument);
  return short_command;
}

static pid_t spawn(const Strings *command, const posix_spawn_file_actions_t *actions) {
  pid_t child;
  int error = try_spawn(command, actions, &child);
  if (error == E2BIG) {
    Strings short_command = with_response_file(command);
    error = try_spawn(&short_command, actions, &child);
    strings_finish(&short_command);
  }
  if (error)
    fatal("%s: cannot run: %s\nInstall it, or check its path.", command->items[0], strerror(error));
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
  descriptor_read_all(ends[0], NO_SIZE_LIMIT, captured);
  close(ends[0]);
  return child;
}

static int wait_for(pid_t child, const Strings *command) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
    fatal("%s: cannot wait for it: %s", command->items[0], strerror(errno));
  guard_watch_child(0);
  if (WIFEXITED(status))
    return WEXITSTATUS(status);
  if (WTERMSIG(status) != SIGPIPE)
    diagnose(SEVERITY_ERROR, "%s was stopped by a signal: %s", command->items[0],
             strsignal(WTERMSIG(status)));
  return SIGNAL_STATUS_BASE + WTERMSIG(status);
}

int process_run(const Strings *command, Text *captured) {
  return wait_for(captured ? spawn_captured(command, captured) : spawn(command, NULL), command);
}

int process_run_with_input(const Strings *command, const char *input, Text *messages) {
  char *log = path_join(folder_for_temporaries(), "messages");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input, O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                   S_IRUSR | S_IWUSR);
  pid_t child = spawn(command, &actions);
  posix_spawn_file_actions_destroy(&actions);
  int status = wait_for(child, command);
  *messages = file_read(log);
  free(log);
  return status;
}
