#include "support/archive.h"

#include <ar.h>
#include <ctype.h>

Members archive_members(const Text *contents) {
  Members members = {0};
  if (contents->length < SARMAG || memcmp(contents->data, ARMAG, SARMAG) != 0) {
    vector_push(&members, (Member){contents->data, contents->length});
    return members;
  }
  for (size_t at = SARMAG; at + sizeof(struct ar_hdr) <= contents->length;) {
    const struct ar_hdr *header = (const struct ar_hdr *)(contents->data + at);
    char digits[sizeof header->ar_size + 1] = {0};
    size_t length = strtoul(memcpy(digits, header->ar_size, sizeof header->ar_size), NULL, 10);
    at += sizeof *header;
    if (length > contents->length - at)
      break;
    if (header->ar_name[0] != '/' || isdigit((unsigned char)header->ar_name[1]))
      vector_push(&members, (Member){contents->data + at, length});
    at += length + length % 2;
  }
  return members;
}

bool member_is_bitcode(const Member *member) {
  static const char magic[] = {'B', 'C', '\xc0', '\xde'};
  return member->length >= sizeof magic && memcmp(member->bytes, magic, sizeof magic) == 0;
}
