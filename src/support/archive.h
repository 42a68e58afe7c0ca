// The members of a static library.
#ifndef SUPPORT_ARCHIVE_H
#define SUPPORT_ARCHIVE_H

#include "support/text.h"

// A stretch of some file's contents.
typedef struct {
  const char *bytes;
  size_t length;
} Member;

typedef VECTOR(Member) Members;

// Without its tables of symbols and names. Any other file is its own one member.
Members archive_members(const Text *contents);
bool member_is_bitcode(const Member *member);

#endif
