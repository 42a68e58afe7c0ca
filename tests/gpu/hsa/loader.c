// Code objects, which are loaded as the real runtime would but never relocated, since none runs.
#include "stand_in.h"

#include "abi/device_image.h"

#include <elf.h>

enum { MOST_EXECUTABLES = 64, MOST_SYMBOLS = 256 };

typedef struct {
  char name[128], *address;
  uint64_t size;
} Symbol;

typedef struct {
  char *start;
  size_t size, symbol_count;
  Symbol symbols[MOST_SYMBOLS];
} Executable;

static Executable executables[MOST_EXECUTABLES];
static _Atomic size_t executable_count;

hsa_status_t
hsa_code_object_reader_create_from_memory(const void *code_object, size_t size,
                                          hsa_code_object_reader_t *code_object_reader) {
  (void)size;
  code_object_reader->handle = (uintptr_t)code_object;
  return DONE;
}

hsa_status_t
hsa_executable_create_alt(hsa_profile_t profile,
                          hsa_default_float_rounding_mode_t default_float_rounding_mode,
                          const char *options, hsa_executable_t *executable) {
  (void)profile, (void)default_float_rounding_mode, (void)options;
  executable->handle = executable_count++;
  return ++executable->handle < MOST_EXECUTABLES ? DONE : HSA_STATUS_ERROR;
}

static hsa_status_t read_symbols(Executable *executable, const char *file, const Elf64_Shdr *table,
                                 const char *names) {
  const Elf64_Sym *symbols = (const Elf64_Sym *)(file + table->sh_offset);
  for (size_t i = 1; i < table->sh_size / sizeof *symbols; i++) {
    if (symbols[i].st_shndx == SHN_UNDEF || executable->symbol_count == MOST_SYMBOLS)
      return HSA_STATUS_ERROR_VARIABLE_UNDEFINED;
    Symbol *symbol = &executable->symbols[executable->symbol_count++];
    *symbol =
        (Symbol){.address = executable->start + symbols[i].st_value, .size = symbols[i].st_size};
    snprintf(symbol->name, sizeof symbol->name, "%s", names + symbols[i].st_name);
  }
  return DONE;
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                                   hsa_code_object_reader_t code_object_reader,
                                                   const char *options,
                                                   hsa_loaded_code_object_t *loaded_code_object) {
  (void)options, (void)loaded_code_object;
  Executable *loaded = &executables[executable.handle];
  const char *file = OBJECT(const char, code_object_reader.handle);
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
  const Elf64_Phdr *segments = (const Elf64_Phdr *)(file + header->e_phoff);
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
  dprintf(1, "hsa: code on GPU %lu\n", agent.handle - FIRST_GPU);
  for (int i = 0; i < header->e_phnum; i++)
    if (segments[i].p_type == PT_LOAD)
      loaded->size = segments[i].p_vaddr + segments[i].p_memsz;
  loaded->start = device_allocate(loaded->size, agent.handle);
  for (int i = 0; i < header->e_phnum; i++)
    if (segments[i].p_type == PT_LOAD)
      memcpy(loaded->start + segments[i].p_vaddr, file + segments[i].p_offset,
             segments[i].p_filesz);
  for (int i = 0; i < header->e_shnum; i++)
    if (sections[i].sh_type == SHT_SYMTAB)
      return read_symbols(loaded, file, &sections[i],
                          file + sections[sections[i].sh_link].sh_offset);
  return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
}

static const Symbol *find(const Executable *executable, const char *name) {
  for (size_t i = 0; i < executable->symbol_count; i++)
    if (strcmp(executable->symbols[i].name, name) == 0)
      return &executable->symbols[i];
  return NULL;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *symbol_name,
                                               const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *symbol) {
  (void)agent;
  symbol->handle = (uintptr_t)find(&executables[executable.handle], symbol_name);
  return symbol->handle ? DONE : HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t executable_symbol,
                                            hsa_executable_symbol_info_t attribute, void *answer) {
  const Symbol *symbol = OBJECT(const Symbol, executable_symbol.handle);
  switch (attribute) {
  case HSA_EXECUTABLE_SYMBOL_INFO_TYPE:
    return ANSWER(int,
                  strstr(symbol->name, ".kd") ? HSA_SYMBOL_KIND_KERNEL : HSA_SYMBOL_KIND_VARIABLE);
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE:
    return ANSWER(uint32_t, symbol->size);
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
    return ANSWER(char *, symbol->address);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
    return ANSWER(bool, false);
  default:
    return HSA_STATUS_ERROR;
  }
}

void pretend_to_run(const hsa_kernel_dispatch_packet_t *packet) {
  for (const Executable *executable = executables; executable != executables + MOST_EXECUTABLES;
       executable++) {
    const Symbol *head = find(executable, "__instrumentor_device_list_0_0_0"), *symbol = NULL;
    // An image that is for a list has a name of LLVM's choosing.
    for (size_t i = 0; i < executable->symbol_count; i++)
      if (strstr(executable->symbols[i].name, head ? "device_image" : "device_image_0_0"))
        symbol = &executable->symbols[i];
    if (!symbol || packet->kernel_object - (uintptr_t)executable->start >= executable->size)
      continue;
    if (head)
      *(char **)head->address = symbol->address;
    const struct device_image *image = (const struct device_image *)symbol->address;
    ((uint64_t *)(symbol->address + (uintptr_t)image->counters))[image->counter_count - 1] +=
        packet->grid_size_x;
  }
}
