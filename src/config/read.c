// JSON to a Config. Reading goes on after a problem, so that one run reports them all.
#include "config/config.h"

#include "abi/spelling.h"
#include "support/file.h"
#include "support/json.h"
#include "support/map.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

// Finding a problem's line is linear, so their number is bounded to keep bad input quick.
enum { MOST_PROBLEMS = 100 };

typedef struct {
  JsonDocument document;
  Config *config;
  unsigned problems;
  bool failed;
} Reader;

static void report_list(Reader *reader, Severity severity, const cJSON *node, JsonPart part,
                        const char *format, va_list arguments) {
  unsigned errors = diagnostics_error_count();
  if (++reader->problems <= MOST_PROBLEMS) {
    Text message = {0};
    text_vprintf(&message, format, arguments);
    char *place = json_place(&reader->document, node, part);
    diagnose(severity, "%s: %s", place, message.data);
    free(place);
    text_finish(&message);
  } else if (reader->problems == MOST_PROBLEMS + 1) {
    diagnose(SEVERITY_ERROR, "%s: more than %d problems\nIs this file a config?",
             reader->document.name, MOST_PROBLEMS);
  }
  reader->failed |= diagnostics_error_count() != errors;
}

PRINTF_LIKE(4) static void report_key(Reader *reader, Severity severity, const cJSON *node,
                                      const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report_list(reader, severity, node, AT_KEY, format, arguments);
  va_end(arguments);
}

PRINTF_LIKE(3) static void reject_value(Reader *reader, const cJSON *node, const char *format,
                                        ...) {
  va_list arguments;
  va_start(arguments, format);
  report_list(reader, SEVERITY_ERROR, node, AT_VALUE, format, arguments);
  va_end(arguments);
}

// Shows the part of `text` around `offset`, and a caret under it.
static void reject_text(Reader *reader, const cJSON *node, const char *what, const char *problem,
                        size_t offset) {
  enum { CONTEXT = 60 };
  size_t skipped = offset > CONTEXT ? offset - CONTEXT : 0;
  char *excerpt = string_format("%.*s", 2 * CONTEXT, node->valuestring + skipped);
  for (char *letter = excerpt; *letter; letter++)
    if (iscntrl((unsigned char)*letter))
      *letter = ' ';
  reject_value(reader, node, "invalid %s: %s\n%s\n%*s^", what, problem, excerpt,
               (int)(offset - skipped), "");
  free(excerpt);
}

static void warn_unknown(Reader *reader, const cJSON *node, const char *what,
                         const Spelling *spelling) {
  report_key(reader, SEVERITY_WARNING, node, "unknown %s '%.80s', ignored\nDid you mean '%s'?%s",
             what, node->string, spelling->nearest,
             spelling->distance ? "" : " The letter case matters: names are lower case.");
}

static bool expect(Reader *reader, const cJSON *node, bool holds, const char *wanted) {
  if (!holds)
    reject_value(reader, node, "expected %s, but this is %s\nWrite %s here.", wanted,
                 json_type_name(node), wanted);
  return holds;
}

static bool read_boolean(Reader *reader, const cJSON *node) {
  const char *string = cJSON_GetStringValue(node);
  if (string && (strcasecmp(string, "true") == 0 || strcasecmp(string, "false") == 0))
    reject_value(reader, node,
                 "expected a boolean, but \"%s\" in quotes is a string\n"
                 "Write true or false without quotes.",
                 string);
  else
    expect(reader, node, cJSON_IsBool(node), "a boolean (true or false)");
  return cJSON_IsTrue(node);
}

typedef void MemberReader(Reader *reader, const cJSON *member, void *context);

static void read_members(Reader *reader, const cJSON *object, MemberReader *read, void *context) {
  if (!expect(reader, object, cJSON_IsObject(object), "an object"))
    return;
  StringMap seen = {0};
  for (cJSON *member = object->child; member && reader->problems <= MOST_PROBLEMS;
       member = member->next) {
    const char *key = member->string;
    if (string_map_get(&seen, key))
      report_key(reader, SEVERITY_ERROR, member, "duplicate key '%.80s'\nKeep one of them.", key);
    else if (!string_ends_with(key, ".description") && !string_equals(key, "$schema"))
      read(reader, member, context);
    string_map_put(&seen, key, member);
  }
  string_map_finish(&seen);
}

static bool is_identifier_start(const char *string) {
  for (const char *letter = string; *letter; letter++)
    if (!isalnum((unsigned char)*letter) && !strchr("_$.", *letter))
      return false;
  return !isdigit((unsigned char)*string);
}

