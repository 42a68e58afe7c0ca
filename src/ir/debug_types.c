#include "ir/debug_types.h"

#include "ir/compat.h"
#include "ir/locations.h"

enum {
  TAG_ARRAY = 0x01,
  TAG_CLASS = 0x02,
  TAG_ENUMERATION = 0x04,
  TAG_MEMBER = 0x0d,
  TAG_POINTER = 0x0f,
  TAG_REFERENCE = 0x10,
  TAG_STRUCTURE = 0x13,
  TAG_SUBROUTINE = 0x15,
  TAG_TYPEDEF = 0x16,
  TAG_UNION = 0x17,
  TAG_INHERITANCE = 0x1c,
  TAG_BASE = 0x24,
  TAG_CONST = 0x26,
  TAG_VOLATILE = 0x35,
  TAG_RESTRICT = 0x37,
  TAG_RVALUE_REFERENCE = 0x42,
  TAG_ATOMIC = 0x47,
};

// Damaged debug info may hold a cycle.
enum { MOST_STEPS = 32 };

static unsigned tag_of(LLVMValueRef type) {
  if (!type || !LLVMIsAMDNode(type))
    return 0;
  LLVMMetadataRef node = LLVMValueAsMetadata(type);
  LLVMMetadataKind kind = LLVMGetMetadataKind(node);
  bool is_type = kind == LLVMDIBasicTypeMetadataKind || kind == LLVMDIDerivedTypeMetadataKind ||
                 kind == LLVMDICompositeTypeMetadataKind ||
                 kind == LLVMDISubroutineTypeMetadataKind;
  return is_type ? LLVMGetDINodeTag(node) : 0;
}

static LLVMValueRef base_of(LLVMValueRef type) {
  return metadata_operand(type, ir_base_type_position());
}

static bool is_qualifier(unsigned tag) {
  return tag == TAG_CONST || tag == TAG_VOLATILE || tag == TAG_RESTRICT || tag == TAG_ATOMIC;
}

static LLVMValueRef bare(LLVMValueRef type) {
  for (int i = 0; i < MOST_STEPS && (is_qualifier(tag_of(type)) || tag_of(type) == TAG_TYPEDEF);
       i++)
    type = base_of(type);
  return type;
}

static uint64_t size_of(LLVMValueRef type) {
  return tag_of(bare(type)) ? LLVMDITypeGetSizeInBits(LLVMValueAsMetadata(bare(type))) / 8 : 0;
}

static void append_own_name(Text *text, LLVMValueRef type) {
  size_t length;
  const char *name = LLVMDITypeGetName(LLVMValueAsMetadata(type), &length);
  if (length)
    text_append_bytes(text, name, length);
}

bool debug_type_is_reference(LLVMValueRef type) {
  return tag_of(bare(type)) == TAG_REFERENCE || tag_of(bare(type)) == TAG_RVALUE_REFERENCE;
}

LLVMValueRef debug_type_pointee(LLVMValueRef type) {
  return tag_of(bare(type)) == TAG_POINTER || debug_type_is_reference(type) ? base_of(bare(type))
                                                                            : NULL;
}

static LLVMValueRef members_of(LLVMValueRef record) {
  return metadata_operand(record, ir_base_type_position() + 1);
}

static bool is_record(LLVMValueRef type) {
  return tag_of(type) == TAG_STRUCTURE || tag_of(type) == TAG_CLASS || tag_of(type) == TAG_UNION;
}

static bool takes_room(LLVMValueRef member) {
  return (tag_of(member) == TAG_MEMBER || tag_of(member) == TAG_INHERITANCE) &&
         !(LLVMDITypeGetFlags(LLVMValueAsMetadata(member)) & LLVMDIFlagStaticMember);
}

// An array with no bound has no size, and holds all that follows.
static bool is_open(LLVMValueRef member) {
  return !size_of(base_of(member)) && tag_of(bare(base_of(member))) == TAG_ARRAY;
}

static bool has_open_end(LLVMValueRef type) {
  LLVMValueRef members = is_record(bare(type)) ? members_of(bare(type)) : NULL;
  for (unsigned i = 0; members && i < LLVMGetMDNodeNumOperands(members); i++)
    if (takes_room(metadata_operand(members, i)) && is_open(metadata_operand(members, i)))
      return true;
  return false;
}

// How well a member explains an access. An empty base class has the size of a byte, and shares its
// place with the first member.
typedef enum { FITS_NOT, FITS_IN_BASE, FITS_IN_MEMBER, FITS_EXACTLY } Fit;

