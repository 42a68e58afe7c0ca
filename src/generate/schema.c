#include "generate/reference.h"

#include "generate/config_file.h"
#include "support/json_writer.h"

static void open_property(JsonWriter *json, const char *name, const char *type,
                          const char *description) {
  json_open(json, name, '{');
  json_write_string(json, "type", type);
  if (description)
    json_write_string(json, "description", description);
}

static void write_property(JsonWriter *json, const char *name, const char *type,
                           const char *description) {
  open_property(json, name, type, description);
  json_close(json, '}');
}

// Within an open schema of an object.
static void open_members(JsonWriter *json) {
  json_write_boolean(json, "additionalProperties", false);
  json_open(json, "patternProperties", '{');
  json_write_boolean(json, "\\.description$", true);
  json_close(json, '}');
  json_open(json, "properties", '{');
}

static void open_object(JsonWriter *json, const char *name, const char *description) {
  open_property(json, name, "object", description);
  open_members(json);
}

static void close_object(JsonWriter *json) {
  json_close(json, '}');
  json_close(json, '}');
}

static void write_option(JsonWriter *json, const Option *option) {
  static const char *const types[] = {[VALUE_BOOLEAN] = "boolean", [VALUE_NUMBER] = "integer",
                                      [VALUE_STRING] = "string",   [VALUE_IDENTIFIER] = "string",
                                      [VALUE_REGEX] = "string",    [VALUE_STRINGS] = "array"};
  open_property(json, option->name, types[option->type], option->description);
  if (option->type == VALUE_NUMBER) {
    json_write_integer(json, "minimum", 0);
    json_write_integer(json, "maximum", option->maximum);
  } else if (option->type == VALUE_STRINGS) {
    write_property(json, "items", "string", NULL);
  } else if (option->type == VALUE_IDENTIFIER) {
    json_write_string(json, "pattern", "^([A-Za-z_$][A-Za-z0-9_$]*)?$");
  }
  json_close(json, '}');
}

static void write_hook(JsonWriter *json, const Hook *hook, Phase phase) {
  open_object(json, hook->name, hook->description);
  write_property(json, "enabled", "boolean", NULL);
  write_property(json, "filter", "string", FILTER_DESCRIPTION);
  FOR_EACH (argument, hook) {
    if (argument_exists_in(argument, phase))
      write_property(json, argument->name, "boolean", argument->description);
    if (argument_is_replaceable_in(argument, phase)) {
      char *key = string_format("%s.replace", argument->name);
      write_property(json, key, "boolean", "The program goes on with what the hook gives back.");
      free(key);
    }
  }
  close_object(json);
}

void schema_append(Text *text) {
  JsonWriter json = {.out = text, .flat_depth = 7};
  open_property(&json, NULL, "object", "A config for instrumentor. See instrumentor-config(5).");
  json_write_string(&json, "$schema", "https://json-schema.org/draft/2020-12/schema");
  open_members(&json);
  write_property(&json, "$schema", "string", NULL);
  open_object(&json, "configuration", "The options.");
  FOR_EACH_IN_ARRAY (option, options)
    write_option(&json, option);
  close_object(&json);
  for (const char *const *section = section_names; *section; section++) {
    open_object(&json, *section, NULL);
    FOR_EACH_IN_ARRAY (hook, hooks) {
      Phase phase;
      if (hook_in_section(hook, *section, &phase))
        write_hook(&json, hook, phase);
    }
    close_object(&json);
  }
  close_object(&json);
}
