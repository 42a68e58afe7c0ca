"""lit's shell tests, with two additions for those that measure time.

One that says `ALONE:` and why has the machine to itself. One that fails on a measured time is run again, alone:
a host can stop its virtual machine for milliseconds. No other failure is retried, since that would hide a race.
"""

import fcntl
from pathlib import Path
from typing import Any

import lit.formats  # type: ignore[import]
import lit.Test  # type: ignore[import]

# What holds.py says then.
WRONG_TIME = "false of the measured times:"
RETRIES = 2


class ShellTest(lit.formats.ShTest):  # type: ignore[misc]
    def execute(self, test: Any, lit_config: Any) -> Any:
        result = self.execute_once(test, lit_config, b"\nALONE:" in Path(test.getSourcePath()).read_bytes())
        for _ in range(RETRIES):
            if result.code != lit.Test.FAIL or WRONG_TIME not in result.output:
                break
            failure, result = result, self.execute_once(test, lit_config, runs_alone=True)
            if result.code == lit.Test.PASS:
                result.code, result.output = lit.Test.FLAKYPASS, failure.output
        return result

    def execute_once(self, test: Any, lit_config: Any, runs_alone: bool) -> Any:
        folder = Path(test.config.test_exec_root)
        folder.mkdir(parents=True, exist_ok=True)
        with open(folder / "machine.lock", "w") as machine:
            # Whoever waits for the machine holds the queue, so that no later test overtakes it.
            with open(folder / "queue.lock", "w") as queue:
                fcntl.flock(queue, fcntl.LOCK_EX)
                fcntl.flock(machine, fcntl.LOCK_EX if runs_alone else fcntl.LOCK_SH)
            return super().execute(test, lit_config)
