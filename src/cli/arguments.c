#include "cli/command.h"

#include "abi/spelling.h"
#include "support/diagnostic.h"

#define SEE_HELP "See 'instrumentor %s --help'."

// Sets `value` to what follows the option within the word, or to null.
static const CommandOption *match_option(const Command *command, const char *word,
                                         const char **value) {
  for (const CommandOption *option = command->options; option->help; option++) {
    size_t length = strlen(option->name);
    if (word[1] == '-' && strncmp(word + 2, option->name, length) == 0) {
      const char *rest = word + 2 + length;
      *value = *rest == '=' ? rest + 1 : NULL;
      if (!*rest || *value)
        return option;
    } else if (option->letter == word[1] && (option->value || !word[2])) {
      *value = word[2] ? word + 2 : NULL;
      return option;
    }
  }
  return NULL;
}

static _Noreturn void reject_unknown(const Command *command, const char *word) {
  Spelling spelling = {.word = word + strspn(word, "-")};
  spelling_offer(&spelling, "help");
  for (const CommandOption *option = command->options; option->help; option++)
    spelling_offer(&spelling, option->name);
  fatal_usage("unknown option '%s'\nDid you mean '--%s'? " SEE_HELP, word, spelling.nearest,
              command->name);
}

// Returns the words after the option and its value.
static char **take_option(Arguments *arguments, const CommandOption *option, const char *value,
                          char **words) {
  const char *command = arguments->command->name, *word = *words++;
  if (option->value && !value && *words)
    value = *words++;
  if (option->value && (!value || !*value))
    fatal_usage("'%s' needs a value: %s\n" SEE_HELP, word, option->value, command);
  if (!option->value && value)
    fatal_usage("'--%s' takes no value\n" SEE_HELP, option->name, command);
  if (option->choices && value && !string_is_one_of(value, option->choices))
    fatal_usage("unknown %s '%s'\n'--%s' takes one of: %s.", option->name, value, option->name,
                option->choices);
  vector_push(&arguments->options, (GivenOption){option, value ? value : ""});
  return words;
}

char **arguments_take_option(Arguments *arguments, char **words) {
  const char *value = NULL;
  const CommandOption *option = match_option(arguments->command, *words, &value);
  return option ? take_option(arguments, option, value, words) : words;
}

bool command_has_option(const Command *command, const char *word) {
  const char *value;
  return match_option(command, word, &value);
}

static void check_operand_count(const Arguments *arguments) {
  const Command *command = arguments->command;
  if (arguments->operands.count < command->least_operands)
    fatal_usage("'%s' needs %s\n" SEE_HELP, command->name, command->operands, command->name);
  if (arguments->operands.count > command->most_operands)
    fatal_usage("unexpected argument '%s'\n" SEE_HELP,
                arguments->operands.items[command->most_operands], command->name);
}

bool arguments_parse(Arguments *arguments, const Command *command, char **words) {
  *arguments = (Arguments){.command = command};
  while (*words) {
    const char *word = *words, *value = NULL;
    bool is_option = word[0] == '-' && word[1];
    const CommandOption *option = is_option ? match_option(command, word, &value) : NULL;
    if (option) {
      words = take_option(arguments, option, value, words);
    } else if (string_is_one_of(word, command->passes_rest_on ? "--help" : "--help -h")) {
      return false;
    } else if (command->passes_rest_on || string_equals(word, "--")) {
      words += string_equals(word, "--");
      break;
    } else if (is_option) {
      reject_unknown(command, word);
    } else {
      strings_add(&arguments->operands, *words++);
    }
  }
  while (*words)
    strings_add(&arguments->operands, *words++);
  check_operand_count(arguments);
  return true;
}

const char *arguments_value(const Arguments *arguments, const char *name) {
  const char *value = NULL;
  FOR_EACH (given, &arguments->options)
    if (string_equals(given->option->name, name))
      value = given->value;
  return value;
}

Strings arguments_values(const Arguments *arguments, const char *name) {
  Strings values = {0};
  FOR_EACH (given, &arguments->options)
    if (string_equals(given->option->name, name))
      strings_add(&values, given->value);
  return values;
}

void arguments_finish(Arguments *arguments) {
  vector_finish(&arguments->options);
  strings_finish(&arguments->operands);
  strings_finish(&arguments->words);
}
