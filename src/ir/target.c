#include "ir/target.h"

#include "build.h"

// Region memory and the three kinds of buffer pointer.
#define AMDGPU_FOREIGN_SPACES (1U << 2 | 1U << 7 | 1U << 8 | 1U << 9)
// Tensor memory.
#define NVPTX_FOREIGN_SPACES (1U << 6)
// Reference types.
#define WASM_FOREIGN_SPACES (1U << 1 | 1U << 10 | 1U << 20)

#define DEVICE_MARK "instrumentor.device"

static bool has_architecture(const char *triple, const char *prefixes) {
  Strings list = strings_split(prefixes, " ");
  bool found = false;
  FOR_EACH (prefix, &list)
    found |= string_starts_with(triple, *prefix);
  strings_finish(&list);
  return found;
}

static Processor processor_of(const char *triple) {
  static const char *const architectures[] = {[PROCESSOR_X86_64] = "x86_64",
                                              [PROCESSOR_I386] = "i386 i486 i586 i686",
                                              [PROCESSOR_AARCH64] = "aarch64 arm64",
                                              [PROCESSOR_RISCV64] = "riscv64"};
  for (Processor each = PROCESSOR_OTHER + 1; each < COUNT_OF(architectures); each++)
    if (has_architecture(triple, architectures[each]))
      return each;
  return PROCESSOR_OTHER;
}

static bool is_apple(const char *triple) {
  return strstr(triple, "-apple-");
}

static bool is_windows(const char *triple) {
  return strstr(triple, "-windows") || strstr(triple, "-mingw") || strstr(triple, "-uefi");
}

// The layout lists them as in "ni:7:8:9".
static uint64_t non_integral_spaces(const char *layout) {
  uint64_t spaces = 0;
  const char *list = strstr(layout, "ni:");
  for (char *cursor = list ? (char *)list + 2 : NULL; cursor && *cursor == ':';) {
    unsigned long space = strtoul(cursor + 1, &cursor, 10);
    spaces |= UINT64_C(1) << (space < 63 ? space : 63);
  }
  return spaces;
}

// The layout gives it as in "A5".
static unsigned stack_space(const char *layout) {
  const char *entry = strchr(layout, 'A');
  return entry ? (unsigned)strtoul(entry + 1, NULL, 10) : 0;
}

Target target_of(LLVMModuleRef module) {
  const char *triple = *LLVMGetTarget(module) ? LLVMGetTarget(module) : BUILD_HOST_TRIPLE;
  Target target = {
      .triple = triple,
      .layout = LLVMGetModuleDataLayout(module),
      .is_amdgpu = has_architecture(triple, "amdgcn r600"),
      .processor = processor_of(triple),
      .is_linux = strstr(triple, "-linux"),
      .is_nvptx = has_architecture(triple, "nvptx"),
      .extends_i32 = has_architecture(
          triple, "riscv64 powerpc64 ppc64 s390x mips sparcv9 sparc64 loongarch64"),
      .extends_i64 = has_architecture(triple, "mips"),
      .stack_space = stack_space(LLVMGetDataLayoutStr(module)),
      .foreign_spaces = non_integral_spaces(LLVMGetDataLayoutStr(module)),
  };
  bool is_wasm = has_architecture(triple, "wasm");
  target.is_gpu = target.is_amdgpu || target.is_nvptx ||
                  LLVMGetNamedMetadata(module, DEVICE_MARK, strlen(DEVICE_MARK));
  target.has_comdats = !is_apple(triple) && !target.is_nvptx && !strstr(triple, "-aix");
  target.is_elf = target.has_comdats && !is_windows(triple) && !is_wasm;
  if (target.processor == PROCESSOR_AARCH64)
    target.extends_i8 = is_apple(triple);
  else
    target.extends_i8 = !(target.processor == PROCESSOR_X86_64 && is_windows(triple));
  target.foreign_spaces |= (target.is_amdgpu ? AMDGPU_FOREIGN_SPACES : 0) |
                           (target.is_nvptx ? NVPTX_FOREIGN_SPACES : 0) |
                           (is_wasm ? WASM_FOREIGN_SPACES : 0);
  return target;
}

void target_mark_as_device(LLVMModuleRef module) {
  if (!target_of(module).is_gpu)
    LLVMGetOrInsertNamedMetadata(module, DEVICE_MARK, strlen(DEVICE_MARK));
}

bool target_is_ordinary_space(const Target *target, unsigned space) {
  return space == 0 || (!(target->foreign_spaces >> (space < 63 ? space : 63) & 1) &&
                        LLVMPointerSizeForAS(target->layout, space) <= sizeof(int64_t));
}

bool target_is_workgroup_space(const Target *target, unsigned space) {
  return target->is_gpu && space == GPU_WORKGROUP_SPACE;
}

bool target_always_has_feature(const Target *target, const char *feature) {
  if (target_is_x86(target))
    return string_is_one_of(feature, "+cmov +cx8 +fxsr +mmx +sse +sse2 +x87");
  if (target->processor == PROCESSOR_AARCH64)
    return string_is_one_of(feature, "+fp-armv8 +neon +outline-atomics +v8a");
  // Clang spells out what other features imply, and rustc does not.
  if (target->processor == PROCESSOR_RISCV64)
    return string_is_one_of(feature, "+64bit +i +relax +zaamo +zalrsc +zca +zcd +zicsr +zmmul");
  return target->is_nvptx && string_starts_with(feature, "+ptx");
}

// The architecture and the system, without the vendor, versions and environment.
static char *essence_of(const char *triple) {
  Strings parts = strings_split(triple, "-");
  const char *architecture = parts.count ? parts.items[0] : "", *system = "";
  if (strstr(triple, "-linux"))
    system = "linux";
  else if (is_apple(triple))
    system = "apple";
  else if (parts.count > 2)
    system = parts.items[2];
  if (string_equals(architecture, "arm64"))
    architecture = "aarch64";
  char *essence =
      string_format("%s %.*s", architecture, (int)strcspn(system, "0123456789"), system);
  strings_finish(&parts);
  return essence;
}

bool triples_are_compatible(const char *left, const char *right) {
  char *left_essence = essence_of(left), *right_essence = essence_of(right);
  bool compatible = string_equals(left_essence, right_essence);
  free(left_essence);
  free(right_essence);
  return compatible;
}
