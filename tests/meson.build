if get_option('fuzzers')
  flags = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
  foreach target : ['config', 'filter']
    executable('fuzz_' + target, 'fuzz' / target + '.c', config_sources, c_args: flags,
               link_args: flags, include_directories: includes, dependencies: config_dependencies)
  endforeach
  executable('fuzz_result', 'fuzz/result.c', config_sources, sources, embedded, version_header,
             c_args: flags, link_args: [flags, '-Wl,--wrap=quick_exit'], include_directories: includes,
             dependencies: [llvm, config_dependencies])
endif

test('derived files are current', derive, args: ['check', meson.project_source_root()], suite: 'unit')

cunit = dependency('cunit', required: get_option('tests'))
if cunit.found()
  unit_sources = files('unit/main.c', 'unit/catalog.c', 'unit/config.c', 'unit/filter.c',
                       'unit/support.c', 'unit/wrapper.c')
  test('unit', executable('unit', unit_sources, dependencies: [product, cunit]), suite: 'unit')
  sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
  test('core', executable('core', 'unit/core.c', '../rt/core/heap.c', '../rt/core/map.c',
                          '../rt/services/blocks.c',
                          c_args: sanitizers, link_args: sanitizers,
                          include_directories: [includes, include_directories('../rt')],
                          dependencies: [cunit, dependency('threads')]), suite: 'unit')
endif

lit = find_program(llvm_bindir / 'lit', 'lit-22', 'lit', required: get_option('tests'))
if lit.found()
  # Some tests install the project, and `meson test` builds only what is named here.
  installed = [instrumentor, runtimes, completions, manuals, version_header]
  test('lit', lit, suite: 'lit', timeout: 0, depends: installed, args: [
    '--verbose', '--succinct', '--no-progress-bar', '--show-unsupported', '--show-flakypass',
    '-Dinstrumentor=' + instrumentor.full_path(),
    '-Dllvm_bindir=' + llvm_bindir,
    '-Dbuild=' + meson.project_build_root(),
    '-Doutput=' + meson.current_build_dir() / 'lit',
    get_option('b_sanitize') == 'none' ? [] : ['-Dsanitized=1'],
    meson.current_source_dir() / 'lit',
  ])
endif
