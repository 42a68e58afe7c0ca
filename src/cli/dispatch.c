#include "cli/command.h"

#include "abi/spelling.h"
#include "support/diagnostic.h"
#include "support/guard.h"
#include "support/output.h"

const Command *const commands[] = {&rewrite_command,   &default_config_command,
                                   &gen_stubs_command, &check_config_command,
                                   &cc_command,        &cxx_command,
                                   &fc_command,        &cargo_command,
                                   &run_command,       &report_command,
                                   &tools_command,     &attach_command,
                                   &detach_command,    NULL};

static const Command *find_command(const char *name) {
  Spelling spelling = {.word = name};
  for (const Command *const *command = commands; *command; command++) {
    if (string_equals((*command)->name, name))
      return *command;
    spelling_offer(&spelling, (*command)->name);
  }
  fatal_usage("unknown command '%s'\nDid you mean '%s'? See 'instrumentor --help'.", name,
              spelling.nearest);
}

int cli_main(int count, char **words) {
  guard_install();
  if (count < 2)
    fatal_usage("no command given\nusage: instrumentor COMMAND ...; see 'instrumentor --help'.");
  if (cargo_is_calling(words[1]))
    return cargo_answer(words + 1);
  int status = STATUS_DONE;
  Text help = {0};
  if (string_is_one_of(words[1], "--help -h help")) {
    if (words[2])
      help_append_command(&help, find_command(words[2]));
    else
      help_append_overview(&help);
  } else if (string_equals(words[1], "--version")) {
    help_append_version(&help);
  } else {
    const Command *command = find_command(words[1]);
    Arguments arguments;
    if (arguments_parse(&arguments, command, words + 2))
      status = command->run(&arguments);
    else
      help_append_command(&help, command);
    arguments_finish(&arguments);
  }
  if (help.length)
    output_write(NULL, &help);
  text_finish(&help);
  return status;
}
