# All of this is built by LLVM's clang, whichever compiler builds the program.
public_flags = ['-std=c11', '-Wall', '-Wextra', '-Werror', '-O2', '-I', meson.project_source_root() / 'include']
private_flags = public_flags + ['-D_GNU_SOURCE', '-I', meson.current_source_dir(), '-I', meson.project_source_root() / 'src']
gpu_flags = ['-nogpulib', '-nostdlibinc']
targets = {'host': ['--target=' + host_triple, '-fPIC']}
if llvm_version.version_compare('>=22')
  targets += {
    'amdgcn': ['--target=amdgcn-amd-amdhsa', '-Xclang', '-mcode-object-version=none'] + gpu_flags,
    'nvptx64': ['--target=nvptx64-nvidia-cuda'] + gpu_flags,
  }
endif
# A config is read off the names of the hooks' parameters.
to_bitcode = ['-c', '-emit-llvm', '-fno-discard-value-names', '-MMD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@']

# The runtime of the default config, which prints every event.
default_stubs = custom_target(output: 'default.c', command: [instrumentor, 'gen-stubs', '-o', '@OUTPUT@'])

# For each piece of bitcode: its source, its flags, and whether it is built for GPUs too.
bitcodes = {
  'default': [default_stubs, public_flags, true],
  'companion-calls': ['companions/calls.c', private_flags + ['-DMEASURES_TIME=0'], false],
  'companion-timed-calls': ['companions/calls.c', private_flags + ['-DMEASURES_TIME=1'], false],
  'companion-regions': ['companions/regions.c', private_flags, false],
  'companion-messages': ['companions/messages.c', private_flags + ['-Oz'], false],
  'companion-endings': ['companions/endings.c', private_flags, false],
  'collect-hip': ['gpu/collect.c', private_flags + ['-Oz', '-DAPI=hip', '-DIS_CUDA=0'], false],
  'collect-cuda': ['gpu/collect.c', private_flags + ['-Oz', '-DAPI=cuda', '-DIS_CUDA=1'], false],
}
foreach tool : shipped_tools
  bitcodes += {tool: ['tools' / tool + '.c', public_flags, true]}
endforeach

runtimes = []
foreach name, bitcode : bitcodes
  foreach target, flags : bitcode[2] ? targets : {'host': targets['host']}
    output = '@0@-@1@.bc'.format(name, target)
    runtimes += custom_target(input: bitcode[0], output: output, depfile: output + '.d',
                              command: [clang, bitcode[1], flags, to_bitcode],
                              install: true, install_dir: runtime_dir)
  endforeach
endforeach

# The core is machine code that needs no library, which the rewriter copies into each module.
core_flags = private_flags + targets['host'] + [
  '-ffreestanding', '-fbuiltin', '-fvisibility=hidden', '-fno-stack-protector', '-U_FORTIFY_SOURCE',
  '-mgeneral-regs-only', '-fasynchronous-unwind-tables', '-fno-jump-tables',
]
hot_core_sources = files(
  'core/calls.c', 'core/detours.c', 'core/heap.c', 'core/map.c', 'core/memory.c', 'core/text.c',
  'core/timeline.c',
)
core_objects = []
foreach source : result_writer_sources + hot_core_sources + files(
  'core/anchor.c', 'core/announced.c', 'core/bind.c', 'core/copies.c', 'core/costs.c',
  'core/event_counts.c', 'core/files.c', 'core/findings.c', 'core/frames.c', 'core/labels.c',
  'core/life.c', 'core/log.c', 'core/meters.c', 'core/objects.c', 'core/openmp.c', 'core/services.c', 'core/places.c',
  'core/process.c', 'core/regions.c', 'core/results.c', 'core/sampler.c', 'core/settings.c',
  'core/store.c', 'core/threads.c', 'core/timers.c', 'core/tools.c', 'core/track.c',
  'core/watcher.c',
)
  # Every program gets a copy, so what seldom runs is compiled for size.
  is_hot = source in hot_core_sources or source in hot_result_writer_sources
  core_objects += custom_target(
    input: source, output: 'core-@BASENAME@.o', depfile: 'core-@BASENAME@.d',
    command: [clang, core_flags, is_hot ? '-O2' : '-Oz', '-c',
               '-MMD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach
runtimes += custom_target(
  input: ['core/core.ld', core_objects], output: 'core-host.elf',
  command: [clang, targets['host'], '-shared', '-nostdlib', '-Wl,--no-undefined', '-T', '@INPUT@', '-o', '@OUTPUT@'],
  install: true, install_dir: runtime_dir,
)

# `instrumentor tools` finds these copies when it runs from the build folder.
subdir('tools')