// A bit-field is read and written with all others in its bytes.
static Fit fit_of(LLVMValueRef member, uint64_t offset, uint64_t size) {
  LLVMMetadataRef node = LLVMValueAsMetadata(member);
  uint64_t first_bit = LLVMDITypeGetOffsetInBits(node), end = offset + (size ? size : 1),
           length = size_of(base_of(member));
  if (LLVMDITypeGetFlags(node) & LLVMDIFlagBitField)
    return first_bit < 8 * end && first_bit + LLVMDITypeGetSizeInBits(node) > 8 * offset
               ? FITS_EXACTLY
               : FITS_NOT;
  if (offset < first_bit / 8 || (!is_open(member) && end > first_bit / 8 + length))
    return FITS_NOT;
  return tag_of(member) != TAG_MEMBER ? FITS_IN_BASE
         : length == size             ? FITS_EXACTLY
                                      : FITS_IN_MEMBER;
}

// Null if two members fit as well, as in a union. Of two bases, one is empty.
static LLVMValueRef member_at(LLVMValueRef record, uint64_t offset, uint64_t size) {
  LLVMValueRef members = members_of(record), found = NULL;
  Fit best = FITS_NOT;
  for (unsigned i = 0; members && i < LLVMGetMDNodeNumOperands(members); i++) {
    LLVMValueRef member = metadata_operand(members, i);
    Fit fit = takes_room(member) ? fit_of(member, offset, size) : FITS_NOT;
    if (fit && fit >= best)
      found = fit > best || fit == FITS_IN_BASE ? member : NULL;
    best = fit > best ? fit : best;
  }
  return found;
}

LLVMValueRef debug_type_descend(LLVMValueRef type, uint64_t offset, uint64_t size, bool is_indexed,
                                Text *path) {
  size_t start = path->length;
  bool is_past_object = is_record(bare(type)) && offset >= size_of(type);
  if (is_past_object && !is_indexed && !has_open_end(type))
    return NULL;
  for (int i = 0; i < MOST_STEPS; i++) {
    // Any object may be one of an array, unless it has an open end.
    int64_t length = (int64_t)size_of(type);
    if (length && !has_open_end(type))
      offset = (uint64_t)(((int64_t)offset % length + length) % length);
    unsigned tag = tag_of(bare(type));
    if (tag == TAG_ARRAY && size <= size_of(base_of(bare(type)))) {
      type = base_of(bare(type));
      continue;
    }
    LLVMValueRef member = is_record(bare(type)) ? member_at(bare(type), offset, size) : NULL;
    if (!member)
      break;
    size_t name_length;
    LLVMDITypeGetName(LLVMValueAsMetadata(member), &name_length);
    text_append(path, name_length && path->length != start ? "." : "");
    append_own_name(path, member);
    offset -= LLVMDITypeGetOffsetInBits(LLVMValueAsMetadata(member)) / 8;
    type = base_of(member);
  }
  // What follows a header may be of any type, and is then seldom of just the same shape.
  if (!is_past_object || !size || (!offset && size == size_of(type)))
    return type;
  path->length = start;
  text_append(path, "");
  return NULL;
}

static void append_name(Text *text, LLVMValueRef type, int steps_left) {
  unsigned tag = steps_left ? tag_of(type) : 0;
  if (!tag) {
    text_append(text, "void");
  } else if (tag == TAG_SUBROUTINE) {
    text_append(text, "function");
  } else if (is_qualifier(tag) || tag == TAG_ARRAY) {
    append_name(text, base_of(type), steps_left - 1);
    text_append(text, tag == TAG_ARRAY ? "[]" : "");
  } else if (tag == TAG_POINTER || tag == TAG_REFERENCE || tag == TAG_RVALUE_REFERENCE) {
    append_name(text, base_of(type), steps_left - 1);
    text_append(text, string_ends_with(text_string(text), "*") ? "" : " ");
    text_append(text, tag == TAG_POINTER ? "*" : "&");
  } else {
    append_own_name(text, type);
  }
}

void debug_type_append_name(Text *text, LLVMValueRef type) {
  append_name(text, type, MOST_STEPS);
}

// LLVM-C has no getter for the encoding.
bool debug_type_is_signed(LLVMValueRef type) {
  type = bare(type);
  if (tag_of(type) == TAG_ENUMERATION)
    type = bare(base_of(type));
  if (tag_of(type) != TAG_BASE)
    return false;
  char *text = LLVMPrintValueToString(type);
  bool is_signed = strstr(text, "encoding: DW_ATE_signed");
  LLVMDisposeMessage(text);
  return is_signed;
}