static void read_regex(Reader *reader, const cJSON *node, OptionValue *value) {
  regex_free(value->regex);
  value->regex = NULL;
  if (!*value->string)
    return;
  char *place = json_place(&reader->document, node, AT_VALUE);
  Text problem = {0};
  size_t offset;
  value->regex = regex_compile(value->string, place, &problem, &offset);
  if (!value->regex)
    reject_text(reader, node, "regex", problem.data, offset);
  text_finish(&problem);
  free(place);
}

static void read_number(Reader *reader, const cJSON *node, const Option *option, uint32_t *value) {
  if (!expect(reader, node, cJSON_IsNumber(node), "a number"))
    return;
  double number = node->valuedouble;
  if (number >= 0 && number <= option->maximum && number == (uint32_t)number)
    *value = (uint32_t)number;
  else
    reject_value(reader, node, "%g is out of range\nWrite a whole number from 0 to %u.", number,
                 option->maximum);
}

static void read_option_value(Reader *reader, const cJSON *node, const Option *option,
                              OptionValue *value) {
  if (option->type == VALUE_BOOLEAN) {
    value->flag = read_boolean(reader, node);
  } else if (option->type == VALUE_NUMBER) {
    read_number(reader, node, option, &value->number);
  } else if (option->type == VALUE_STRINGS) {
    if (expect(reader, node, cJSON_IsArray(node), "an array of strings"))
      for (const cJSON *item = node->child; item; item = item->next)
        if (expect(reader, item, cJSON_IsString(item), "a string"))
          strings_add(&value->strings, item->valuestring);
  } else if (expect(reader, node, cJSON_IsString(node), "a string")) {
    free(value->string);
    value->string = string_copy(node->valuestring);
    if (option->type == VALUE_REGEX)
      read_regex(reader, node, value);
    else if (option->type == VALUE_IDENTIFIER && !is_identifier_start(value->string))
      reject_value(reader, node,
                   "this cannot start the name of a function\n"
                   "Use letters, digits, underscores and dots, and no digit first.");
  }
}

static void read_option(Reader *reader, const cJSON *member, void *unused) {
  (void)unused;
  Spelling spelling = {.word = member->string};
  for (OptionId id = 0; id < OPTION_COUNT; id++) {
    if (string_equals(options[id].name, member->string)) {
      read_option_value(reader, member, &options[id], &reader->config->options[id]);
      return;
    }
    spelling_offer(&spelling, options[id].name);
  }
  warn_unknown(reader, member, "option", &spelling);
}

static void warn_unknown_key(Reader *reader, const cJSON *member, const Choice *choice) {
  Strings keys = strings_split("enabled filter", " ");
  FOR_EACH (argument, choice->hook) {
    if (argument_exists_in(argument, choice->phase))
      strings_add(&keys, argument->name);
    if (argument_is_replaceable_in(argument, choice->phase))
      vector_push(&keys, string_format("%s.replace", argument->name));
  }
  Spelling spelling = {.word = member->string};
  FOR_EACH (key, &keys)
    spelling_offer(&spelling, *key);
  warn_unknown(reader, member, "key", &spelling);
  strings_finish(&keys);
}

static void read_argument(Reader *reader, const cJSON *member, Choice *choice) {
  const Hook *hook = choice->hook;
  bool is_replace = string_ends_with(member->string, ".replace");
  char *name = is_replace ? path_with_extension(member->string, "") : string_copy(member->string);
  const Argument *argument = hook_find_argument(hook, choice->phase, name);
  if (!argument && hook->sections[PHASE_POST] && hook_find_argument(hook, PHASE_POST, name))
    report_key(reader, SEVERITY_WARNING, member,
               "unknown key '%s', ignored: only post_%s has '%s'\nMove it to %s.", member->string,
               hook->name, name, hook->sections[PHASE_POST]);
  else if (!argument)
    warn_unknown_key(reader, member, choice);
  else if (is_replace && !argument_is_replaceable_in(argument, choice->phase))
    report_key(reader, SEVERITY_WARNING, member,
               "'%s' cannot be replaced in %s_%s, ignored\nRemove the key.", name,
               phase_name(choice->phase), hook->name);
  else if (read_boolean(reader, member))
    *(is_replace ? &choice->replaced : &choice->enabled) |= argument_bit(hook, argument);
  free(name);
}

static void read_hook_key(Reader *reader, const cJSON *member, void *context) {
  HookConfig *hook = context;
  if (string_equals(member->string, "enabled"))
    hook->enabled = read_boolean(reader, member);
  else if (!string_equals(member->string, "filter"))
    read_argument(reader, member, &hook->choice);
}

