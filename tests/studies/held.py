"""The command, made to wait after storing three chunks until its folder has a file "go".

So a test can strike in the middle of a study, however slowly the test itself is running.
"""

import itertools
import sys
import time

from gpunet.cli import main
from gpunet.studies.folder import Folder

add, stored = Folder.add, itertools.count(1)


def add_and_wait(folder, contents):
    add(folder, contents)
    if next(stored) == 3:
        while not (folder.path / "go").exists():
            time.sleep(0.01)


if __name__ == "__main__":
    Folder.add = add_and_wait
    sys.exit(main())
