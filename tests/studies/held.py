"""The command, made to wait after storing three chunks until its folder has a file "go".

So a test can strike in the middle of a study, however slowly the test itself is running.
"""

import sys
import time

from gpunet.cli import main
from gpunet.studies import running

stored = running._stored


def store_and_wait(folder, results):
    for count, chunk in enumerate(stored(folder, results), 1):
        while count == 2 and not (folder.path / "go").exists():  # the third is being written
            time.sleep(0.01)
        yield chunk


if __name__ == "__main__":
    running._stored = store_and_wait
    sys.exit(main())
