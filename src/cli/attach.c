#include "cli/command.h"

#include "attach/remote.h"
#include "support/diagnostic.h"
#include "support/output.h"

static int run(const Arguments *arguments) {
  const char *word = arguments->operands.items[0];
  char *end;
  long pid = strtol(word, &end, 10);
  if (*end || pid <= 0 || pid > INT32_MAX)
    fatal_usage("'%s' is not a process id\nGive the number that ps shows.", word);
  Text paths = {0};
  if (arguments->command == &attach_command)
    remote_start((pid_t)pid);
  else
    remote_stop((pid_t)pid, &paths);
  output_write(NULL, &paths);
  text_finish(&paths);
  return STATUS_DONE;
}

#define REMOTE(command, what)                                                                      \
  {.name = (command),                                                                              \
   .operands = "PID",                                                                              \
   .summary = (what),                                                                              \
   .options = (const CommandOption[]){{0}},                                                        \
   .least_operands = 1,                                                                            \
   .most_operands = 1,                                                                             \
   .run = run}

const Command attach_command =
    REMOTE("attach", "Start recording in a program that runs with INSTRUMENTOR_ATTACH=1");
const Command detach_command = REMOTE("detach", "Stop recording, and print the result's path");