static void read_filter(Reader *reader, const cJSON *node, HookConfig *hook) {
  if (!node || !expect(reader, node, cJSON_IsString(node), "a string") || !*node->valuestring)
    return;
  char *place = json_place(&reader->document, node, AT_VALUE);
  FilterError error = {0};
  filter_free(hook->filter);
  free(hook->filter_source);
  hook->filter_source = string_copy(node->valuestring);
  hook->filter = filter_parse(node->valuestring, &hook->choice, place, &error);
  if (error.message.length && !hook->enabled)
    report_key(reader, SEVERITY_WARNING, node, "invalid filter on a hook that is off: %s",
               error.message.data);
  else if (error.message.length)
    reject_text(reader, node, "filter", error.message.data, error.offset);
  text_finish(&error.message);
  free(place);
}

static void read_hook(Reader *reader, const cJSON *member, void *section) {
  Spelling spelling = {.word = member->string};
  const Hook *elsewhere = NULL;
  for (HookId id = 0; id < HOOK_COUNT; id++) {
    bool is_named = string_equals(hooks[id].name, member->string);
    Phase phase;
    if (!hook_in_section(&hooks[id], section, &phase)) {
      elsewhere = is_named ? &hooks[id] : elsewhere;
    } else if (is_named) {
      HookConfig *hook = &reader->config->hooks[id][phase];
      reader->config->lists_hooks = true;
      read_members(reader, member, read_hook_key, hook);
      // Last, because what a filter may test depends on the other keys.
      read_filter(reader, cJSON_GetObjectItemCaseSensitive(member, "filter"), hook);
      return;
    } else {
      spelling_offer(&spelling, hooks[id].name);
    }
  }
  if (elsewhere)
    report_key(reader, SEVERITY_WARNING, member,
               "unknown hook '%s' in this section, ignored\nIt belongs in %s.", elsewhere->name,
               elsewhere->sections[elsewhere->sections[PHASE_PRE] ? PHASE_PRE : PHASE_POST]);
  else
    warn_unknown(reader, member, "hook", &spelling);
}

static void read_section(Reader *reader, const cJSON *member, void *unused) {
  (void)unused;
  if (string_equals(member->string, "configuration")) {
    read_members(reader, member, read_option, NULL);
    return;
  }
  Spelling spelling = {.word = member->string};
  spelling_offer(&spelling, "configuration");
  for (const char *const *section = section_names; *section; section++) {
    if (string_equals(*section, member->string)) {
      read_members(reader, member, read_hook, member->string);
      return;
    }
    spelling_offer(&spelling, *section);
  }
  warn_unknown(reader, member, "section", &spelling);
}

static void warn_unserved(Reader *reader, const Choice *choice) {
  ArgumentSet unserved = config_unserved_arguments(reader->config, choice);
  FOR_EACH (argument, choice->hook) {
    if (!(unserved & argument_bit(choice->hook, argument)))
      continue;
    const char *path[] = {choice->hook->sections[choice->phase], choice->hook->name,
                          argument->name};
    const cJSON *node = reader->document.root;
    FOR_EACH_IN_ARRAY (key, path)
      node = cJSON_GetObjectItemCaseSensitive(node, *key);
    report_key(reader, SEVERITY_WARNING, node,
               "this will be null, because the base_pointer_info hook is off\n"
               "Enable special_value.base_pointer_info, or turn this argument off.");
  }
}

static bool read_document(Config *config, const char *path, Text *source) {
  Reader reader = {.config = config};
  if (json_parse(&reader.document, file_display_name(path), source))
    read_members(&reader, reader.document.root, read_section, NULL);
  else
    reader.failed = true;
  for (HookId id = 0; id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id])
      if (hook->enabled)
        warn_unserved(&reader, &hook->choice);
  json_finish(&reader.document);
  return !reader.failed;
}

static bool load(const char *path, Text *source) {
  int error = file_try_read(path, CONFIG_LARGEST_SIZE, source);
  if (!error)
    return true;
  if (error == EFBIG)
    diagnose(SEVERITY_ERROR, "%s: larger than the limit of %d MiB\nIs this file a config?",
             file_display_name(path), CONFIG_LARGEST_SIZE >> 20);
  else
    diagnose(SEVERITY_ERROR,
             "%s: cannot read: %s\nCheck the path; 'instrumentor default-config' makes a config.",
             file_display_name(path), strerror(error));
  text_finish(source);
  return false;
}

Config *config_parse(const char *path, Text *source) {
  Config *config = config_new(path);
  if (read_document(config, path, source))
    return config;
  config_free(config);
  return NULL;
}

Config *config_read(const char *path) {
  Text source = {0};
  return load(path, &source) ? config_parse(path, &source) : NULL;
}
