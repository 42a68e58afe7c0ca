empty_module = run_command(clang, '-S', '-emit-llvm', '-o', '-', '-x', 'c', '/dev/null', check: true)
configure_file(input: 'build.h.in', output: 'build.h', configuration: {
  'host_triple': host_triple,
  'host_layout': empty_module.stdout().split('target datalayout = "')[1].split('"')[0],
  'llvm_bindir': llvm_bindir,
  'prefix': get_option('prefix'),
  'includedir': get_option('includedir'),
  'runtimedir': runtime_dir,
})

embedded = custom_target(
  input: ['../include/instrumentor/runtime.h', 'generate/templates/print.h', 'report/page.html',
          'report/page.css', 'report/page.js'],
  output: 'embedded.h',
  command: [python, files('generate/embed.py'), '@OUTPUT@', '@INPUT@'],
)

# These need no LLVM, so the fuzzers build them alone.
config_sources = files(
  'catalog/hooks.c', 'catalog/numbers.c', 'catalog/options.c', 'catalog/signature.c',
  'catalog/tools.c',
  'config/config.c', 'config/filter_evaluate.c', 'config/filter_parse.c', 'config/prototype.c',
  'config/read.c',
  'support/depfile.c', 'support/diagnostic.c', 'support/encoding.c', 'support/errand.c',
  'support/file.c', 'support/guard.c', 'support/heap.c', 'support/json.c', 'support/json_writer.c',
  'support/map.c', 'support/memory.c', 'support/output.c', 'support/process.c', 'support/regex.c',
  'support/text.c',
)

sources = files(
  'cli/arguments.c', 'cli/attach.c', 'cli/cc.c', 'cli/check_config.c', 'cli/completion.c',
  'cli/default_config.c', 'cli/dispatch.c', 'cli/gen_stubs.c', 'cli/help.c',
  'cli/recipe_options.c', 'cli/report.c', 'cli/rewrite.c',
  'driver/compilation.c', 'driver/driver.c', 'driver/exports.c', 'driver/gpu.c', 'driver/jobs.c',
  'generate/config_file.c', 'generate/header.c', 'generate/manual.c', 'generate/schema.c',
  'generate/stubs.c',
  'ir/attributes.c', 'ir/cfg.c', 'ir/compat.c', 'ir/demangle.c', 'ir/flags.c', 'ir/globals.c',
  'ir/instructions.c', 'ir/layout.c', 'ir/locations.c', 'ir/module.c', 'ir/sniff.c',
  'ir/target.c', 'ir/types.c',
  'report/folded.c', 'report/formats.c', 'report/html.c', 'report/json.c', 'report/lcov.c',
  'report/remote.c', 'report/results.c', 'report/rows.c', 'report/tables.c', 'report/text.c',
  'rewrite/call.c', 'rewrite/device_image.c', 'rewrite/emit.c', 'rewrite/emitter.c',
  'rewrite/facts.c', 'rewrite/lines.c', 'rewrite/marshal.c', 'rewrite/objects.c',
  'rewrite/offload.c', 'rewrite/pack.c', 'rewrite/pins.c', 'rewrite/plan.c', 'rewrite/promises.c',
  'rewrite/recipe.c', 'rewrite/rewrite.c', 'rewrite/select.c', 'rewrite/shadow.c',
  'rewrite/site_table.c', 'rewrite/summary.c', 'rewrite/unwind.c',
  'rewrite/hooks/access.c', 'rewrite/hooks/alloca.c', 'rewrite/hooks/base_pointer.c',
  'rewrite/hooks/call.c', 'rewrite/hooks/control.c', 'rewrite/hooks/families.c',
  'rewrite/hooks/function.c', 'rewrite/hooks/global.c', 'rewrite/hooks/masked_access.c',
  'rewrite/hooks/memory_block.c', 'rewrite/hooks/module.c', 'rewrite/hooks/operation.c',
  'runtime/compile.c', 'runtime/inspect.c', 'runtime/isolate.c', 'runtime/link.c',
  'runtime/load.c', 'runtime/share.c',
  'support/installation.c',
)

includes = include_directories('.', '../include', '../rt')
config_dependencies = [dependency('libcjson'), dependency('libpcre2-8')]
product = declare_dependency(
  link_with: static_library('product', config_sources, sources, embedded, version_header,
                            runtime_header, include_directories: includes,
                            dependencies: [llvm, config_dependencies]),
  include_directories: includes,
  dependencies: [llvm, config_dependencies],
)
