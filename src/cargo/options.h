// Reads the options of rustc and of cargo, however they are spelt.
#ifndef CARGO_OPTIONS_H
#define CARGO_OPTIONS_H

#include "support/text.h"

// A copy in which each option that we read is two words, such as "-C" and "opt-level=3".
Strings options_spell_out(const Strings *words);
// Of such a copy: the last value of the option that starts with `prefix`, less that; or "".
const char *options_value(const Strings *words, const char *option, const char *prefix);
// Whether the option has that value, alone or in a list with commas.
bool options_have(const Strings *words, const char *option, const char *value);

#endif
