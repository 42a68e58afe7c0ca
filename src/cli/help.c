#include "cli/command.h"

#include <instrumentor/version.h>

void help_append_overview(Text *text) {
  text_append(text, "usage: instrumentor COMMAND [options] ...\n\n"
                    "Makes LLVM IR call your C hooks.\n\ncommands:\n");
  for (const Command *const *command = commands; *command; command++)
    text_printf(text, "  %-16s%s\n", (*command)->name, (*command)->summary);
  text_append(text, "\n'instrumentor COMMAND --help' lists a command's options, and --version the\n"
                    "version. The manual starts at instrumentor(1).\n");
}

void help_append_command(Text *text, const Command *command) {
  text_printf(text, "usage: instrumentor %s%s%s%s\n\n%s.\n", command->name,
              command->options->help ? " [options]" : "", *command->operands ? " " : "",
              command->operands, command->summary);
  if (command->options->help)
    text_append(text, "\noptions:\n");
  for (const CommandOption *option = command->options; option->help; option++) {
    char *spelling = string_format("--%s %s", option->name, option->value ? option->value : "");
    if (option->letter)
      text_printf(text, "  -%c, ", option->letter);
    else
      text_append(text, "      ");
    text_printf(text, "%-22s%s%s%s\n", spelling, option->help, option->choices ? ": " : "",
                option->choices ? option->choices : "");
    free(spelling);
  }
}

void help_append_version(Text *text) {
  text_printf(text,
              "instrumentor %s\n"
              "version number: %d (major %d, minor %d, patch %d)\n"
              "git revision:   %s\n"
              "git describe:   %s\n"
              "system:         %s\n"
              "compiler:       %s\n"
              "LLVM version:   %s\n",
              INSTRUMENTOR_VERSION_STRING, INSTRUMENTOR_VERSION, INSTRUMENTOR_VERSION_MAJOR,
              INSTRUMENTOR_VERSION_MINOR, INSTRUMENTOR_VERSION_PATCH, INSTRUMENTOR_GIT_REVISION,
              INSTRUMENTOR_GIT_DESCRIBE, INSTRUMENTOR_SYSTEM, INSTRUMENTOR_COMPILER,
              INSTRUMENTOR_LLVM_VERSION);
}
