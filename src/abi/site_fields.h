// The fields of `struct instrumentor_site`, in its order. Site tables and GPU images are both laid
// out from this list, so a new field is one row here and one member in <instrumentor/runtime.h>.
#ifndef ABI_SITE_FIELDS_H
#define ABI_SITE_FIELDS_H

// Each row has the field's name, and its value in terms of a `const SiteRecord *record`.
#define SITE_FIELDS(TEXT, NUMBER, STATE, LINES)                                                    \
  TEXT(file, record->location.file)                                                                \
  TEXT(function, record->location.function)                                                        \
  NUMBER(line, record->location.line)                                                              \
  NUMBER(column, record->location.column)                                                          \
  NUMBER(id, record->id)                                                                           \
  STATE(state)                                                                                     \
  NUMBER(hook, record->hook)                                                                       \
  NUMBER(size, record->size)                                                                       \
  NUMBER(address_space, record->address_space)                                                     \
  NUMBER(source_address_space, record->source_address_space)                                       \
  NUMBER(flags, record->flags)                                                                     \
  NUMBER(num_lines, record->lines.count)                                                           \
  LINES(lines, record->lines)

// These follow, unless no hook reads them.
#define SITE_DETAILS(TEXT, WIDE_NUMBER, CALLER)                                                    \
  WIDE_NUMBER(hash, record->hash)                                                                  \
  TEXT(container, record->container)                                                               \
  CALLER(inlined_at, record->caller)                                                               \
  TEXT(variable, record->naming.variable)                                                          \
  TEXT(field, record->naming.field)                                                                \
  TEXT(type_name, record->naming.type_name)

#endif
