#include "emit/pack.h"

#include "emit/marshal.h"
#include "ir/attributes.h"
#include "ir/instructions.h"

enum { WORD = 8, HEADER_SIZE = 8 };

typedef struct {
  LLVMValueRef value;
  unsigned position;
  // Offsets in the pack. The value ends where the next header starts.
  uint64_t header, start, end;
} Entry;

typedef VECTOR(Entry) Entries;

// The call whose parameters are packed, or the function whose arguments are.
static LLVMValueRef holder_of(const Site *site) {
  return site->event->hook == HOOK_FUNCTION ? site->function : site->subject;
}

static Entries lay_out(const Site *site) {
  const Target *target = &site->plan->target;
  LLVMValueRef holder = holder_of(site);
  Entries entries = {0};
  uint64_t offset = 0;
  for (unsigned i = 0; i < attributes_parameter_count(holder); i++) {
    LLVMValueRef value =
        holder == site->function ? LLVMGetParam(holder, i) : LLVMGetOperand(holder, i);
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!parameter_is_packed(target, holder, i))
      continue;
    uint64_t size = type_allocation_size(target, type).bytes;
    uint64_t end = offset + HEADER_SIZE + (size + WORD - 1) / WORD * WORD;
    vector_push(&entries, (Entry){value, i, offset, end - size, end});
    offset = end;
  }
  return entries;
}

static LLVMValueRef address_in(Emitter *emitter, LLVMValueRef pack, uint64_t offset) {
  LLVMValueRef index = LLVMConstInt(emitter->i32, offset, false);
  return offset ? LLVMBuildInBoundsGEP2(emitter->builder, emitter->i8, pack, &index, 1, "") : pack;
}

static unsigned alignment_at(uint64_t offset) {
  uint64_t bits = offset | WORD;
  return (unsigned)(bits & -bits);
}

static void store_at(Emitter *emitter, LLVMValueRef pack, uint64_t offset, LLVMValueRef value) {
  LLVMSetAlignment(LLVMBuildStore(emitter->builder, value, address_in(emitter, pack, offset)),
                   alignment_at(offset));
}

// An integer fills its whole allocation, so that a hook can read an i1 as a byte.
static LLVMTypeRef stored_type(const Emitter *emitter, const Entry *entry) {
  LLVMTypeRef type = LLVMTypeOf(entry->value);
  if (!type_is(type, LLVMIntegerTypeKind))
    return type;
  return LLVMIntTypeInContext(emitter->context, (unsigned)(entry->end - entry->start) * 8);
}

// Post hooks get the original arguments; a pre hook gets what earlier runs made of them.
static LLVMValueRef packed_value(const Emitter *emitter, const Site *site, const Entry *entry) {
  bool is_entry = site->event->hook == HOOK_FUNCTION && site->phase == PHASE_PRE;
  return is_entry ? emitter_current(emitter, entry->value) : entry->value;
}

static bool is_passed_in_memory(LLVMValueRef holder, const Entry *entry) {
  return type_is(LLVMTypeOf(entry->value), LLVMPointerTypeKind) &&
         (attribute_is_set(holder, ON_PARAMETER(entry->position), "sret") ||
          attribute_is_set(holder, ON_PARAMETER(entry->position), "byval"));
}

static void write_entry(Emitter *emitter, const Site *site, LLVMValueRef pack, const Entry *entry) {
  LLVMTypeRef type = LLVMTypeOf(entry->value), stored = stored_type(emitter, entry);
  uint64_t size = entry->end - entry->start, id = (uint64_t)type_id(type);
  bool is_little_endian = LLVMByteOrder(emitter->target->layout) == LLVMLittleEndian;
  uint64_t header = is_little_endian ? id << 32 | size : size << 32 | id;
  store_at(emitter, pack, entry->header, LLVMConstInt(emitter->i64, header, false));

  uint64_t body = entry->header + HEADER_SIZE, words = (entry->end - body) / WORD;
  if (words && (size != WORD || type_shape(emitter->target, type) != SHAPE_SCALAR))
    store_at(emitter, pack, body,
             LLVMConstNull(words == 1 ? emitter->i64 : LLVMArrayType2(emitter->i64, words)));
  Fact fact = fact_value(packed_value(emitter, site, entry));
  // The optimiser would use a frozen copy elsewhere too, which a musttail call cannot take.
  fact.is_well_defined = is_passed_in_memory(holder_of(site), entry);
  LLVMValueRef value = marshal_value(emitter, site, &fact);
  if (stored != type)
    value = LLVMBuildZExt(emitter->builder, value, stored, "");
  store_at(emitter, pack, entry->start, value);
}

