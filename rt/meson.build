# Runtimes are bitcode, so they are built by LLVM's clang whichever compiler builds the program.
runtime_flags = [
  '-std=c11', '-D_GNU_SOURCE', '-Wall', '-Wextra', '-Werror', '-c', '-emit-llvm',
  '-I', meson.current_source_dir(),
  '-I', meson.project_source_root() / 'include',
  '-I', meson.project_source_root() / 'src',
]
gpu_flags = ['-nogpulib', '-nostdlibinc']
targets = {'host': ['--target=' + host_triple, '-fPIC']}
if llvm_version.version_compare('>=22')
  targets += {
    'amdgcn': ['--target=amdgcn-amd-amdhsa', '-Xclang', '-mcode-object-version=none'] + gpu_flags,
    'nvptx64': ['--target=nvptx64-nvidia-cuda'] + gpu_flags,
  }
endif

core = ['core/log.c', 'core/memory.c', 'core/process.c', 'core/result.c', 'core/settings.c']
calls = core + ['core/attach.c', 'core/clock.c', 'core/frames.c', 'core/regions.c',
                'core/threads.c']
counters = core + ['core/counters.c']

# For each runtime: its sources on the host, and on GPUs.
tools = {
  'profile': [['tools/profile.c'] + calls, []],
  'trace': [['tools/trace.c'] + calls, []],
  'coverage': [['tools/coverage.c'] + counters, ['tools/coverage.c']],
  'memory': [['tools/memory.c'] + counters, ['tools/memory.c']],
  'flops': [['tools/flops.c'] + counters, ['tools/flops.c']],
}

# Every module of a program gets a copy of the core, so what no hook runs is compiled for size.
cold_sources = core + ['core/attach.c', 'core/regions.c', 'core/threads.c']

runtimes = [fs.copyfile('tools/process.json', install: true, install_dir: runtime_dir)]
objects = {}
foreach tool, sources : tools
  runtimes += fs.copyfile('tools' / tool + '.json', install: true, install_dir: runtime_dir)
  foreach target, flags : targets
    inputs = []
    foreach source : sources[target == 'host' ? 0 : 1]
      name = '@0@-@1@.o'.format(source.underscorify(), target)
      if name not in objects
        objects += {name: custom_target(
          input: source, output: name, depfile: name + '.d',
          command: [clang, runtime_flags, flags, source in cold_sources ? '-Oz' : '-O2',
                    '-MMD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
        )}
      endif
      inputs += objects[name]
    endforeach
    if inputs.length() == 0
      continue
    endif
    linked = custom_target(
      input: inputs, output: '@0@-@1@.o'.format(tool, target),
      command: [llvm_link, '@INPUT@', '-o', '@OUTPUT@'],
    )
    # Only the hooks stay visible, so that no name of ours can clash with the program's.
    runtimes += custom_target(
      input: linked, output: '@0@-@1@.bc'.format(tool, target),
      command: [opt, '-passes=internalize,default<O2>',
                '-internalize-public-api-list=__instrumentor_*', '@INPUT@', '-o', '@OUTPUT@'],
      install: true, install_dir: runtime_dir,
    )
  endforeach
endforeach

foreach api, is_cuda : {'hip': 0, 'cuda': 1}
  runtimes += custom_target(
    input: 'gpu/collect.c', output: 'collect-@0@-host.bc'.format(api), depfile: api + '.d',
    command: [clang, runtime_flags, targets['host'], '-Oz', '-DAPI=' + api,
              '-DIS_CUDA=@0@'.format(is_cuda),
              '-MMD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
    install: true, install_dir: runtime_dir,
  )
endforeach

# The runtime of the default config, which prints every event.
default_stubs = custom_target(output: 'default.c', command: [instrumentor, 'gen-stubs', '-o', '@OUTPUT@'])
foreach target, flags : targets
  runtimes += custom_target(
    input: default_stubs, output: 'default-@0@.bc'.format(target),
    command: [clang, runtime_flags, flags, '-O2', '@INPUT@', '-o', '@OUTPUT@'],
    install: true, install_dir: runtime_dir,
  )
endforeach
