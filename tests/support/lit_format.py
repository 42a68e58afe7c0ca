"""lit's shell tests, among which one that says `ALONE:` and why has the machine to itself."""

import fcntl
from pathlib import Path
from typing import Any

import lit.formats  # type: ignore[import]


class ShellTest(lit.formats.ShTest):  # type: ignore[misc]
    def execute(self, test: Any, lit_config: Any) -> Any:
        folder = Path(test.config.test_exec_root)
        folder.mkdir(parents=True, exist_ok=True)
        runs_alone = b"\nALONE:" in Path(test.getSourcePath()).read_bytes()
        with open(folder / "machine.lock", "w") as machine:
            # Whoever waits for the machine holds the queue, so that no later test overtakes it.
            with open(folder / "queue.lock", "w") as queue:
                fcntl.flock(queue, fcntl.LOCK_EX)
                fcntl.flock(machine, fcntl.LOCK_EX if runs_alone else fcntl.LOCK_SH)
            return super().execute(test, lit_config)
