#!/usr/bin/env python3
"""Configs for tests, made from what `instrumentor default-config` prints.

    configs.py everything     every hook, argument and replacement of every tier
    configs.py random SEED    a random choice of them
"""

import json
import random
import subprocess
import sys
from functools import cache
from typing import Any, Iterator

Config = dict[str, Any]


@cache
def default_text() -> str:
    return subprocess.check_output(["instrumentor", "default-config"], text=True)


def default() -> Config:
    config: Config = json.loads(default_text())
    return config


def hooks_of(config: Config) -> Iterator[dict[str, Any]]:
    for name, section in config.items():
        if name != "configuration":
            yield from section.values()


def switches_of(hook: dict[str, Any]) -> list[str]:
    return [key for key, value in hook.items() if isinstance(value, bool)]


def everything() -> Config:
    config = default()
    for hook in hooks_of(config):
        hook.update(dict.fromkeys(switches_of(hook), True))
    config["configuration"].update(exit_on_unwind=True, site_state_size=8)
    return config


def at_random(seed: int) -> Config:
    dice = random.Random(seed)
    config = default()
    density = dice.choice([0.3, 0.6, 0.9])
    for hook in hooks_of(config):
        hook.update({key: dice.random() < density for key in switches_of(hook)})
        if hook["id"] and dice.random() < 0.2:
            hook["filter"] = f"id > {dice.randrange(200)} || id < -{dice.randrange(200)}"
    if not config["special_value"]["base_pointer_info"]["enabled"]:
        for hook in hooks_of(config):
            hook.update({key: False for key in hook if key.endswith("base_pointer_info")})
    config["configuration"].update(
        exit_on_unwind=dice.random() < 0.5,
        site_state_size=dice.choice([0, 1, 24]),
        min_instructions=dice.choice([0, 0, 20]),
    )
    return config


if __name__ == "__main__":
    chosen = everything() if sys.argv[1] == "everything" else at_random(int(sys.argv[2]))
    json.dump(chosen, sys.stdout, indent=1)
