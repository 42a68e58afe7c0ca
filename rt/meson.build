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
bitcodes = {'default': [default_stubs, public_flags, true]}
foreach name, piece : runtime_pieces
  bitcodes += {name: [piece[0], private_flags + piece[1], false]}
endforeach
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

# As flags_for_processor in src/link/shipped.c has them.
host_core_flags = ['-mgeneral-regs-only'] + (
  host_machine.cpu_family() == 'aarch64' ? ['-mno-outline-atomics', '-mbranch-protection=bti', '-ffixed-x18']
                                         : ['-fcf-protection=branch']
)
core_objects = []
foreach source : hot_core_sources + cold_core_sources
  core_objects += custom_target(
    input: source.startswith('abi/') ? '../src' / source : source,
    output: 'core-@BASENAME@.o', depfile: 'core-@BASENAME@.d',
    command: [clang, private_flags, targets['host'], core_flags, host_core_flags,
              source in hot_core_sources ? '-O2' : '-Oz', '-c',
              '-MMD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach
runtimes += custom_target(
  input: ['core/core.ld', core_objects], output: 'core-host.elf',
  command: [clang, targets['host'], '-shared', '-nostdlib', '-Wl,--no-undefined', '-T', '@INPUT@', '-o', '@OUTPUT@'],
  install: true, install_dir: runtime_dir,
)

# Each is an empty module with its tool, and what stands in for the hooks that a program would have.
empty_bitcode = custom_target(output: 'empty.bc',
                              command: [clang, targets['host'], '-O2', '-c', '-emit-llvm', '-x', 'c', '/dev/null', '-o', '@OUTPUT@'])
preloads = []
foreach tool : preloaded_tools
  module = custom_target(input: empty_bitcode, output: 'preload-' + tool + '.bc', depends: runtimes,
                         command: [instrumentor, 'rewrite', '@INPUT@', '--tool', tool, '-o', '@OUTPUT@'])
  preloads += custom_target(
    input: [module, 'companions/preload.c'], output: 'preload-' + tool + '.so', depfile: 'preload-' + tool + '.d',
    command: [clang, private_flags, targets['host'], '-DFOR_TIME=@0@'.format(tool == 'time' ? 1 : 0), '-shared',
              '-Wl,-z,initfirst,-z,now', '-MMD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
    install: true, install_dir: runtime_dir,
  )
endforeach
runtimes += preloads

# From these, the kit is built for other processors. The build folder has links to them.
source_links = meson.current_build_dir() / 'source'
run_command('mkdir', '-p', source_links, check: true)
foreach folder : ['companions', 'core', 'gpu', 'services', 'tools', '../src/abi']
  install_subdir(folder, install_dir: runtime_dir / 'source', exclude_files: 'meson.build')
  run_command('ln', '-sf', meson.current_source_dir() / folder, source_links, check: true)
endforeach

runtimes += fs.copyfile('cargo.json', install: true, install_dir: runtime_dir)
