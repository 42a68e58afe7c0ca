#include "cli/command.h"

static void append_bash_command(Text *text, const Command *command) {
  text_printf(text, "  %s)\n    words='--help", command->name);
  for (const CommandOption *option = command->options; option->help; option++)
    text_printf(text, " --%s", option->name);
  text_append(text, "'\n    [[ $current == -* ]] || words=\n");
  for (const CommandOption *option = command->options; option->help; option++)
    if (option->choices)
      text_printf(text, "    [[ $previous == --%s ]] && words='%s'\n", option->name,
                  option->choices);
  text_append(text, "    ;;\n");
}

void completion_append_bash(Text *text) {
  text_append(text, "# shellcheck shell=bash\n"
                    "_instrumentor() {\n"
                    "  local current=${COMP_WORDS[COMP_CWORD]} words=\n"
                    "  local previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
                    "  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                    "  [[ $current == = ]] && current=\n"
                    "  case ${COMP_WORDS[1]} in\n");
  for (const Command *const *command = commands; *command; command++)
    append_bash_command(text, *command);
  text_append(text, "  esac\n  ((COMP_CWORD == 1)) && words='--help --version");
  for (const Command *const *command = commands; *command; command++)
    text_printf(text, " %s", (*command)->name);
  text_append(text, "'\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\n"
                    "complete -o default -F _instrumentor instrumentor\n");
}

// Help texts hold nothing that double quotes or _arguments would interpret.
static void append_zsh_command(Text *text, const Command *command) {
  text_printf(text, "%s)\n  _arguments '--help[list the options]'", command->name);
  for (const CommandOption *option = command->options; option->help; option++) {
    text_printf(text, " \\\n    \"*--%s%s[%s]", option->name, option->value ? "=" : "",
                option->help);
    if (option->choices)
      text_printf(text, ":%s:(%s)", option->value, option->choices);
    else if (option->value)
      text_printf(text, ":%s:_files", option->value);
    text_append(text, "\"");
  }
  text_printf(text, " \\\n    '*:argument:%s'\n  ;;\n",
              string_equals(command->operands, "PID") ? "_pids" : "_files");
}

void completion_append_zsh(Text *text) {
  text_append(text, "#compdef instrumentor\n\nif ((CURRENT == 2)); then\n  local -a choices=(\n");
  for (const Command *const *command = commands; *command; command++)
    text_printf(text, "    \"%s:%s\"\n", (*command)->name, (*command)->summary);
  text_append(text, "    '--help:List the commands'\n    '--version:Show the version'\n"
                    "  )\n  _describe command choices\n  return\nfi\n"
                    "shift words\n((CURRENT--))\ncase $words[1] in\n");
  for (const Command *const *command = commands; *command; command++)
    append_zsh_command(text, *command);
  text_append(text, "esac\n");
}
