empty_module = run_command(clang, '-S', '-emit-llvm', '-o', '-', '-x', 'c', '/dev/null', check: true)
configure_file(input: 'build.h.in', output: 'build.h', configuration: {
  'host_triple': host_triple,
  'host_layout': empty_module.stdout().split('target datalayout = "')[1].split('"')[0],
  'llvm_bindir': llvm_bindir,
  'prefix': get_option('prefix'),
  'includedir': get_option('includedir'),
  'runtimedir': runtime_dir,
  'tools': ' '.join(shipped_tools),
  'preloaded_tools': ' '.join(preloaded_tools),
  'runtime_pieces': runtime_piece_rows,
  'core_flags': ' '.join(core_flags),
  'core_sources': ' '.join(hot_core_sources + cold_core_sources),
})

page_files = []
foreach name : ['page.html', 'page.css', 'common.js', 'view.js', 'source.js', 'flame.js', 'relatives.js',
                'tables.js', 'findings.js', 'coverage.js', 'charts.js', 'traffic.js',
                'overview.js', 'page.js']
  page_files += 'report/formats/page' / name
endforeach
embedded = custom_target(
  input: ['../include/instrumentor/runtime.h', 'generate/templates/print.h', 'report/read/released_layouts.json',
          page_files],
  output: 'embedded.h',
  command: [python, files('generate/embed.py'), '@OUTPUT@', '@INPUT@'],
)

# These need no LLVM, so the fuzzers build them alone.
config_sources = files(
  'catalog/hooks.c', 'catalog/library_accesses.c', 'catalog/numbers.c', 'catalog/options.c', 'catalog/settings.c',
  'catalog/categories.c', 'catalog/signature.c',
  'config/config.c', 'config/declared.c',
  'config/filter_evaluate.c', 'config/filter_parse.c', 'config/prototype.c',
  'config/read.c',
  'support/diagnostic.c', 'support/encoding.c', 'support/errand.c',
  'support/file.c', 'support/guard.c', 'support/heap.c', 'support/json.c', 'support/json_writer.c',
  'support/map.c', 'support/memory.c', 'support/output.c', 'support/process.c', 'support/regex.c',
  'support/text.c',
)

# The core has these too.
result_writer_sources = files(
  'abi/result_events.c', 'abi/result_file.c', 'abi/result_text.c', 'abi/walk.c', 'abi/walk_counts.c',
  'abi/walk_events.c', 'abi/walk_paths.c', 'abi/walk_tool.c',
)

