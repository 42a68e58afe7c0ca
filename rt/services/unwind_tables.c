// The formats are those of the Linux Standard Base, chapter "Exception Frames", and DWARF 5, 6.4.
#include "services/unwind_tables.h"

#include "abi/leb128.h"
#include "services/processor.h"

// How an address is encoded: its size, and what it is relative to.
enum {
  SIZE_BITS = 0x0f,
  AS_WORD = 0,
  AS_LEB128 = 1,
  AS_2_BYTES = 2,
  AS_4_BYTES = 3,
  IS_SIGNED = 8
};
enum { BASE_BITS = 0x70, FROM_ITSELF = 0x10, FROM_INDEX = 0x30, IS_OMITTED = 0xff };

// Reading past its end, or outside the object, gives zeros and spoils it.
typedef struct {
  const Mapping *mapping;
  Peeker *peeker;
  uintptr_t next, end;
  bool is_spoilt;
} Cursor;

static bool has_more(const Cursor *cursor) {
  return cursor->next < cursor->end && !cursor->is_spoilt;
}

static uint64_t take(Cursor *cursor, size_t size) {
  uint64_t value = 0;
  cursor->is_spoilt |= cursor->next < cursor->mapping->first_byte || cursor->next > cursor->end ||
                       size > cursor->end - cursor->next ||
                       !peek_loaded(cursor->peeker, cursor->next, &value, size);
  cursor->next += size;
  return value;
}

