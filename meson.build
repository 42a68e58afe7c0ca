project(
  'instrumentor', 'c',
  version: '0.3.0',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'werror=true', 'buildtype=debugoptimized'],
)

fs = import('fs')
compiler = meson.get_compiler('c')
python = find_program('python3')
add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wmissing-prototypes', language: 'c')
if get_option('b_sanitize') != 'none'
  add_project_arguments('-fno-sanitize-recover=all', language: 'c')
endif

# Meson's own dependency('llvm') needs C++, and in Debian 12 knows no version past 14.
llvm_config = find_program(
  get_option('llvm_config') != '' ? [get_option('llvm_config')]
    : ['llvm-config-22', 'llvm-config-21', 'llvm-config-20', 'llvm-config-19', 'llvm-config'],
  version: '>=19',
)
llvm_facts = {}
foreach fact : ['version', 'bindir', 'libdir', 'includedir', 'host-target']
  llvm_facts += {fact: run_command(llvm_config, '--' + fact, check: true).stdout().strip()}
endforeach
llvm_version = llvm_facts['version']
llvm_bindir = llvm_facts['bindir']
host_triple = llvm_facts['host-target']

llvm_components = ['analysis', 'bitwriter', 'core', 'demangle', 'irreader', 'linker', 'object',
                   'passes']
llvm_archives = run_command(llvm_config, '--link-static', '--libs', llvm_components, check: false)
llvm_needs = []
can_link_statically = llvm_archives.returncode() == 0
foreach name : ['stdc++', 'm', 'z', 'zstd']
  llvm_needs += compiler.find_library(name, required: get_option('static_llvm'))
  can_link_statically = can_link_statically and llvm_needs[-1].found()
endforeach
if get_option('static_llvm').require(can_link_statically).allowed()
  llvm_link_args = llvm_archives.stdout().split() + ['-Wl,--gc-sections']
else
  llvm_link_args = run_command(llvm_config, '--link-shared', '--libs', check: true).stdout().split()
  llvm_link_args += '-Wl,-rpath,' + llvm_facts['libdir']
  llvm_needs = []
endif
# lld links LLVM's archives ten times as fast.
if fs.exists(llvm_bindir / 'ld.lld')
  llvm_link_args += ['-B' + llvm_bindir, '-fuse-ld=lld']
endif
llvm = declare_dependency(
  compile_args: ['-isystem', llvm_facts['includedir']],
  link_args: ['-L' + llvm_facts['libdir']] + llvm_link_args,
  dependencies: llvm_needs,
)
clang = find_program(llvm_bindir / 'clang')
llvm_link = find_program(llvm_bindir / 'llvm-link')
opt = find_program(llvm_bindir / 'opt')

runtime_dir = get_option('datadir') / 'instrumentor'

# Each is one file in rt/tools.
shipped_tools = ['time', 'sample', 'profile', 'trace', 'coverage', 'memory', 'flops', 'lanes', 'heap', 'cache', 'device',
                 'nan', 'loops', 'causal']
# `run` can load these into any program. heap must be last; see src/run/preload.c.
preloaded_tools = ['time', 'heap']

subdir('include/instrumentor')
subdir('rt/companions')
subdir('rt/core')
subdir('src')

instrumentor = executable('instrumentor', 'src/main.c', dependencies: product, install: true)
derive = executable('derive', 'src/derive.c', dependencies: product)

subdir('src/cli')
subdir('rt')
subdir('man')
subdir('tests')

install_data('schemas/config.schema.json', 'schemas/result.schema.json', 'schemas/sites.schema.json',
             install_dir: runtime_dir / 'schemas')
import('pkgconfig').generate(
  name: 'instrumentor',
  description: 'The header for runtimes of instrumentor',
  subdirs: '.',
  install_dir: get_option('datadir') / 'pkgconfig',
)
