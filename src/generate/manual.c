#include "generate/reference.h"

#include "catalog/options.h"
#include "catalog/settings.h"
#include "catalog/signature.h"

static const char *tier_mark(Tier tier) {
  static const char *const marks[] = {
      [TIER_BASE] = "", [TIER_LLVM] = " (+)", [TIER_OURS] = " (\\*)"};
  return marks[tier];
}

static void append_argument(Text *text, const Hook *hook, const Argument *argument) {
  text_printf(text, "| `%s%s`%s | %s", abi_type_spelling(argument->type), argument->name,
              tier_mark(argument->tier), argument->description);
  if (argument->post_only)
    text_append(text, " Post only.");
  if (argument->replaceable_in && !hook->returns_info)
    text_printf(text, " Replaceable in %s.", argument->replaceable_in == PRE ? "pre" : "post");
  text_append(text, argument->may_be_indirect ? " May be indirect. |\n" : " |\n");
}

void manual_append_hooks(Text *text) {
  FOR_EACH_IN_ARRAY (hook, hooks) {
    text_printf(text, "\n## %s%s\n\n%s In", hook->name, tier_mark(hook->tier), hook->description);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
      if (hook->sections[phase])
        text_printf(text, "%s `%s`", phase && hook->sections[PHASE_PRE] ? " and" : "",
                    hook->sections[phase]);
    text_append(text, ".\n\n| Parameter | Meaning |\n| --- | --- |\n");
    FOR_EACH (argument, hook)
      append_argument(text, hook, argument);
  }
  text_append(text, "\n");
}

void manual_append_numbers(Text *text) {
  for (const NumberList *const *list = number_lists; *list; list++) {
    text_printf(text, "\n%s (`enum instrumentor_%s`)\n:", (*list)->title, (*list)->tag);
    FOR_EACH (number, *list)
      text_printf(text, "%s `%s` %d", number == (*list)->items ? "" : ",", number->name,
                  number->value);
    text_append(text, ".\n");
  }
  text_append(text, "\n");
}

static void append_default(Text *text, const Option *option) {
  if (option->type == VALUE_BOOLEAN)
    text_append(text, option->default_flag ? "true" : "false");
  else if (option->type == VALUE_NUMBER || option->type == VALUE_STRINGS)
    text_append(text, option->type == VALUE_NUMBER ? "0" : "[]");
  else
    text_append_json(text, option->default_string ? option->default_string : "");
}

void manual_append_options(Text *text) {
  FOR_EACH_IN_ARRAY (option, options) {
    text_printf(text, "\n`%s`%s, default `", option->name, tier_mark(option->tier));
    append_default(text, option);
    text_printf(text, "`\n: %s\n", option->description);
  }
  text_append(text, "\n");
}

void manual_append_settings(Text *text) {
  FOR_EACH_IN_ARRAY (setting, setting_texts) {
    text_printf(text, "\n`" SETTING_PREFIX "%s`", setting->name);
    if (*setting->fallback)
      text_printf(text, ", default `%s`", setting->fallback);
    text_printf(text, "\n: %s\n", setting->description);
  }
  text_append(text, "\n");
}