static int64_t extend_sign(uint64_t value, size_t bits) {
  return bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

static int64_t take_number(Cursor *cursor, bool is_signed) {
  uint64_t value = 0, byte = LEB128_MORE;
  size_t bits = 0;
  for (; byte >= LEB128_MORE && bits < 64; bits += LEB128_BITS)
    value |= ((byte = take(cursor, 1)) % LEB128_MORE) << bits;
  return is_signed ? extend_sign(value, bits) : (int64_t)value;
}

static uintptr_t take_address(Cursor *cursor, unsigned encoding) {
  uintptr_t base = (encoding & BASE_BITS) == FROM_ITSELF  ? cursor->next
                   : (encoding & BASE_BITS) == FROM_INDEX ? cursor->mapping->unwind_index
                                                          : 0;
  unsigned form = encoding & SIZE_BITS & ~(unsigned)IS_SIGNED;
  if (form == AS_LEB128)
    return base + (uintptr_t)take_number(cursor, encoding & IS_SIGNED);
  size_t size = form == AS_WORD      ? sizeof(uintptr_t)
                : form == AS_2_BYTES ? 2
                : form == AS_4_BYTES ? 4
                                     : 8;
  uint64_t value = take(cursor, size);
  return base + (uintptr_t)(encoding & IS_SIGNED ? (uint64_t)extend_sign(value, 8 * size) : value);
}

static Cursor cursor_at(const Mapping *mapping, Peeker *peeker, uintptr_t address) {
  return (Cursor){mapping, peeker, address, mapping->last_byte + 1, false};
}

// The next so many bytes, which the cursor then steps over.
static Cursor take_block(Cursor *cursor, uint64_t size) {
  cursor->is_spoilt |= cursor->next > cursor->end || size > cursor->end - cursor->next;
  Cursor block = *cursor;
  block.end = cursor->next += (uintptr_t)size;
  return block;
}

// The address of the last description that starts at or before the address, or 0.
static uintptr_t search_index(const Mapping *mapping, Peeker *peeker, uintptr_t address) {
  enum { VERSION = 1, USUAL_ENCODING = FROM_INDEX | IS_SIGNED | AS_4_BYTES, ENTRY_SIZE = 8 };
  Cursor index = cursor_at(mapping, peeker, mapping->unwind_index);
  unsigned char head[4];
  for (size_t i = 0; i < sizeof head; i++)
    head[i] = (unsigned char)take(&index, 1);
  if (head[0] != VERSION || head[2] == IS_OMITTED || head[3] != USUAL_ENCODING)
    return 0;
  take_address(&index, head[1]);
  uintptr_t low = 0, high = take_address(&index, head[2]), entries = index.next, found = 0;
  while (low < high && !index.is_spoilt) {
    uintptr_t middle = low + (high - low) / 2;
    index.next = entries + middle * ENTRY_SIZE;
    if (take_address(&index, USUAL_ENCODING) > address) {
      high = middle;
    } else {
      found = take_address(&index, USUAL_ENCODING);
      low = middle + 1;
    }
  }
  return index.is_spoilt ? 0 : found;
}

// What a Common Information Entry says.
typedef struct {
  int64_t code_factor, data_factor, return_register;
  unsigned encoding;
  bool has_extras, is_of_signal;
  Cursor instructions;
} Common;

static Common read_common(Cursor at) {
  Cursor entry = take_block(&at, take(&at, sizeof(uint32_t)));
  take(&entry, sizeof(uint32_t));
  bool is_first_version = take(&entry, 1) == 1;
  Cursor letters = entry;
  while (take(&entry, 1))
    continue;
  Common common = {.code_factor = take_number(&entry, false)};
  common.data_factor = take_number(&entry, true);
  common.return_register = is_first_version ? (int64_t)take(&entry, 1) : take_number(&entry, false);
  common.has_extras = take(&letters, 1) == 'z';
  Cursor extras = take_block(&entry, common.has_extras ? (uint64_t)take_number(&entry, false) : 0);
  for (uint64_t letter; common.has_extras && (letter = take(&letters, 1));)
    if (letter == 'R')
      common.encoding = (unsigned)take(&extras, 1);
    else if (letter == 'L')
      take(&extras, 1);
    else if (letter == 'P')
      take_address(&extras, (unsigned)take(&extras, 1));
    else if (letter == 'S')
      common.is_of_signal = true;
  common.instructions = entry;
  return common;
}

static Formula from_register(int64_t number, int64_t offset) {
  return (Formula){(int32_t)offset, .base = number == DWARF_SP   ? BASE_SP
                                            : number == DWARF_FP ? BASE_FP
                                                                 : BASE_UNKNOWN};
}

static Formula plus(Formula formula, int64_t amount) {
  if (formula.is_loaded)
    formula.addend = (int16_t)(formula.addend + amount);
  else
    formula.offset = (int32_t)(formula.offset + amount);
  return formula;
}

static Formula loaded(Formula formula) {
  formula.base = formula.is_loaded ? BASE_UNKNOWN : formula.base;
  formula.is_loaded = true;
  return formula;
}

// Operations of DWARF's expressions.
enum {
  OP_LOAD = 0x06,
  OP_AND = 0x1a,
  OP_PLUS = 0x22,
  OP_PLUS_NUMBER = 0x23,
  OP_SHIFT_LEFT = 0x24,
  OP_AT_LEAST = 0x2a,
  OP_SMALL_NUMBER = 0x30,
  OP_REGISTER = 0x70,
  OP_RANGE = 32
};

static Formula combine(unsigned operation, Formula left, Formula right) {
  if (right.base == BASE_NONE && !right.is_loaded && operation == OP_PLUS)
    return plus(left, right.offset);
  bool are_numbers =
      left.base == BASE_NONE && right.base == BASE_NONE && !left.is_loaded && !right.is_loaded;
  if (!are_numbers ||
      (operation != OP_AND && operation != OP_AT_LEAST && operation != OP_SHIFT_LEFT))
    return (Formula){.base = BASE_UNKNOWN};
  return (Formula){operation == OP_AND ? left.offset & right.offset
                   : operation == OP_AT_LEAST
                       ? left.offset >= right.offset
                       : (int32_t)((uint32_t)left.offset << (right.offset & 31)),
                   .base = BASE_NONE};
}

// Enough for a stack that has been realigned, and for the stubs that call libraries. Those test the
// low bits of the instruction's address.
static Formula evaluate(Cursor *instructions, const Common *common, uintptr_t address,
                        bool has_cfa) {
  enum { DEEPEST = 4 };
  Cursor code = take_block(instructions, (uint64_t)take_number(instructions, false));
  Formula stack[DEEPEST] = {{.base = BASE_CFA}};
  size_t count = has_cfa;
  while (has_more(&code)) {
    unsigned operation = (unsigned)take(&code, 1);
    if (count < DEEPEST && operation - OP_SMALL_NUMBER < OP_RANGE) {
      stack[count++] = (Formula){(int32_t)(operation - OP_SMALL_NUMBER), .base = BASE_NONE};
    } else if (count < DEEPEST && operation - OP_REGISTER < OP_RANGE) {
      stack[count++] = from_register(operation - OP_REGISTER, take_number(&code, true));
      if (operation - OP_REGISTER == common->return_register)
        stack[count - 1] = (Formula){(int32_t)(address & INT16_MAX), .base = BASE_NONE};
    } else if (count && (operation == OP_LOAD || operation == OP_PLUS_NUMBER)) {
      stack[count - 1] = operation == OP_LOAD ? loaded(stack[count - 1])
                                              : plus(stack[count - 1], take_number(&code, false));
    } else if (count >= 2) {
      count--;
      stack[count - 1] = combine(operation, stack[count - 1], stack[count]);
    } else {
      count = 0;
      break;
    }
  }
  return count && !code.is_spoilt ? stack[count - 1] : (Formula){.base = BASE_UNKNOWN};
}

enum { MOST_REMEMBERED = 4 };

typedef struct {
  const Common *common;
  // The instruction that a rule is wanted for, and the one that `rule` starts at.
  uintptr_t wanted, reached;
  UnwindRule rule, initial, remembered[MOST_REMEMBERED];
  size_t remembered_count;
  // For the registers that are not kept.
  Formula unused;
} Machine;

static Formula *formula_in(Machine *machine, UnwindRule *rule, int64_t number) {
  if (number == machine->common->return_register)
    return &rule->return_address;
  return number == DWARF_FP ? &rule->fp : &machine->unused;
}

// The instructions of call frames. The first three have an operand in their low bits.
enum { ADVANCE = 0x40, SAVED_AT = 0x80, RESTORE = 0xc0, OPERAND_BITS = 0x3f };
enum {
  NOTHING,
  SET_LOCATION,
  ADVANCE_1,
  ADVANCE_2,
  ADVANCE_4,
  SAVED_AT_EXTENDED,
  RESTORE_EXTENDED,
  UNDEFINED,
  SAME_VALUE,
  IN_REGISTER,
  REMEMBER,
  RECALL,
  CFA,
  CFA_REGISTER,
  CFA_OFFSET,
  CFA_EXPRESSION,
  EXPRESSION,
  SAVED_AT_SIGNED,
  CFA_SIGNED,
  CFA_OFFSET_SIGNED,
  VALUE,
  VALUE_SIGNED,
  VALUE_EXPRESSION,
  SIGNS_RETURN_ADDRESS = 0x2d,
  ARGUMENTS_SIZE
};

static void define_register(Machine *machine, Cursor *code, unsigned instruction, int64_t number) {
  const Common *common = machine->common;
  Formula *formula = formula_in(machine, &machine->rule, number);
  if (instruction == RESTORE_EXTENDED) {
    *formula = *formula_in(machine, &machine->initial, number);
  } else if (instruction == UNDEFINED || instruction == SAME_VALUE) {
    *formula = (Formula){.base = instruction == UNDEFINED ? BASE_UNDEFINED : BASE_SAME};
  } else if (instruction == IN_REGISTER) {
    *formula = from_register(take_number(code, false), 0);
  } else if (instruction == EXPRESSION || instruction == VALUE_EXPRESSION) {
    *formula = evaluate(code, common, machine->wanted, true);
    *formula = instruction == EXPRESSION ? loaded(*formula) : *formula;
  } else {
    int64_t offset =
        take_number(code, instruction == SAVED_AT_SIGNED || instruction == VALUE_SIGNED);
    *formula = (Formula){(int32_t)(offset * common->data_factor), .base = BASE_CFA,
                         .is_loaded = instruction != VALUE && instruction != VALUE_SIGNED};
  }
}

static void define_cfa(Machine *machine, Cursor *code, unsigned instruction) {
  Formula *cfa = &machine->rule.cfa;
  if (instruction == CFA_EXPRESSION)
    *cfa = evaluate(code, machine->common, machine->wanted, false);
  if (instruction == CFA || instruction == CFA_SIGNED || instruction == CFA_REGISTER)
    *cfa = from_register(take_number(code, false), cfa->offset);
  if (instruction == CFA || instruction == CFA_OFFSET)
    cfa->offset = (int32_t)take_number(code, false);
  if (instruction == CFA_SIGNED || instruction == CFA_OFFSET_SIGNED)
    cfa->offset = (int32_t)(take_number(code, true) * machine->common->data_factor);
}

static void execute(Machine *machine, Cursor *code, unsigned instruction) {
  switch (instruction) {
  case NOTHING:
  case SIGNS_RETURN_ADDRESS:
    break;
  case ARGUMENTS_SIZE:
    take_number(code, false);
    break;
  case SET_LOCATION:
    machine->reached = take_address(code, machine->common->encoding);
    break;
  case ADVANCE_1:
  case ADVANCE_2:
  case ADVANCE_4:
    machine->reached += (uintptr_t)(take(code, (size_t)1 << (instruction - ADVANCE_1)) *
                                    (uint64_t)machine->common->code_factor);
    break;
  case REMEMBER:
    code->is_spoilt |= machine->remembered_count == MOST_REMEMBERED;
    machine->remembered[machine->remembered_count++ % MOST_REMEMBERED] = machine->rule;
    break;
  case RECALL:
    code->is_spoilt |= !machine->remembered_count;
    machine->rule = machine->remembered[--machine->remembered_count % MOST_REMEMBERED];
    break;
  case CFA:
  case CFA_SIGNED:
  case CFA_REGISTER:
  case CFA_OFFSET:
  case CFA_OFFSET_SIGNED:
  case CFA_EXPRESSION:
    define_cfa(machine, code, instruction);
    break;
  default:
    code->is_spoilt |= instruction > VALUE_EXPRESSION;
    define_register(machine, code, instruction, take_number(code, false));
  }
}

// False if the instructions are not understood.
static bool run(Machine *machine, Cursor code) {
  while (has_more(&code) && machine->reached <= machine->wanted) {
    unsigned instruction = (unsigned)take(&code, 1), operand = instruction & OPERAND_BITS;
    if (instruction >= SAVED_AT)
      define_register(machine, &code, instruction >= RESTORE ? RESTORE_EXTENDED : SAVED_AT_EXTENDED,
                      operand);
    else if (instruction >= ADVANCE)
      machine->reached += (uintptr_t)(operand * machine->common->code_factor);
    else
      execute(machine, &code, instruction);
  }
  return !code.is_spoilt;
}

bool unwind_tables_find(const Mapping *mapping, Peeker *peeker, uintptr_t address,
                        UnwindRule *rule) {
  Cursor at = cursor_at(mapping, peeker, search_index(mapping, peeker, address));
  Cursor description = take_block(&at, take(&at, sizeof(uint32_t)));
  uintptr_t link = description.next, distance = (uintptr_t)take(&description, sizeof(uint32_t));
  if (description.is_spoilt || !distance)
    return false;
  Common common = read_common(cursor_at(mapping, peeker, link - distance));
  uintptr_t start = take_address(&description, common.encoding);
  if (address - start >= take_address(&description, common.encoding & SIZE_BITS))
    return false;
  if (common.has_extras)
    take_block(&description, (uint64_t)take_number(&description, false));
  Machine machine = {&common, address, start, .rule.cfa.base = BASE_UNKNOWN};
  bool is_understood = run(&machine, common.instructions);
  machine.initial = machine.rule;
  is_understood &= run(&machine, description);
  *rule = is_understood ? machine.rule : (UnwindRule){.cfa.base = BASE_UNKNOWN};
  rule->function = (uint32_t)(start - mapping->bias);
  rule->is_of_signal = common.is_of_signal;
  return true;
}
