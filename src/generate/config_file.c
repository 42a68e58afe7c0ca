#include "generate/config_file.h"

#include "support/json_writer.h"

const char FILTER_DESCRIPTION[] =
    "A condition on the hook's arguments. Sites where it is certainly false are passed over.";

typedef struct {
  JsonWriter json;
  const Config *config;
  bool is_full;
} Writer;

static void write_description(Writer *writer, const char *name, const char *description) {
  if (!writer->is_full)
    return;
  char *key = string_format("%s.description", name);
  json_write_string(&writer->json, key, description);
  free(key);
}

static void write_option(Writer *writer, OptionId id) {
  const Option *option = &options[id];
  const OptionValue *value = &writer->config->options[id];
  if (option->type == VALUE_BOOLEAN) {
    json_write_boolean(&writer->json, option->name, value->flag);
  } else if (option->type == VALUE_NUMBER) {
    json_write_integer(&writer->json, option->name, value->number);
  } else if (option->type == VALUE_STRINGS) {
    json_open(&writer->json, option->name, '[');
    FOR_EACH (string, &value->strings)
      json_write_string(&writer->json, NULL, *string);
    json_close(&writer->json, ']');
  } else {
    json_write_string(&writer->json, option->name, value->string);
  }
  write_description(writer, option->name, option->description);
}

static void write_hook(Writer *writer, const HookConfig *config) {
  const Choice *choice = &config->choice;
  json_open(&writer->json, choice->hook->name, '{');
  json_write_boolean(&writer->json, "enabled", config->enabled);
  json_write_string(&writer->json, "filter", config->filter_source ? config->filter_source : "");
  write_description(writer, "filter", FILTER_DESCRIPTION);
  FOR_EACH (argument, choice->hook) {
    if (!argument_exists_in(argument, choice->phase))
      continue;
    ArgumentSet bit = argument_bit(choice->hook, argument);
    json_write_boolean(&writer->json, argument->name, choice->enabled & bit);
    if (argument_is_replaceable_in(argument, choice->phase)) {
      char *key = string_format("%s.replace", argument->name);
      json_write_boolean(&writer->json, key, choice->replaced & bit);
      free(key);
    }
    write_description(writer, argument->name, argument->description);
  }
  json_close(&writer->json, '}');
}

static void write_section(Writer *writer, const char *section) {
  bool is_open = false;
  for (HookId id = 0; id < HOOK_COUNT; id++) {
    Phase phase;
    if (!hook_in_section(&hooks[id], section, &phase) ||
        !(writer->is_full || writer->config->hooks[id][phase].enabled))
      continue;
    if (!is_open)
      json_open(&writer->json, section, '{');
    is_open = true;
    write_hook(writer, &writer->config->hooks[id][phase]);
  }
  if (is_open)
    json_close(&writer->json, '}');
}

static void write_config(Writer writer) {
  json_open(&writer.json, NULL, '{');
  json_open(&writer.json, "configuration", '{');
  for (OptionId id = 0; id < OPTION_COUNT; id++)
    if (writer.is_full ? !options[id].is_alias
                       : id == OPTION_RUNTIME_PREFIX || config_sets(writer.config, id))
      write_option(&writer, id);
  json_close(&writer.json, '}');
  for (const char *const *section = section_names; *section; section++)
    write_section(&writer, *section);
  json_close(&writer.json, '}');
}

void config_file_append_full(Text *text, const Config *config) {
  write_config((Writer){{.out = text}, config, true});
}

void config_file_append_brief(Text *text, const Config *config) {
  write_config((Writer){{.out = text}, config, false});
}
