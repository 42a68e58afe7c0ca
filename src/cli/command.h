// Commands and their options, as tables. Parsing, --help and shell completions are derived.
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "support/text.h"

typedef struct {
  // The letter is optional.
  const char *name;
  char letter;
  // What --help calls its value; null for a flag.
  const char *value;
  const char *help;
  // The words that the value can be, if it is one of a few.
  const char *choices;
} CommandOption;

typedef struct {
  const CommandOption *option;
  const char *value;
} GivenOption;

typedef struct Command Command;

typedef struct {
  const Command *command;
  VECTOR(GivenOption) options;
  Strings operands;
  // The values of options that are not from the command line itself point into these.
  Strings words;
} Arguments;

struct Command {
  const char *name, *operands, *summary;
  // Ends with one that has no help.
  const CommandOption *options;
  size_t least_operands, most_operands;
  // Options end at the first word that is not one of them; the rest are operands.
  bool passes_rest_on;
  // Returns the exit status.
  int (*run)(const Arguments *arguments);
};

extern const Command rewrite_command, default_config_command, gen_stubs_command,
    check_config_command, cc_command, cxx_command, fc_command, cargo_command, run_command,
    report_command, tools_command, attach_command, detach_command;
// Null-terminated.
extern const Command *const commands[];

// Runs the command line, and returns the exit status.
int cli_main(int count, char **words);

// Exits on bad usage. Returns false if --help was asked for.
bool arguments_parse(Arguments *arguments, const Command *command, char **words);
// If the first word is one of the command's options, adds it. Returns the words that are left.
char **arguments_take_option(Arguments *arguments, char **words);
bool command_has_option(const Command *command, const char *word);
// The last value of an option, "" for a flag, or null if it was not given.
const char *arguments_value(const Arguments *arguments, const char *name);
// Every value that it was given, for the caller to finish.
Strings arguments_values(const Arguments *arguments, const char *name);
void arguments_finish(Arguments *arguments);

// Under `instrumentor cargo`, cargo and rustc run this program with no command.
bool cargo_is_calling(const char *first_word);
int cargo_answer(char **words);

void help_append_overview(Text *text);
void help_append_command(Text *text, const Command *command);
void help_append_version(Text *text);

void completion_append_bash(Text *text);
void completion_append_zsh(Text *text);

#define OUTPUT_OPTION {"output", 'o', "FILE", "write to FILE instead of stdout", NULL}

#endif
