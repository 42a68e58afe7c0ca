// The parts of committed files that are derived from the catalogs.
#ifndef GENERATE_REFERENCE_H
#define GENERATE_REFERENCE_H

#include "support/text.h"

// schemas/config.schema.json.
void schema_append(Text *text);

// For <instrumentor/runtime.h>.
void header_append_numbers(Text *text);
void header_append_type_names(Text *text);

// Markdown, for the manual.
void manual_append_hooks(Text *text);
void manual_append_numbers(Text *text);
void manual_append_options(Text *text);
void manual_append_settings(Text *text);

#endif