sources = result_writer_sources + files(
  'assemble.c', 'rewrite.c',
  'attach/remote.c',
  'cargo/linker.c', 'cargo/options.c', 'cargo/rustc.c', 'cargo/uncompiled.c',
  'cli/arguments.c', 'cli/attach.c', 'cli/cargo.c', 'cli/cc.c', 'cli/check_config.c',
  'cli/completion.c', 'cli/default_config.c', 'cli/dispatch.c', 'cli/gen_stubs.c', 'cli/help.c',
  'cli/recipe_options.c', 'cli/report.c', 'cli/rewrite.c', 'cli/tools.c',
  'count/access.c', 'count/effects.c', 'count/flow.c', 'count/kernels.c', 'count/lower.c',
  'count/place.c', 'count/postponed.c', 'count/segments.c', 'count/sums.c', 'count/survey.c',
  'count/table.c', 'count/totals.c',
  'driver/compilation.c', 'driver/driver.c', 'driver/escapes.c', 'driver/exports.c',
  'driver/separate_sources.c',
  'driver/gpu.c', 'driver/jobs.c', 'driver/messages.c', 'driver/preprocessed.c',
  'emit/call.c', 'emit/chain_tests.c', 'emit/chains.c',
  'emit/emit.c', 'emit/emitter.c', 'emit/extents.c', 'emit/guards.c', 'emit/marshal.c', 'emit/moved_globals.c',
  'emit/pack.c', 'emit/promises.c', 'emit/ifuncs.c', 'emit/ifunc_stubs.c',
  'emit/site_table.c', 'emit/tag_parts.c', 'emit/tag_transfer.c', 'emit/tags.c',
  'emit/tail_calls.c', 'emit/tail_depth.c', 'emit/unwind.c',
  'generate/config_file.c', 'generate/header.c', 'generate/manual.c', 'generate/schema.c',
  'generate/stubs.c',
  'hooks/access.c', 'hooks/alloca.c', 'hooks/any_access.c', 'hooks/base_pointer.c', 'hooks/call.c', 'hooks/control.c',
  'hooks/families.c', 'hooks/function.c', 'hooks/gep.c', 'hooks/global.c', 'hooks/lifetime.c',
  'hooks/loop.c', 'hooks/masked_access.c', 'hooks/memory_block.c', 'hooks/module.c',
  'hooks/operation.c',
  'ir/alias_tags.c', 'ir/attributes.c', 'ir/binaries.c', 'ir/binary_cache.c', 'ir/cfg.c', 'ir/compat.c', 'ir/debug_types.c',
  'ir/demangle.c', 'ir/flags.c', 'ir/globals.c', 'ir/instructions.c', 'ir/layout.c',
  'ir/locations.c', 'ir/module.c', 'ir/openmp_lines.c', 'ir/promote.c', 'ir/sniff.c',
  'ir/source_tokens.c', 'ir/target.c', 'ir/types.c',
  'link/allocators.c', 'link/compile.c', 'link/core.c', 'link/declarations.c', 'link/harden.c', 'link/image.c', 'link/inspect.c', 'link/isolate.c',
  'link/kit.c', 'link/link.c', 'link/own_tables.c', 'link/runtime.c', 'link/shape.c', 'link/share.c', 'link/shipped.c',
  'link/site_use.c', 'link/unwindable.c',
  'offload/device.c', 'offload/device_image.c', 'offload/host.c',
  'plan/branches.c', 'plan/case_ranges.c', 'plan/erased_jumps.c', 'plan/made_up.c',
  'plan/facts.c', 'plan/futures.c', 'plan/graph.c', 'plan/ifuncs.c', 'plan/launches.c',
  'plan/libraries.c', 'plan/lines.c', 'plan/loops.c',
  'plan/marks.c', 'plan/objects.c', 'plan/picks.c', 'plan/pins.c', 'plan/plan.c', 'plan/planner.c',
  'plan/select.c', 'plan/site_record.c', 'plan/summary.c', 'plan/tails.c', 'plan/uncompiled.c', 'plan/updates.c', 'plan/unwind.c',
  'plan/variables.c',
  'recipe/files.c', 'recipe/groups.c', 'recipe/embedded_inputs.c',
  'recipe/companions.c', 'recipe/needs.c', 'recipe/part.c', 'recipe/parts.c', 'recipe/preparer.c',
  'recipe/recipe.c',
  'report/formats/csv.c', 'report/formats/folded.c', 'report/formats/formats.c',
  'report/formats/grid.c', 'report/formats/html.c', 'report/formats/html_flame.c',
  'report/formats/html_sources.c', 'report/formats/json.c',
  'report/formats/json_rows.c', 'report/formats/lcov.c', 'report/formats/perfetto.c',
  'report/formats/pprof.c', 'report/formats/protobuf.c', 'report/passes/sources.c',
  'report/formats/text.c', 'report/model/keys.c', 'report/model/layout.c', 'report/model/line_sets.c',
  'report/model/locations.c',
  'report/model/owners.c', 'report/model/profile.c', 'report/model/recordings.c', 'report/model/results.c',
  'report/model/spool.c', 'report/passes/aliases.c',
  'report/passes/call_sites.c', 'report/passes/cautions.c', 'report/passes/curves.c',
  'report/passes/diff.c', 'report/passes/outline.c', 'report/passes/filters.c', 'report/passes/functions.c',
  'report/formats/cobertura.c', 'report/formats/json_coverage.c', 'report/formats/text_coverage.c',
  'report/formats/text_curves.c', 'report/formats/text_findings.c', 'report/formats/text_overview.c', 'report/formats/text_page.c',
  'report/formats/text_tables.c', 'report/formats/text_traffic.c',
  'report/passes/coverage.c', 'report/passes/coverage_summary.c', 'report/passes/markers.c',
  'report/passes/wanted_lines.c', 'report/read/listings.c', 'report/read/patch.c',
  'report/passes/group.c', 'report/passes/findings.c', 'report/passes/growth.c',
  'report/passes/merge.c', 'report/passes/names.c',
  'report/passes/nesting.c', 'report/passes/origins.c', 'report/passes/own_code.c',
  'report/passes/overview.c', 'report/passes/own_tables.c', 'report/passes/pipeline.c', 'report/passes/rows.c', 'report/passes/short_name.c',
  'report/passes/summary.c', 'report/passes/symbolize.c', 'report/passes/symbolizer.c',
  'report/passes/tables.c', 'report/passes/tracks.c', 'report/passes/tree.c', 'report/progress.c', 'report/read/builder.c',
  'report/read/document.c', 'report/read/inputs.c', 'report/read/json_events.c',
  'report/read/json_results.c', 'report/read/layouts.c', 'report/read/old_stores.c',
  'report/model/runs.c', 'report/model/traffic.c',
  'report/passes/kept_symbols.c', 'report/passes/means.c', 'report/passes/noise.c',
  'report/read/input_list.c', 'report/run_folder.c',
  'cli/report_checks.c', 'cli/report_options.c', 'cli/run.c', 'run/bystander.c',
  'run/child.c', 'run/preload.c', 'run/signals.c',
  'report/read/reader.c', 'report/read/stores.c',
  'support/archive.c', 'support/cache.c', 'support/depfile.c', 'support/installation.c',
  'support/pool.c', 'support/response_file.c',
)

includes = include_directories('.', '../include')
config_dependencies = [dependency('libcjson'), dependency('libpcre2-8'), compiler.find_library('m')]
product = declare_dependency(
  link_with: static_library('product', config_sources, sources, embedded, version_header,
                            public_headers, include_directories: includes,
                            dependencies: [llvm, config_dependencies]),
  include_directories: includes,
  dependencies: [llvm, config_dependencies],
)
