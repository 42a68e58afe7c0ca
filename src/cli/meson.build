completions = []
foreach shell, place : {'bash': ['instrumentor', 'bash-completion/completions'],
                        'zsh': ['_instrumentor', 'zsh/site-functions']}
  completions += custom_target(shell + '-completion', output: place[0], command: [derive, shell],
                               capture: true,
                               install: true, install_dir: get_option('datadir') / place[1])
endforeach