static LLVMValueRef build_pack(Emitter *emitter, const Site *site, const Fact *fact) {
  LLVMValueRef pack =
      emitter_take_slot(emitter, LLVMArrayType2(emitter->i64, (uint64_t)fact->integer / WORD));
  Entries entries = lay_out(site);
  FOR_EACH (entry, &entries)
    write_entry(emitter, site, pack, entry);
  vector_finish(&entries);
  return pack;
}

static bool feeds_tail_call(LLVMValueRef holder, LLVMValueRef value) {
  if (!LLVMIsAFunction(holder))
    return call_must_precede_return(holder);
  FOR_EACH_USE (use, value)
    if (call_must_precede_return(LLVMGetUser(use)))
      return true;
  return false;
}

static bool must_stay(LLVMValueRef holder, const Entry *entry) {
  LLVMAttributeIndex index = ON_PARAMETER(entry->position);
  // Many of a target's intrinsics need constants without saying so.
  if (LLVMIsConstant(entry->value) && (attribute_is_set(holder, index, "immarg") ||
                                       intrinsic_is_for_target(called_intrinsic(holder))))
    return true;
  if (!type_is(LLVMTypeOf(entry->value), LLVMPointerTypeKind))
    return false;
  // A tail call can only pass on the very memory that its caller was given.
  if (is_passed_in_memory(holder, entry))
    return feeds_tail_call(holder, entry->value);
  return attribute_is_set(holder, index, "inalloca") ||
         attribute_is_set(holder, index, "preallocated");
}

static bool handles_tiles(LLVMValueRef holder) {
  if (!*called_intrinsic(holder))
    return false;
  bool found = type_is(LLVMTypeOf(holder), LLVMX86_AMXTypeKind);
  for (unsigned i = 0; i < LLVMGetNumArgOperands(holder); i++)
    found |= type_is(LLVMTypeOf(LLVMGetOperand(holder, i)), LLVMX86_AMXTypeKind);
  return found;
}

static void read_back(Emitter *emitter, const Site *site, const Fact *fact, LLVMValueRef pack) {
  (void)fact;
  LLVMValueRef holder = holder_of(site);
  Entries entries = lay_out(site);
  FOR_EACH (entry, &entries) {
    if (must_stay(holder, entry))
      continue;
    LLVMTypeRef type = LLVMTypeOf(entry->value), stored = stored_type(emitter, entry);
    LLVMValueRef value =
        LLVMBuildLoad2(emitter->builder, stored, address_in(emitter, pack, entry->start), "");
    LLVMSetAlignment(value, alignment_at(entry->start));
    if (stored != type)
      value = LLVMBuildTrunc(emitter->builder, value, type, "");
    if (holder == site->function)
      emitter_replace_uses(emitter, entry->value, packed_value(emitter, site, entry), value);
    else
      LLVMSetOperand(holder, entry->position, value);
  }
  vector_finish(&entries);
}

Fact pack_describe(const Site *site, Role role) {
  Entries entries = lay_out(site);
  Fact fact = fact_integer((int64_t)entries.count);
  if (role == ROLE_PACK && entries.count) {
    fact = fact_built(NULL, build_pack);
    fact.integer = (int64_t)vector_last(&entries)->end;
    fact.replace = read_back;
    if (handles_tiles(holder_of(site)))
      fact = fact_pinned(fact, "its parameters are not replaced: they shape an AMX tile");
  }
  vector_finish(&entries);
  return fact;
}
