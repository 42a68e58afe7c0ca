#include "ir/sniff.h"

#define BITCODE_MAGIC "BC\xc0\xde"
// Darwin wraps bitcode in a header of this many bytes.
#define WRAPPER_MAGIC "\xde\xc0\x17\x0b"
enum { WRAPPER_SIZE = 20 };

bool sniff_is_bitcode(const Text *contents) {
  return string_starts_with(contents->data, BITCODE_MAGIC) ||
         string_starts_with(contents->data, WRAPPER_MAGIC);
}

typedef struct {
  const Text *contents;
  size_t position;
} Bits;

static unsigned read_fixed(Bits *bits, unsigned width) {
  unsigned value = 0;
  for (unsigned i = 0; i < width; i++, bits->position++)
    if (bits->position / 8 < bits->contents->length)
      value |= ((unsigned char)bits->contents->data[bits->position / 8] >> bits->position % 8 & 1U)
               << i;
  return value;
}

// Bitcode opens with a block whose first record names the producer, as in "LLVM22.1.8". Every
// writer defines one abbreviation for it, an array of 6-bit characters, and uses that unless the
// name holds other characters, when the record is written in 6-bit chunks of variable number.
unsigned sniff_producer_version(const Text *contents) {
  enum { HEADER_BITS = 96, ABBREVIATION_BITS = 27, ID_BITS = 5, UNABBREVIATED = 3, MORE = 32 };
  static const char char6[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
  size_t start = string_starts_with(contents->data, WRAPPER_MAGIC) ? WRAPPER_SIZE : 0;
  Bits bits = {contents, 8 * start + HEADER_BITS + ABBREVIATION_BITS};
  bool is_abbreviated = read_fixed(&bits, ID_BITS) != UNABBREVIATED;
  if (!is_abbreviated)
    read_fixed(&bits, 6);
  if (read_fixed(&bits, 6) & MORE)
    read_fixed(&bits, 6);

  char producer[8] = "";
  for (size_t i = 0; i + 1 < sizeof producer; i++) {
    unsigned code = read_fixed(&bits, 6);
    if (is_abbreviated)
      producer[i] = char6[code];
    else
      producer[i] = (char)(code & MORE ? code - MORE + MORE * read_fixed(&bits, 6) : code);
  }
  return string_starts_with(producer, "LLVM") ? (unsigned)strtoul(producer + 4, NULL, 10) : 0;
}

const char *sniff_foreign_kind(const char *name, const Text *contents) {
  static const struct {
    const char *start, *kind;
  } kinds[] = {
      {"\177ELF", "an ELF object or program"},
      {"\xcf\xfa\xed\xfe", "a Mach-O object or program"},
      {"\x64\x86", "a COFF object"},
      {"!<arch>", "an archive"},
      {"!<thin>", "an archive"},
      {"{", "JSON"},
      {"#", "C or C++ source"},
      {"//", "C or C++ source"},
  };
  const char *start = contents->data + strspn(contents->data, " \t\r\n");
  FOR_EACH_IN_ARRAY (kind, kinds)
    if (string_starts_with(start, kind->start))
      return kind->kind;
  const char *extension = strrchr(name, '.');
  if (extension && string_is_one_of(extension, ".c .cc .cpp .cxx .h .hpp .cu .hip"))
    return "C or C++ source";
  return NULL;
}
