#include "cargo/options.h"

// A word that starts with `prefix` is the option, and a value: the rest of the word, or else this.
static const struct {
  const char *prefix, *option, *value;
} spellings[] = {
    {"-C", "-C", NULL},
    {"--codegen=", "-C", NULL},
    {"--codegen", "-C", NULL},
    {"-O", "-C", "opt-level=3"},
    {"-g", "-C", "debuginfo=2"},
    {"--crate-type=", "--crate-type", NULL},
    {"--extern=", "--extern", NULL},
    {"--profile=", "--profile", NULL},
};

static void add_spelt_out(Strings *words, const char *word) {
  FOR_EACH_IN_ARRAY (spelling, spellings) {
    if (spelling->value ? !string_equals(word, spelling->prefix)
                        : !string_starts_with(word, spelling->prefix))
      continue;
    const char *value = spelling->value ? spelling->value : word + strlen(spelling->prefix);
    strings_add(words, spelling->option);
    if (*value)
      strings_add(words, value);
    return;
  }
  strings_add(words, word);
}

Strings options_spell_out(const Strings *words) {
  Strings spelt = {0};
  FOR_EACH (word, words)
    add_spelt_out(&spelt, *word);
  // Rustc takes opt_level for opt-level.
  for (size_t i = 1; i < spelt.count; i++)
    for (char *letter = spelt.items[i];
         string_equals(spelt.items[i - 1], "-C") && *letter && *letter != '='; letter++)
      if (*letter == '_')
        *letter = '-';
  return spelt;
}

const char *options_value(const Strings *words, const char *option, const char *prefix) {
  const char *value = "";
  // What follows "--" is for the program that cargo runs.
  for (size_t i = 1; i < words->count && !string_equals(words->items[i - 1], "--"); i++)
    if (string_equals(words->items[i - 1], option) && string_starts_with(words->items[i], prefix))
      value = words->items[i] + strlen(prefix);
  return value;
}

bool options_have(const Strings *words, const char *option, const char *value) {
  bool found = false;
  for (size_t i = 1; i < words->count; i++) {
    Strings values =
        strings_split(string_equals(words->items[i - 1], option) ? words->items[i] : "", ",");
    found |= strings_contain(&values, value);
    strings_finish(&values);
  }
  return found;
}
